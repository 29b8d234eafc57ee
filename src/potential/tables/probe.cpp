#include "potential/tables/probe.hpp"

#include <algorithm>
#include <cmath>
#include <random>

#include "potential/model/shapes.hpp"
#include "potential/neighbours/geometry.hpp"

namespace dptab::potential::detail {
namespace {

/// The standard's distributions differ between libraries, and the tables should not.
class Random {
 public:
  double operator()() { return (static_cast<double>(engine_()) + 0.5) / 4294967296.0; }

 private:
  std::mt19937 engine_{2024};  // NOLINT(cert-msc32-c,cert-msc51-cpp)
};

/// As many centres as the plain form evaluates in about a tenth of a second.
int probe_centres(const Model& model, int types) {
  const auto work_of = [](const std::vector<Network>& networks) {
    constexpr double per_activation = 60;
    double most = 0;
    for (const Network& network : networks) {
      double work = network.table ? per_activation * network.table->channels : 0;
      for (const Layer& layer : network.layers)
        work += (layer.inputs + per_activation) * layer.outputs;
      most = std::max(most, work);
    }
    return most;
  };
  double work = 3 * work_of(model.fitting.nets);
  for (const Descriptor& d : model.descriptors) {
    work += work_of(d.embeddings) * slots(d) * (traits_of(d).embeds_pairs ? slots(d) : 1);
    for (const AttentionLayer& layer : d.attention.layers)
      work += 4.0 * slots(d) * layer.query.outputs * (channels(d) + slots(d));
  }
  return std::max(static_cast<int>(std::clamp(2e8 / work, 48.0, 512.0)), 6 * types);
}

/// The most slots that any descriptor has for the types in use.
int usable_slots(const Model& model, const TypeSet& in_use) {
  int most = 0;
  for (const Descriptor& d : model.descriptors) {
    int count = 0;
    for (std::size_t u = 0; u < d.sel.size(); ++u)
      count += d.sel.size() == 1 || in_use[u] ? d.sel[u] : 0;
    most = std::max(most, count);
  }
  return most;
}

/// A first shell of up to 14 neighbours from `distance` outwards, and a liquid or a gas beyond it.
std::vector<double> random_radii(const Model& model, const TableScope& scope, Random& random) {
  const double distance = scope.distance;
  const double cutoff = std::max(model.cutoff(), distance);
  const double shell = std::min(distance * (1 + 1.2 * random()), std::max(0.8 * cutoff, distance));
  const double gap = std::pow(std::min(shell * (1.2 + 1.8 * random()) / cutoff, 1.0), 3);
  std::vector<double> radii(static_cast<std::size_t>(15 * std::pow(random(), 2)));
  for (double& r : radii) r = shell * (1 + 0.15 * random());
  // Models with thousands of slots fill few of them.
  constexpr int most = 1000;
  const double count = std::min(usable_slots(model, scope.in_use), most) * random();
  while (static_cast<double>(radii.size()) < count)
    radii.push_back(cutoff * std::cbrt(gap + (1 - gap) * random()));
  std::sort(radii.begin(), radii.end());
  return radii;
}

/// Of `tries` neighbourhoods, the one whose inputs come closest to the model's statistics.
std::vector<double> likeliest_radii(const Model& model, int type, const TableScope& scope,
                                    int tries, Random& random) {
  const Descriptor& d = model.descriptors[0];
  const std::size_t first = static_cast<std::size_t>(type) * slots(d) * traits_of(d).components;
  const double mean = d.davg[first];
  const double spread = std::abs(d.dstd[first]);
  std::vector<double> best;
  double least = INFINITY;
  for (int i = 0; i < tries; ++i) {
    std::vector<double> radii = random_radii(model, scope, random);
    double sum = 0;
    double squares = 0;
    for (const double r : radii) {
      const double s = Geometry(switch_of(d), r, 0, 0).radial();
      sum += s;
      squares += s * s;
    }
    const double found = sum / slots(d);
    const double found_spread = std::sqrt(std::abs(squares / slots(d) - found * found));
    // A mean of exactly 0 comes from `set_davg_zero`, and says nothing of the data.
    const double miss =
        std::abs(found_spread - spread) + (mean == 0 ? 0 : 2 * std::abs(found - mean));
    if (miss < least) best = std::move(radii);
    least = std::min(least, miss);
  }
  return best;
}

/// Draws a neighbour's type from `used`, in proportion to `sel`.
int random_type(const std::vector<int>& sel, const std::vector<int>& used, Random& random) {
  const auto share = [&](int type) { return sel.size() == 1 ? 1 : sel[type]; };
  double left = 0;
  for (const int type : used) left += share(type);
  left *= random();
  for (const int type : used) {
    if ((left -= share(type)) <= 0) return type;
  }
  return used.back();
}

}  // namespace

Probe::Probe(const Model& model, const TableScope& scope) {
  const std::vector<int> sel = model.sel();
  std::vector<int> used;
  for (int type = 0; type < model.types(); ++type) {
    if (scope.in_use[type]) used.push_back(type);
  }
  const auto type_count = static_cast<int>(used.size());
  const int centres = probe_centres(model, type_count);

  Random random;
  positions.resize(std::size_t{3} * centres);
  for (int centre = 0; centre < centres; ++centre) {
    types.push_back(used[centre % type_count]);
    aparam.insert(aparam.end(), model.fitting.aparam_avg.begin(), model.fitting.aparam_avg.end());
  }

  for (int centre = 0; centre < centres; ++centre) {
    // Two in three resemble the training data, where the fitting net is most sensitive: elsewhere
    // it saturates. Half come in opposite pairs, as in a crystal.
    const std::vector<double> radii =
        likeliest_radii(model, types[centre], scope, centre / type_count % 3 == 0 ? 1 : 40, random);
    const bool symmetric = centre / type_count % 2 == 0;
    std::array<double, 3> direction{};
    int type = 0;
    for (std::size_t j = 0; j < radii.size(); ++j) {
      if (symmetric && j % 2 == 1) {
        for (double& component : direction) component = -component;
      } else {
        const double z = 2 * random() - 1;
        const double angle = 2 * std::acos(-1.0) * random();
        const double across = std::sqrt(1 - z * z);
        direction = {across * std::cos(angle), across * std::sin(angle), z};
        type = random_type(sel, used, random);
      }
      indices.push_back(static_cast<std::int32_t>(types.size()));
      types.push_back(type);
      for (const double component : direction) positions.push_back(radii[j] * component);
    }
    offsets.push_back(static_cast<std::int64_t>(indices.size()));
  }
}

}  // namespace dptab::potential::detail
