#include "blocks/backend.hpp"

#include <dptab/blocks/custom_scan.hpp>
#include <dptab/blocks/norm.hpp>
#include <dptab/blocks/routing.hpp>
#include <dptab/blocks/softmax.hpp>

#include "support/spaces.hpp"

namespace dptab::test {

struct Product {
  KOKKOS_INLINE_FUNCTION Affine operator()(Affine first, Affine then) const {
    return {then.a * first.a, then.a * first.b + then.b};
  }
  KOKKOS_INLINE_FUNCTION Triangle operator()(Triangle x, Triangle y) const {
    return {x.a * y.a, x.a * y.b + x.b * y.c, x.c * y.c};
  }
};

struct TeamScanKernel {
  const Affine* x;
  Scanned<Affine>* out;
  ReduceSlot<Affine> slot;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const Index i = team.index() * team.size() + team.rank();
    out[2 * i] = dptab::team_scan(team, slot, x[i], Product{}, Affine{1, 0});
    out[2 * i + 1] = dptab::team_scan(team, slot, out[2 * i].inclusive, Product{}, Affine{1, 0});
  }
};

namespace {

template <class Body>
void with_row_type(Element element, const Body& body) {
  if (element == Element::f64) body(double{});
  if (element == Element::f32) body(float{});
  if (element == Element::f16) body(Half{});
  if (element == Element::bf16) body(BFloat16{});
}

template <class Body>
void with_number_type(Element element, const Body& body) {
  with_row_type(element, body);
  if (element == Element::fp8) body(Float8{});
  if (element == Element::int8) body(std::int8_t{});
  if (element == Element::i32) body(std::int32_t{});
  if (element == Element::i64) body(std::int64_t{});
}

/// Converts to the array type that a call expects.
struct Any {
  const Operand& operand;

  template <class T, int Rank, class Memory>
  operator ArrayRef<T, Rank, Memory>() const {  // NOLINT(google-explicit-constructor)
    if (operand.rank < 0) return {};
    std::array<Index, Rank> extents{};
    std::array<Index, Rank> strides{};
    if constexpr (Rank >= 1) {
      extents.front() = operand.rows;
      strides.front() = operand.stride;
      extents.back() = operand.width;
      strides.back() = 1;
    }
    return {static_cast<T*>(operand.data), extents, strides};
  }
};

Rounding rounding_of(bool truncates) {
  return truncates ? Rounding::toward_zero : Rounding::nearest_even;
}

template <class Space>
class On final : public Backend {
  using Memory = typename Space::memory_space;
  template <class Where>
  using Bytes = Kokkos::View<char*, Where, Kokkos::MemoryUnmanaged>;

 public:
  On(const std::string& label, const Space& space) : space_(space) {
    name = label;
    is_checker = label.rfind("checker", 0) == 0;
    if constexpr (SpaceTraits<Space>::uses_teams) wave_size = SpaceTraits<Space>::wave_size;
  }

  std::shared_ptr<char> allocate(std::size_t bytes) const override {
    return {static_cast<char*>(Kokkos::kokkos_malloc<Memory>("test", bytes)),
            [](char* data) { Kokkos::kokkos_free<Memory>(data); }};
  }

  void upload(void* to, const void* from, std::size_t bytes) const override {
    copy<Memory, Kokkos::HostSpace>(to, from, bytes);
  }

  void download(void* to, const void* from, std::size_t bytes) const override {
    copy<Kokkos::HostSpace, Memory>(to, from, bytes);
  }

  Scanner scanner(Element element, Count max_length) const override {
    if (element == Element::i32) return scanner_of(max_length, std::int32_t{});
    if (element == Element::i64) return scanner_of(max_length, std::int64_t{});
    if (element == Element::f32) return scanner_of(max_length, float{});
    if (element == Element::f64) return scanner_of(max_length, double{});
    if (element == Element::affine) return scanner_of(max_length, Affine{1, 0});
    return scanner_of(max_length, Triangle{1, 0, 1});
  }

  void team_scan([[maybe_unused]] const Operand& x, [[maybe_unused]] const Operand& out,
                 [[maybe_unused]] int team_size) const override {
    if constexpr (SpaceTraits<Space>::uses_teams) {
      ScratchLayout scratch;
      const TeamScanKernel kernel{static_cast<const Affine*>(x.data),
                                  static_cast<Scanned<Affine>*>(out.data),
                                  scratch.add_reduction<Affine>(team_size / wave_size)};
      launch(space_, "team_scan", {x.width / team_size, team_size, scratch.bytes()}, kernel);
    }
  }

  void norm(const NormCall& c, const LaunchParams& params) const override {
    with_row_type(c.x.element, [&](auto zero) {
      using T = decltype(zero);
      const NormInputs<T, Memory> in{Any{c.x},        Any{c.gamma},        Any{c.beta},
                                     Any{c.residual}, Any{c.smooth_scale}, c.eps};
      const NormOutputs<T, Memory> out{Any{c.out}, Any{c.residual_out}, quantized(c.q),
                                       Any{c.scale}, rounding_of(c.truncates)};
      c.centered ? layer_norm(space_, in, out, params) : rms_norm(space_, in, out, params);
    });
  }

  void norm_backward(const NormBackwardCall& c, const LaunchParams& params) const override {
    with_row_type(c.x.element, [&](auto zero) {
      using T = decltype(zero);
      const NormBackwardInputs<T, Memory> in{Any{c.x}, Any{c.gamma}, Any{c.dy},
                                             Any{c.d_residual_out}, c.eps};
      const NormGradients<T, Memory> out{Any{c.dx}, Any{c.dgamma}, Any{c.dbeta}, Any{c.statistics}};
      c.centered ? layer_norm_backward(space_, in, out, params)
                 : rms_norm_backward(space_, in, out, params);
    });
  }

  void softmax(const Operand& x, const Operand& out, const LaunchParams& params) const override {
    with_row_type(x.element, [&](auto zero) {
      dptab::softmax<decltype(zero)>(space_, Any{x}, Any{out}, params);
    });
  }

  void softmax_backward(const Operand& y, const Operand& dy, const Operand& dx,
                        const LaunchParams& params) const override {
    with_row_type(y.element, [&](auto zero) {
      dptab::softmax_backward<decltype(zero)>(space_, Any{y}, Any{dy}, Any{dx}, params);
    });
  }

  void group_quantize(const GroupCall& c, const LaunchParams& params) const override {
    const GroupQuantized<Memory> out{quantized(c.q), Any{c.scale}, Any{c.packed_scale}};
    const GroupQuantOptions options{c.group_size, c.eps, rounding_of(c.truncates)};
    with_row_type(c.x.element, [&](auto zero) {
      dptab::group_quantize<decltype(zero)>(space_, Any{c.x}, out, options, params);
    });
  }

  void route(const Operand& bucket, const RouteOperands& routes, Count workspace_length,
             const LaunchParams& params) const override {
    const ScanWorkspace<Index, Memory> workspace(space_, workspace_length);
    dptab::route(space_, workspace, Any{bucket}, routes_of(routes), params);
    space_.fence();
  }

  void dispatch(const RouteOperands& routes, const Operand& x, const Operand& grouped,
                const LaunchParams& params) const override {
    with_number_type(x.element, [&](auto zero) {
      dptab::dispatch<decltype(zero)>(space_, routes_of(routes), Any{x}, Any{grouped}, params);
    });
  }

  void combine(const RouteOperands& routes, const Operand& grouped, const Operand& weight,
               const Operand& out, const LaunchParams& params) const override {
    with_row_type(out.element, [&](auto zero) {
      dptab::combine<decltype(zero)>(space_, routes_of(routes), Any{grouped}, Any{weight}, Any{out},
                                     params);
    });
  }

 private:
  template <class To, class From>
  void copy(void* to, const void* from, std::size_t bytes) const {
    space_.fence();
    if constexpr (std::is_same_v<To, From>) {
      if (bytes > 0) std::memcpy(to, from, bytes);
    } else {
      Kokkos::deep_copy(space_, Bytes<To>(static_cast<char*>(to), bytes),
                        Bytes<From>(static_cast<char*>(const_cast<void*>(from)), bytes));
      space_.fence();
    }
  }

  static QuantizedRef<Memory> quantized(const Operand& q) {
    const ArrayRef<Float8, 2, Memory> fp8 = Any{q};
    const ArrayRef<std::int8_t, 2, Memory> int8 = Any{q};
    if (q.element == Element::fp8) return fp8;
    return int8;
  }

  static Routes<Memory> routes_of(const RouteOperands& r) {
    return {Any{r.offsets}, Any{r.slot}, Any{r.source}, Any{r.out_of_range}};
  }

  template <class T>
  struct Scans {
    Space space;
    ScanWorkspace<T, Memory> workspace;
    T identity;

    void operator()(bool exclusive, const Operand& x, const Operand& out, const Operand& total,
                    const LaunchParams& params) const {
      if constexpr (std::is_arithmetic_v<T>) {
        const auto sum = exclusive ? exclusive_sum<Space, T> : inclusive_sum<Space, T>;
        sum(space, workspace, Any{x}, Any{out}, Any{total}, params);
      } else {
        const auto scan =
            exclusive ? exclusive_scan<Space, T, Product> : inclusive_scan<Space, T, Product>;
        scan(space, workspace, Any{x}, Any{out}, Product{}, identity, Any{total}, params);
      }
    }
  };

  template <class T>
  Scanner scanner_of(Count max_length, T identity) const {
    const ScanWorkspace<T, Memory> workspace(space_, max_length);
    return {Scans<T>{space_, workspace, identity}, workspace.state().counter,
            workspace.state().capacity};
  }

  Space space_;
};

template <class Space>
void add(Backends& backends, const std::string& name, const Space& space) {
  backends.push_back(std::make_unique<On<Space>>(name, space));
}

}  // namespace

Backends all_backends() {
  Backends backends;
  // An instance of its own shows up any work that is not ordered on it.
  for_each_space([&](const std::string& name, const auto& space) {
    add(backends, name, name == "gpu" ? detail::separate_instance(space) : space);
  });
  return backends;
}

Backends hostile_backends() {
  Backends backends;
#ifdef DPTAB_TEST_CHECKER
  using checker::Order;
  for (const checker::Options& options :
       {checker::Options{Order::reverse, 1, 70}, {Order::random, 1, 3}, {Order::random, 2, 150}}) {
    const std::string schedule =
        detail::concat(options.order == Order::reverse ? " reverse" : " random", ", seed ",
                       options.seed, ", ", options.resident_teams, " teams at once");
    add(backends, "checker32" + schedule, checker::Space<32>(options));
    add(backends, "checker64" + schedule, checker::Space<64>(options));
  }
#endif
  return backends;
}

void encode(Element element, const double* values, Count count, void* stored) {
  with_number_type(element, [&](auto zero) {
    using T = decltype(zero);
    for (Count i = 0; i < count; ++i) {
      if constexpr (std::is_arithmetic_v<T>) {
        static_cast<T*>(stored)[i] = static_cast<T>(values[i]);
      } else {
        static_cast<T*>(stored)[i] = narrow<T>(static_cast<float>(values[i]));
      }
    }
  });
}

void decode(Element element, const void* stored, Count count, double* values) {
  with_number_type(element, [&](auto zero) {
    using T = decltype(zero);
    for (Count i = 0; i < count; ++i) {
      if constexpr (std::is_arithmetic_v<T>) {
        values[i] = static_cast<double>(static_cast<const T*>(stored)[i]);
      } else {
        values[i] = widen(static_cast<const T*>(stored)[i]);
      }
    }
  });
}

}  // namespace dptab::test
