#include "potential/probe.hpp"

#include <algorithm>
#include <cmath>
#include <random>

#include "potential/shapes.hpp"

namespace dptab::potential::detail {
namespace {

/// The standard's distributions differ between libraries, and the tables should not.
class Random {
 public:
  double operator()() { return (static_cast<double>(engine_()) + 0.5) / 4294967296.0; }

 private:
  std::mt19937 engine_{2024};  // NOLINT(cert-msc32-c,cert-msc51-cpp)
};

/// As many as the exact evaluation does in about a tenth of a second.
int probe_centres(const Model& model) {
  const auto work_of = [](const std::vector<Network>& networks) {
    constexpr double per_activation = 60;
    double most = 0;
    for (const Network& network : networks) {
      double work = 0;
      for (const Layer& layer : network.layers)
        work += (layer.inputs + per_activation) * layer.outputs;
      most = std::max(most, work);
    }
    return most;
  };
  double work = 3 * work_of(model.fitting.nets);
  for (const Descriptor& d : model.descriptors) {
    work += work_of(d.embeddings) * slots(d) * (d.kind == DescriptorKind::se_e3 ? slots(d) : 1);
  }
  return std::max(static_cast<int>(std::clamp(2e8 / work, 48.0, 512.0)), 2 * model.types());
}

double largest_error(const std::vector<double>& found, const std::vector<double>& exact) {
  double largest = 0;
  for (std::size_t i = 0; i < found.size(); ++i) {
    const double error = std::abs(found[i] - exact[i]) / std::max(1.0, std::abs(exact[i]));
    largest = std::max(largest, error);
  }
  return largest;
}

}  // namespace

Probe::Probe(const Potential& exact, double distance) : offsets_{0} {
  const Model& model = exact.model();
  const std::vector<int> sel = model.sel();
  const int types = model.types();
  const int centres = probe_centres(model);
  const double cutoff = std::max(model.cutoff(), distance);
  Random random;
  positions_.resize(std::size_t{3} * centres);
  for (int centre = 0; centre < centres; ++centre) {
    types_.push_back(centre % types);
    aparam_.insert(aparam_.end(), model.fitting.aparam_avg.begin(), model.fitting.aparam_avg.end());
  }

  const auto add_ghost = [&](int type, double r) {
    const double z = 2 * random() - 1;
    const double angle = 2 * std::acos(-1.0) * random();
    const double across = r * std::sqrt(1 - z * z);
    indices_.push_back(static_cast<std::int32_t>(types_.size()));
    types_.push_back(type);
    positions_.insert(positions_.end(),
                      {across * std::cos(angle), across * std::sin(angle), r * z});
  };
  for (int centre = 0; centre < centres; ++centre) {
    // From a gas to full slots. Close pairs are few, or the fitting net would saturate and hide the
    // errors; they range from bonds to the closest that the tables hold.
    const double filled = std::pow((centre + 1.0) / centres, 2);
    const double bond = std::min(3 * distance, cutoff);
    for (std::size_t block = 0; block < sel.size(); ++block) {
      for (int slot = 0; slot < sel[block]; ++slot) {
        const bool bonded = slot < 3 && random() * static_cast<double>(sel.size()) < 0.6;
        if (!bonded && random() > filled) continue;
        const double r = bonded ? distance + (bond - distance) * random()
                                : std::max(cutoff * std::cbrt(random()), bond);
        add_ghost(sel.size() > 1 ? static_cast<int>(block) : static_cast<int>(types * random()), r);
      }
    }
    offsets_.push_back(static_cast<std::int64_t>(indices_.size()));
  }
  exact_ = evaluate(exact);
}

Results Probe::evaluate(const Potential& potential) const {
  Calculator calculator(potential, Calculator::spaces().back());
  calculator.set_neighbours(types_, offsets_, indices_);
  return calculator.evaluate({positions_, potential.model().fitting.fparam_avg, aparam_});
}

void Probe::measure(const Potential& tabulated, Report& report) const {
  Results found = evaluate(tabulated);
  report.force_error = largest_error(found.forces, exact_.forces);
  report.energy_error = largest_error(found.atom_energy, exact_.atom_energy);
}

}  // namespace dptab::potential::detail
