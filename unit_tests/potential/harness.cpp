#include "potential/harness.hpp"

#include <cmath>

#include "potential/host_evaluator_on.hpp"
#include "support/spaces.hpp"

namespace dptab::test {

std::vector<std::string> backend_names() {
  std::vector<std::string> names;
  for_each_space_maker([&](const std::string& name, const auto&) { names.push_back(name); });
  return names;
}

Backend backend_named(const std::string& name) {
  Backend backend{name, {}};
  for_each_space([&](const std::string& offered, const auto& space) {
    if (offered != name) return;
    backend.make = [space](const Potential& potential) -> std::unique_ptr<Evaluator> {
      using Space = std::decay_t<decltype(space)>;
      return std::make_unique<potential::detail::HostEvaluatorOn<Space>>(space, potential);
    };
  });
  return backend;
}

Results OnEachSpace::evaluate(const Potential& potential, const io::Frame& frame) const {
  return test::evaluate(*backend.make(potential), frame);
}

Results evaluate(Evaluator& evaluator, const io::Frame& frame) {
  return evaluator.evaluate(frame.types, frame.cell,
                            {frame.positions, frame.fparam, frame.aparam, true});
}

Potential exactly(const Model& model) {
  potential::Options options;
  options.exact = true;
  return Potential(model, options);
}

double worst(const std::vector<double>& found, const std::vector<double>& expected) {
  if (found.size() != expected.size()) return INFINITY;
  double largest = 0;
  for (std::size_t i = 0; i < found.size(); ++i) {
    const double error = std::abs(found[i] - expected[i]) / std::max(1.0, std::abs(expected[i]));
    largest = std::isnan(error) ? INFINITY : std::max(largest, error);
  }
  return largest;
}

std::vector<double> virial_of(const Results& results) {
  return {results.virial.begin(), results.virial.end()};
}

void expect_close(const Results& found, const Results& expected, double tolerance) {
  EXPECT_LE(worst(found.atom_energy, expected.atom_energy), tolerance / 10);
  EXPECT_LE(worst({found.energy}, {expected.energy}), tolerance);
  EXPECT_LE(worst(found.forces, expected.forces), tolerance);
  EXPECT_LE(worst(virial_of(found), virial_of(expected)), tolerance);
}

}  // namespace dptab::test
