// The kernels of se_e2_a come in several numbers of slices, and se_e3 takes its functions in
// passes.

#include "potential/harness.hpp"
#include "potential/samples.hpp"

namespace dptab::test {
namespace {

using potential::DescriptorKind;
using potential::Precision;

class Slices : public OnEachSpace {
 protected:
  /// A skip in the first fitting layer keeps the channels as the tables' functions.
  void expect_channels(DescriptorKind kind, int channels, int axis) {
    SCOPED_TRACE(channels);
    Recipe recipe;
    recipe.kind = kind, recipe.embedding = {3, channels}, recipe.axis = axis;
    recipe.fitting = {random_model(recipe).fitting.nets[0].layers[0].inputs};
    const Model model = random_model(recipe);
    const io::Frame frame = frame_for(model, backend.is_checker() ? 3 : 12);
    const Results expected = reference(model, frame);
    for (const Precision precision : {Precision::f64, Precision::mixed}) {
      potential::Options options;
      options.precision = precision;
      const Potential potential(model, options);
      ASSERT_EQ(potential.report().tables.at(0).functions, channels);
      expect_close(evaluate(potential, frame), expected, precision == Precision::f64 ? 1e-6 : 1e-4);
    }
  }
};
DPTAB_ON_EACH_SPACE(Slices);

TEST_P(Slices, three_and_four_slices_and_a_short_last_pass_match_the_networks) {
  for (const int channels : {35, 52, 100}) expect_channels(DescriptorKind::se_e2_a, channels, 1);
}

TEST_P(Slices, gated_channels_in_several_passes_match_the_networks) {
  expect_channels(DescriptorKind::se_atten_v2, 70, 1);
}

TEST_P(Slices, se_e3_in_two_passes_matches_the_networks) {
  expect_channels(DescriptorKind::se_e3, 19, 0);
}

}  // namespace
}  // namespace dptab::test
