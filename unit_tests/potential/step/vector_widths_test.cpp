// The other tests run this CPU's widest vectors. These run the loops that older CPUs get.

#include "core/host_vector.hpp"
#include "potential/harness.hpp"
#include "potential/samples.hpp"

namespace dptab::test {
namespace {

class VectorWidths : public testing::TestWithParam<int> {
  void SetUp() override { before_ = std::exchange(detail::most_vector_bytes, GetParam()); }
  void TearDown() override { detail::most_vector_bytes = before_; }

  int before_ = 0;
};
INSTANTIATE_TEST_SUITE_P(, VectorWidths, testing::Values(16, 32),
                         testing::PrintToStringParamName());

TEST_P(VectorWidths, tables_match_the_networks) {
  const Recipe long_axis = with([](Recipe& r) { r.embedding = {4, 40}, r.axis = 8; });
  for (const Recipe& recipe : {long_axis, recipes().at("se_e2_a"), recipes().at("se_r"),
                               recipes().at("gate_in_the_kernels")}) {
    const Model model = random_model(recipe);
    const io::Frame frame = random_frame(12);
    const Results expected = reference(model, frame);
    expect_close(on_cpu(Potential(model), frame), expected, 1e-6);
    potential::Options mixed;
    mixed.precision = potential::Precision::mixed;
    expect_close(on_cpu(Potential(model, mixed), frame), expected, 1e-4);
  }
}

}  // namespace
}  // namespace dptab::test
