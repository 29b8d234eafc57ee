#include <cmath>
#include <dptab/descriptor/se_a.hpp>
#include <dptab/descriptor/se_r.hpp>
#include <dptab/descriptor/se_t.hpp>
#include <iostream>

#include "deepmd_peer.hpp"
#include "descriptor_case.hpp"
#include "periodic_array.hpp"
#include "spaces.hpp"

namespace dptab::benchmark {
namespace {

using Names = std::vector<std::string>;

constexpr double reduced_tolerance = 1e-8;

/// A case repeated to many atoms on `Space`.
template <class Real, class Space>
class Replica {
  using Array = PeriodicArray<Real, Space>;
  static constexpr double rounding = std::is_same_v<Real, float> ? 1e-4 : 1e-12;

 public:
  Replica(Frame& frame, const DescriptorCase& c, Index atoms, std::string suffix)
      : frame_(frame),
        case_(c),
        copies_(std::max<Index>(atoms / c.lookups()[0], 1)),
        suffix_(std::move(suffix)),
        table_(space_, c.table),
        plain_table_(static_cast<Index>(c.table.coefficients().size()), c.table.coefficients()) {
    for (const auto& [name, array] : c.arrays) {
      arrays_.try_emplace(name, static_cast<Index>(array.values.size()) * copies_, array.values);
    }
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
    const auto data = [&](const char* name) {
      return arrays_.count(name) ? arrays_.at(name).data() : nullptr;
    };
    Real *em_x = data("em_x"), *em = data("em"), *out = data("out"),
         *dy = data("dy"),  // NOLINT
             *dy_dem_x = data("dy_dem_x"), *dy_dem = data("dy_dem");

    if (case_.kind == "se_a") {
      const SeAInputsOn<Real, Space> inputs{ref<2>("em_x"), ref<3>("em"), {}, case_.is_sorted};
      const auto basis = static_cast<int>(inputs.em.extent(2));
      const bool sorted = case_.is_sorted;
      const auto peer_forward = [&] {
        peer_->se_a_forward(out, table, info, em_x, em, nullptr, nloc, nnei, width, sorted, basis);
      };
      const auto peer_grad = [&] {
        peer_->se_a_grad(dy_dem_x, dy_dem, nullptr, table, info, em_x, em, nullptr, dy, nloc, nnei,
                         width, sorted, basis);
      };
      const auto sums = ref<3>("out");
      const auto weights = ref<3>("dy");
      const SeADerivativesOn<Real, Space> results{ref<2>("dy_dem_x"), ref<3>("dy_dem")};
      row(
          "forward", {"em_x", "em"}, {"out"},
          [&](auto& p) { se_a_forward(space_, table_, inputs, sums, p); }, peer_forward);
      row(
          "grad", {"em_x", "em", "dy"}, {"dy_dem_x", "dy_dem"},
          [&](auto& p) { se_a_grad(space_, table_, inputs, weights, results, p); }, peer_grad);
      if (suffix_ != "_f64" || !frame_.wants("se_a_reduced_f64")) return;
      const TableOn<Real, Space> reduced(space_, ReducedTableData(case_.table, reduced_tolerance));
      const auto both = [&](const LaunchParams& p) {
        se_a_forward(space_, reduced, inputs, sums, p);
        se_a_grad(space_, reduced, inputs, weights, results, p);
      };
      row(
          "reduced", {"em_x", "em", "em_x", "em", "dy"}, {"out", "dy_dem_x", "dy_dem"}, both,
          [&] { peer_forward(), peer_grad(); }, reduced_tolerance);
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
  template <int Rank>
  ArrayRef<Real, Rank, typename Space::memory_space> ref(const std::string& name) const {
    std::array<Index, Rank> extents{};
    std::copy_n(case_.arrays.at(name).shape.begin(), Rank, extents.begin());
    extents[0] *= copies_;
    return {arrays_.at(name).data(), extents};
  }

  /// Compares the first and the last copy of each result with the reference.
  void check(const std::string& who, const Names& results, double tolerance) const {
    for (const std::string& name : results) {
      const std::vector<double>& expected = case_.arrays.at(name).values;
      const auto size = static_cast<Index>(expected.size());
      double scale = 1;
      for (const double value : expected) scale = std::max(scale, std::abs(value));
      for (const Index copy : {Index{0}, copies_ - 1}) {
        const Values got = arrays_.at(name).read(copy * size, size);
        for (Index i = 0; i < size; ++i) {
          if (std::abs(got[i] - expected[i]) <= tolerance * scale) continue;
          detail::fail(who.c_str(), name, '[', copy * size + i, "] is ", got[i], ", expected ",
                       expected[i]);
        }
      }
    }
  }

  void poison(const Names& results) const {
    for (const std::string& name : results) arrays_.at(name).poison();
  }

  void row(const char* pass, const Names& inputs, const Names& results,
           const std::function<void(const LaunchParams&)>& ours, const std::function<void()>& peer,
           double tolerance = rounding) {
    const std::string name = case_.kind + "_" + pass + suffix_;
    if (!frame_.wants(name)) return;
    std::optional<double> peer_ms;
    if (peer_) {
      poison(results);
      peer_ms = frame_.time_ms(peer);
      Kokkos::fence();
      check(name + " of the peer", results, rounding);
    }
    double bytes = 0;
    for (const Names& names : {inputs, results}) {
      for (const std::string& array : names)
        bytes += arrays_.at(array).vector().size() * sizeof(Real);
    }
    poison(results);
    const auto check_ours = [&] {
      check(name, results, tolerance);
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
  Array plain_table_;
  std::map<std::string, Array> arrays_;
  std::optional<DeepmdPeer<Real>> peer_;
};

template <class Real>
void run_rows(Frame& frame, const io::Group& group, Index atoms, Index neighbours = 0,
              Index width = 0) {
  std::string suffix = std::is_same_v<Real, float> ? "_f32" : "_f64";
  if (width > 0) suffix += detail::concat("_n", neighbours, "_w", width);
  const std::string kind = group.text("kind");
  const auto wants = [&](const char* pass) { return frame.wants(kind + pass + suffix); };
  if (!wants("_forward") && !wants("_grad") && !wants("_reduced")) return;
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
