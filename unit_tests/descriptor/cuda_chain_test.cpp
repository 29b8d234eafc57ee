// Forward, grad and grad_grad in a row, under dependent launch and in a caller's graph. Each pass
// takes the results of the one before, and the last overwrites those of the first.

#include "blocks/cuda_chain.hpp"

#include <cmath>
#include <dptab/descriptor/se_a.hpp>
#include <dptab/descriptor/se_r.hpp>
#include <dptab/descriptor/se_t.hpp>
#include <dptab/table/fit.hpp>

namespace dptab::test {
namespace {

constexpr Index width = 32;
constexpr Index slots = 12;

void waves(double x, double* value, double* slope, double* curvature) {
  for (int m = 0; m < width; ++m) {
    value[m] = std::sin(x + m);
    slope[m] = std::cos(x + m);
    curvature[m] = -value[m];
  }
}

class CudaDescriptors : public CudaChain, public testing::WithParamInterface<Index> {
 protected:
  Table<double, Memory> table_for(Zones zones) const {
    const TableInfo info{-1, 1, 3, 0.125, 0.5};
    return {space, fit_table(zones, info, width, waves).data};
  }

  Index atoms = GetParam();
};

INSTANTIATE_TEST_SUITE_P(, CudaDescriptors, testing::Values(3, 600),
                         testing::PrintToStringParamName());

TEST_P(CudaDescriptors, se_a) {
  const auto table = table_for(Zones::radial);
  const SeAInputs<double, Memory> inputs{input<double, 2>({atoms, slots}, -1, 2),
                                         input<double, 3>({atoms, slots, 4}, -1, 1)};
  const auto out = output<double, 3>({atoms, 4, width});
  const SeADerivatives<double, Memory> gradient{output<double, 2>({atoms, slots}),
                                                output<double, 3>({atoms, slots, 4})};
  const SeADerivatives<const double, Memory> direction{gradient.em_x, gradient.em};
  expect_same_bits([&] {
    se_a_forward(space, table, inputs, out);
    se_a_grad(space, table, inputs, out, gradient);
    se_a_grad_grad(space, table, inputs, direction, out);
  });
}

TEST_P(CudaDescriptors, se_r) {
  const auto table = table_for(Zones::radial);
  const auto em = input<double, 2>({atoms, slots}, -1, 2);
  const auto out = output<double, 3>({atoms, slots, width});
  const auto gradient = output<double, 2>({atoms, slots});
  expect_same_bits([&] {
    se_r_forward(space, table, em, out);
    se_r_grad(space, table, em, out, gradient);
    se_r_grad_grad(space, table, em, gradient, out);
  });
}

TEST_P(CudaDescriptors, se_t) {
  const auto table = table_for(Zones::angular);
  const auto em_x = input<double, 3>({atoms, slots, slots}, -2, 2);
  const auto out = output<double, 2>({atoms, width});
  const auto by_x = output<double, 3>({atoms, slots, slots});
  const auto by_em = output<double, 3>({atoms, slots, slots});
  expect_same_bits([&] {
    se_t_forward(space, table, em_x, out);
    se_t_grad(space, table, em_x, out, by_x, by_em);
    se_t_grad_grad(space, table, em_x, by_x, by_em, out);
  });
}

TEST_P(CudaDescriptors, se_t_tebd) {
  const auto table = table_for(Zones::angular);
  const auto em_x = input<double, 3>({atoms, slots, 5}, -2, 2);
  const auto out = output<double, 4>({atoms, slots, 5, width});
  const auto gradient = output<double, 3>({atoms, slots, 5});
  expect_same_bits([&] {
    se_t_tebd_forward(space, table, em_x, out);
    se_t_tebd_grad(space, table, em_x, out, gradient);
    se_t_tebd_grad_grad(space, table, em_x, gradient, out);
  });
}

}  // namespace
}  // namespace dptab::test
