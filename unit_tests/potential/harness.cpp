#include "potential/harness.hpp"

#include <cmath>

#include "potential/host_evaluator_on.hpp"
#include "potential/tables/plan.hpp"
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
    backend.make_several =
        [space](const std::vector<Potential>& members) -> std::unique_ptr<Evaluator> {
      using Space = std::decay_t<decltype(space)>;
      return std::make_unique<potential::detail::HostEvaluatorOn<Space>>(space, members);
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

Potential plainly(const Model& model) {
  potential::validate(model);
  return potential::detail::plain_potential(std::make_shared<const Model>(model));
}

Results on_cpu(const Potential& potential, const io::Frame& frame) {
  return evaluate(*backend_named(backend_names()[0]).make(potential), frame);
}

Results reference(const Model& model, const io::Frame& frame) {
  return on_cpu(plainly(model), frame);
}

void OnEachSpace::expect_in_every_form(const Model& model, const io::Frame& frame,
                                       const Results& expected) const {
  expect_close(evaluate(plainly(model), frame), expected, 1e-11);
  expect_close(evaluate(exactly(model), frame), expected, 1e-11);
  const Potential tabulated(model);
  EXPECT_EQ(tabulated.report().why_exact, "");
  expect_close(evaluate(tabulated, frame), expected, 1e-6);
}

void expect_finite_differences(const Potential& potential, const io::Frame& frame) {
  const auto made = backend_named(backend_names()[0]).make(potential);
  Evaluator& evaluator = *made;
  constexpr double step = 1e-5;
  const auto slope = [&](const std::function<void(io::Frame&, double)>& move) {
    std::array<io::Frame, 2> moved{frame, frame};
    move(moved[0], step);
    move(moved[1], -step);
    return (evaluate(evaluator, moved[0]).energy - evaluate(evaluator, moved[1]).energy) /
           (2 * step);
  };
  const Results results = evaluate(evaluator, frame);
  for (int i = 0; i < 6; ++i) {
    EXPECT_NEAR(results.forces[i], -slope([&](io::Frame& f, double h) { f.positions[i] += h; }),
                2e-8);
  }
  for (int i = 0; i < 9; ++i) {
    const auto strain = [&](io::Frame& f, double h) {
      for (std::size_t at = 0; at < f.positions.size(); at += 3)
        f.positions[at + i / 3] += h * f.positions[at + i % 3];
      for (int at = 0; at < 9; at += 3)
        f.cell.vectors[at + i / 3] += h * f.cell.vectors[at + i % 3];
    };
    EXPECT_NEAR(results.virial[i], -slope(strain),
                1e-7 * std::max(1.0, std::abs(results.virial[i])));
  }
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
