#pragma once

// The evaluator on every space of the build, behind an interface that needs no Kokkos header.

#include <gtest/gtest.h>

#include <dptab/io/frames.hpp>
#include <dptab/potential/calculator.hpp>
#include <functional>

#include "potential/host_evaluator.hpp"
#include "support/errors.hpp"

namespace dptab::test {

using potential::Model;
using potential::Potential;
using potential::Results;
using Evaluator = potential::detail::HostEvaluator;

struct Backend {
  std::string name;
  std::function<std::unique_ptr<Evaluator>(const std::vector<Potential>&)> make_several;

  std::unique_ptr<Evaluator> make(const Potential& potential) const {
    return make_several({potential});
  }
  /// The team checker is a thousand times slower than the others.
  bool is_checker() const { return name.rfind("checker", 0) == 0; }
};

/// The first is a CPU space.
std::vector<std::string> backend_names();
Backend backend_named(const std::string& name);

class OnEachSpace : public testing::TestWithParam<std::string> {
 protected:
  Backend backend = backend_named(GetParam());

  Results evaluate(const Potential& potential, const io::Frame& frame) const;
  /// Checks the plain form, the matrix products and the tables of `model`.
  void expect_in_every_form(const Model& model, const io::Frame& frame,
                            const Results& expected) const;
};

#define DPTAB_ON_EACH_SPACE(suite)                                                     \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::ValuesIn(::dptab::test::backend_names()), \
                           [](const auto& about) { return about.param; })

Results evaluate(Evaluator& evaluator, const io::Frame& frame);

/// Without tables, by matrix products.
Potential exactly(const Model& model);
/// In the plain form.
Potential plainly(const Model& model);

Results on_cpu(const Potential& potential, const io::Frame& frame);
/// What the plain form gives on a CPU.
Results reference(const Model& model, const io::Frame& frame);

/// Checks the first two atoms' forces and the virial against differences of the energy.
void expect_finite_differences(const Potential& potential, const io::Frame& frame);

/// The largest difference, relative where `expected` exceeds 1; infinite for a NaN.
double worst(const std::vector<double>& found, const std::vector<double>& expected);
std::vector<double> virial_of(const Results& results);

/// Forces and virials within `tolerance`, and atomic energies within a tenth of it.
void expect_close(const Results& found, const Results& expected, double tolerance);

}  // namespace dptab::test
