#include <cmath>
#include <dptab/descriptor/se_a.hpp>
#include <dptab/descriptor/se_r.hpp>
#include <dptab/descriptor/se_t.hpp>
#include <iostream>
#include <limits>

#include "deepmd_peer.hpp"
#include "descriptor_case.hpp"
#include "spaces.hpp"

namespace dptab::benchmark {
namespace {

using Names = std::vector<std::string>;

/// A case repeated to many atoms on `Space`.
template <class Real, class Space>
class Replica {
  using View = Kokkos::View<Real*, typename Space::memory_space>;

 public:
  Replica(Frame& frame, const DescriptorCase& c, Index atoms, std::string suffix)
      : frame_(frame),
        case_(c),
        copies_(std::max<Index>(atoms / c.lookups()[0], 1)),
        suffix_(std::move(suffix)),
        table_(space_, c.table),
        plain_table_(repeat(c.table.coefficients(), 1)) {
    for (const auto& [name, array] : c.arrays) views_[name] = repeat(array.values, copies_);
    const Settings& settings = frame.settings();
    if (!settings.peer.empty()) peer_.emplace(settings.peer, settings.on_gpu);
  }

  void run() {
    const TableInfo& given = case_.table.info();
    const std::vector<double> wide{given.lower,     given.upper,       given.max,
                                   given.fine_step, given.coarse_step, -1};
    const std::vector<Real> table_info(wide.begin(), wide.end());
    const Real* info = table_info.data();
    const Real* table = plain_table_.data();
    const auto nloc = static_cast<int>(copies_ * case_.lookups()[0]);
    const auto nnei = static_cast<int>(case_.lookups()[1]);
    const auto width = static_cast<int>(case_.table.width());
    const auto data = [&](const char* name) { return views_[name].data(); };
    Real *em_x = data("em_x"), *em = data("em"), *out = data("out"),
         *dy = data("dy"),  // NOLINT
             *dy_dem_x = data("dy_dem_x"), *dy_dem = data("dy_dem");

    if (case_.kind == "se_a") {
      const SeAInputsOn<Real, Space> inputs{ref<2>("em_x"), ref<3>("em"), {}, case_.is_sorted};
      const auto basis = static_cast<int>(inputs.em.extent(2));
      const bool sorted = case_.is_sorted;
      row(
          "forward", {"em_x", "em"}, {"out"},
          [&, result = ref<3>("out")](auto& p) { se_a_forward(space_, table_, inputs, result, p); },
          [&] {
            peer_->se_a_forward(out, table, info, em_x, em, nullptr, nloc, nnei, width, sorted,
                                basis);
          });
      const SeADerivativesOn<Real, Space> results{ref<2>("dy_dem_x"), ref<3>("dy_dem")};
      row(
          "grad", {"em_x", "em", "dy"}, {"dy_dem_x", "dy_dem"},
          [&, w = ref<3>("dy")](auto& p) { se_a_grad(space_, table_, inputs, w, results, p); },
          [&] {
            peer_->se_a_grad(dy_dem_x, dy_dem, nullptr, table, info, em_x, em, nullptr, dy, nloc,
                             nnei, width, sorted, basis);
          });
    } else if (case_.kind == "se_r") {
      const auto x = ref<2>("em");
      row(
          "forward", {"em"}, {"out"},
          [&, result = ref<3>("out")](auto& p) { se_r_forward(space_, table_, x, result, p); },
          [&] { peer_->se_r_forward(out, table, info, em, nloc, nnei, width); });
      row(
          "grad", {"em", "dy"}, {"dy_dem"},
          [&, w = ref<3>("dy"), result = ref<2>("dy_dem")](auto& p) {
            se_r_grad(space_, table_, x, w, result, p);
          },
          [&] { peer_->se_r_grad(dy_dem, table, info, em, dy, nloc, nnei, width); });
    } else {
      const auto x = ref<3>("em_x");
      const auto nnei_j = static_cast<int>(x.extent(2));
      row(
          "forward", {"em_x"}, {"out"},
          [&, result = ref<2>("out")](auto& p) { se_t_forward(space_, table_, x, result, p); },
          [&] { peer_->se_t_forward(out, table, info, em_x, em, nloc, nnei, nnei_j, width); });
      row(
          "grad", {"em_x", "dy"}, {"dy_dem_x", "dy_dem"},
          [&, w = ref<2>("dy"), d_x = ref<3>("dy_dem_x"), d_em = ref<3>("dy_dem")](auto& p) {
            se_t_grad(space_, table_, x, w, d_x, d_em, p);
          },
          [&] {
            peer_->se_t_grad(dy_dem_x, dy_dem, table, info, em_x, em, dy, nloc, nnei, nnei_j,
                             width);
          });
    }
  }

 private:
  static View part(const View& view, Index first, Index count) {
    return {view, std::pair(first, first + count)};
  }

  static View repeat(const std::vector<double>& values, Index copies) {
    const auto size = static_cast<Index>(values.size());
    const View view("dptab::benchmark", size * copies);
    const auto host = Kokkos::create_mirror_view(part(view, 0, size));
    std::copy(values.begin(), values.end(), host.data());
    Kokkos::deep_copy(part(view, 0, size), host);
    for (Index filled = size; filled < size * copies; filled *= 2) {
      const Index count = std::min(filled, size * copies - filled);
      Kokkos::deep_copy(part(view, filled, count), part(view, 0, count));
    }
    return view;
  }

  template <int Rank>
  ArrayRef<Real, Rank, typename Space::memory_space> ref(const std::string& name) const {
    std::array<Index, Rank> extents{};
    std::copy_n(case_.arrays.at(name).shape.begin(), Rank, extents.begin());
    extents[0] *= copies_;
    return {views_.at(name).data(), extents};
  }

  /// Compares the first and the last copy of each result with the reference.
  void check(const std::string& who, const Names& results) const {
    constexpr double tolerance = std::is_same_v<Real, float> ? 1e-4 : 1e-12;
    for (const std::string& name : results) {
      const std::vector<double>& expected = case_.arrays.at(name).values;
      const auto size = static_cast<Index>(expected.size());
      double scale = 1;
      for (const double value : expected) scale = std::max(scale, std::abs(value));
      for (const Index copy : {Index{0}, copies_ - 1}) {
        const auto host = Kokkos::create_mirror_view_and_copy(
            Kokkos::HostSpace(), part(views_.at(name), copy * size, size));
        for (Index i = 0; i < size; ++i) {
          if (std::abs(host(i) - expected[i]) <= tolerance * scale) continue;
          detail::fail(who.c_str(), name, '[', copy * size + i, "] is ", host(i), ", expected ",
                       expected[i]);
        }
      }
    }
  }

  void poison(const Names& results) const {
    for (const std::string& name : results) {
      Kokkos::deep_copy(views_.at(name), std::numeric_limits<Real>::quiet_NaN());
    }
  }

  void row(const char* pass, const Names& inputs, const Names& results,
           const std::function<void(const LaunchParams&)>& ours,
           const std::function<void()>& peer) {
    const std::string name = case_.kind + "_" + pass + suffix_;
    if (!frame_.wants(name)) return;
    std::optional<double> peer_ms;
    if (peer_) {
      poison(results);
      peer_ms = frame_.time_ms(peer);
      Kokkos::fence();
      check(name + " of the peer", results);
    }
    double bytes = 0;
    for (const Names& names : {inputs, results}) {
      for (const std::string& array : names) bytes += views_.at(array).size() * sizeof(Real);
    }
    poison(results);
    const auto check_ours = [&] {
      check(name, results);
      poison(results);
    };
    frame_.measure(name, ours, check_ours, peer_ms, bytes);
  }

  Space space_;
  Frame& frame_;
  const DescriptorCase& case_;
  Index copies_;
  std::string suffix_;
  TableOn<Real, Space> table_;
  View plain_table_;
  std::map<std::string, View> views_;
  std::optional<DeepmdPeer<Real>> peer_;
};

template <class Real>
void run_rows(Frame& frame, const io::Group& group, Index atoms, Index neighbours = 0,
              Index width = 0) {
  std::string suffix = std::is_same_v<Real, float> ? "_f32" : "_f64";
  if (width > 0) suffix += detail::concat("_n", neighbours, "_w", width);
  const std::string kind = group.text("kind");
  if (!frame.wants(kind + "_forward" + suffix) && !frame.wants(kind + "_grad" + suffix)) return;
  const DescriptorCase c = read_descriptor_case(group, neighbours, width);
  on_space(frame.settings(), [&](const auto& space) {
    Replica<Real, std::decay_t<decltype(space)>>(frame, c, atoms, suffix).run();
  });
}

}  // namespace

void run_descriptors(Frame& frame) {
  const Settings& settings = frame.settings();
  if (settings.cases.empty()) {
    std::cerr << "dptab_benchmark: the descriptor rows need --cases\n";
    return;
  }
  const io::File file(settings.cases);
  for (const std::string kind : {"se_a", "se_r", "se_t"}) {
    const io::Group group = file.group("/" + kind);
    if (settings.small) {
      for (const Index neighbours : {1, 2, 3, 4, 5, 6, 7, 8, kind == "se_t" ? 40 : 46}) {
        for (const Index width : {8, 25, 32, 100, 128, 256}) {
          run_rows<double>(frame, group, 192, neighbours, width);
        }
      }
      continue;
    }
    const Index atoms = (settings.on_gpu ? 98304 : 6144) / (kind == "se_t" ? 4 : 1);
    run_rows<double>(frame, group, atoms);
    if (kind == "se_a") run_rows<float>(frame, group, atoms);
  }
}

}  // namespace dptab::benchmark
