#include <gtest/gtest.h>

#include <algorithm>
#include <dptab/descriptor/se_a.hpp>
#include <dptab/descriptor/se_r.hpp>
#include <dptab/descriptor/se_t.hpp>
#include <dptab/reference/descriptors.hpp>
#include <limits>
#include <list>

#include "descriptor/harness.hpp"
#include "support/spaces.hpp"

namespace dptab::test {
namespace {

/// The arrays of one call, each between guard values. Everything is ordered on one instance, and
/// nothing waits before the results are read.
template <class Real, class Instance>
class Buffers {
  using Memory = typename Instance::memory_space;
  using View = Kokkos::View<Real*, Memory>;
  using HostView = Kokkos::View<Real*, Kokkos::HostSpace, Kokkos::MemoryUnmanaged>;
  static constexpr Real guard = 12345;

 public:
  Buffers(const Instance& instance, const Case& c, const RunOptions& options)
      : instance_(instance), case_(c), options_(options), margin_(options.misaligned ? 17 : 16) {}

  template <int Rank>
  ArrayRef<const Real, Rank, Memory> in(const std::string& name) {
    return place<Rank>(name, false);
  }

  template <int Rank>
  ArrayRef<Real, Rank, Memory> out(const std::string& name) {
    return place<Rank>(name, true);
  }

  Arrays results() {
    Arrays arrays;
    for (Buffer& buffer : buffers_) {
      if (!buffer.is_output) continue;
      Kokkos::deep_copy(instance_, HostView(buffer.host.data(), buffer.host.size()), buffer.view);
      instance_.fence();
      const auto first = buffer.host.begin() + margin_;
      const auto last = buffer.host.end() - margin_;
      EXPECT_EQ(std::count(buffer.host.begin(), first, guard), margin_) << buffer.name;
      EXPECT_EQ(std::count(last, buffer.host.end(), guard), margin_) << buffer.name;
      arrays[buffer.name].assign(first, last);
    }
    return arrays;
  }

  /// Copies the arrays in. On a separate instance they arrive late, behind other work, so a kernel
  /// that is not ordered on it finds zeros.
  void upload() {
    for (Buffer& buffer : buffers_) {
      buffer.staged = options_.separate_instance ? View("staged", buffer.host.size()) : buffer.view;
      Kokkos::deep_copy(instance_, buffer.staged, HostView(buffer.host.data(), buffer.host.size()));
    }
    if (!options_.separate_instance) return;
    const bool on_host = std::is_same_v<Memory, Kokkos::HostSpace>;
    delay_ = View("delay", on_host ? 1 : 1 << 26);
    for (int i = 0; i < 20; ++i) Kokkos::deep_copy(instance_, delay_, Real(1));
    for (Buffer& buffer : buffers_) Kokkos::deep_copy(instance_, buffer.view, buffer.staged);
  }

 private:
  struct Buffer {
    std::string name;
    bool is_output;
    std::vector<Real> host;
    View view;
    View staged;
  };

  template <int Rank>
  ArrayRef<Real, Rank, Memory> place(const std::string& name, bool is_output) {
    if (name.find("two") != std::string::npos && !case_.sizes.two_embed) return {};
    const std::size_t size = case_.size(name);
    // A stray read of an input's margin spoils the result.
    const Real nan = std::numeric_limits<Real>::quiet_NaN();
    std::vector<Real> host(size + 2 * margin_, is_output ? guard : nan);
    if (is_output) {
      std::fill_n(host.begin() + margin_, size, nan);
    } else {
      std::copy_n(case_.arrays.at(name).begin(), size, host.begin() + margin_);
    }
    const View view(name, host.size());
    buffers_.push_back({name, is_output, std::move(host), view, {}});
    std::array<Index, Rank> extents{};
    std::copy_n(case_.extents(name).begin(), Rank, extents.begin());
    return {view.data() + margin_, extents};
  }

  Instance instance_;
  const Case& case_;
  RunOptions options_;
  std::ptrdiff_t margin_;
  std::list<Buffer> buffers_;
  View delay_;
};

// `call` picks the kernel or its twin in the reference.
#define DPTAB_CALL(function, ...)                                \
  call([](const auto&... arguments) { function(arguments...); }, \
       [](const auto&... arguments) { reference::function(arguments...); }, __VA_ARGS__)

template <class Real, class Instance, class Call>
void call_pass(const Case& c, Pass pass, Buffers<Real, Instance>& b, const Call& call) {
  using Memory = typename Instance::memory_space;
  const auto in2 = [&](const char* name) { return b.template in<2>(name); };
  const auto in3 = [&](const char* name) { return b.template in<3>(name); };
  const auto out2 = [&](const char* name) { return b.template out<2>(name); };
  const auto out3 = [&](const char* name) { return b.template out<3>(name); };
  const bool forward = pass == Pass::forward;
  const bool grad = pass == Pass::grad;

  if (c.kind == Kind::se_a) {
    const SeAInputs<Real, Memory> inputs{in2("em_x"), in3("em"), in3("two_embed"),
                                         c.sizes.is_sorted};
    using Results = SeADerivatives<Real, Memory>;
    using Direction = SeADerivatives<const Real, Memory>;
    if (forward) return DPTAB_CALL(se_a_forward, inputs, out3("out"));
    if (grad) {
      return DPTAB_CALL(se_a_grad, inputs, in3("dy"),
                        (Results{out2("dy_dem_x"), out3("dy_dem"), out3("dy_dtwo")}));
    }
    return DPTAB_CALL(se_a_grad_grad, inputs,
                      (Direction{in2("dz_dy_dem_x"), in3("dz_dy_dem"), in3("dz_dy_dtwo")}),
                      out3("dz_dy"));
  }
  if (c.kind == Kind::se_r) {
    if (forward) return DPTAB_CALL(se_r_forward, in2("em"), out3("out"));
    if (grad) return DPTAB_CALL(se_r_grad, in2("em"), in3("dy"), out2("dy_dem"));
    return DPTAB_CALL(se_r_grad_grad, in2("em"), in2("dz_dy_dem"), out3("dz_dy"));
  }
  const auto em_x = in3("em_x");
  if (c.kind == Kind::se_t) {
    if (forward) return DPTAB_CALL(se_t_forward, em_x, out2("out"));
    if (grad) return DPTAB_CALL(se_t_grad, em_x, in2("dy"), out3("dy_dem_x"), out3("dy_dem"));
    return DPTAB_CALL(se_t_grad_grad, em_x, in3("dz_dy_dem_x"), in3("dz_dy_dem"), out2("dz_dy"));
  }
  if (forward) return DPTAB_CALL(se_t_tebd_forward, em_x, b.template out<4>("out"));
  if (grad) return DPTAB_CALL(se_t_tebd_grad, em_x, b.template in<4>("dy"), out3("dy_dem_x"));
  return DPTAB_CALL(se_t_tebd_grad_grad, em_x, in3("dz_dy_dem_x"), b.template out<4>("dz_dy"));
}

template <class Real, class Space>
Arrays run_kernels(const Space& given, const Case& c, Pass pass, const RunOptions& options) {
  const Space space = options.separate_instance ? detail::separate_instance(given) : given;
  using Table = TableOn<Real, Space>;
  const Table table = options.reduced ? Table(space, *options.reduced) : Table(space, *c.table);
  Buffers<Real, typename Space::execution_space> buffers(space, c, options);
  call_pass(c, pass, buffers, [&](const auto& kernel, const auto&, const auto&... arrays) {
    buffers.upload();
    kernel(space, table, arrays..., options.params);
  });
  return buffers.results();
}

template <class Real, class Space>
Runner runner_on(const std::string& name, const Space& space) {
  int wave_size = 0;
  if constexpr (SpaceTraits<Space>::uses_teams) wave_size = SpaceTraits<Space>::wave_size;
  return {name, std::is_same_v<Real, float>, wave_size,
          [space](const Case& c, Pass pass, const RunOptions& options) {
            return run_kernels<Real>(space, c, pass, options);
          }};
}

}  // namespace

std::vector<Runner> all_runners() {
  std::vector<Runner> runners;
  for_each_space([&](const std::string& name, const auto& space) {
    runners.push_back(runner_on<double>(name + " f64", space));
    runners.push_back(runner_on<float>(name + " f32", space));
  });
  return runners;
}

Arrays run_reference(const Case& c, Pass pass) {
  Buffers<double, Kokkos::DefaultHostExecutionSpace> buffers({}, c, {});
  call_pass(c, pass, buffers, [&](const auto&, const auto& reference, const auto&... arrays) {
    buffers.upload();
    reference(*c.table, arrays...);
  });
  return buffers.results();
}

}  // namespace dptab::test
