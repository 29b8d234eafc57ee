// The kernels against stored results: ours in data/, and DeePMD-kit's where they are at hand.

#include <gtest/gtest.h>

#include <cstdlib>
#include <dptab/io/descriptor_case.hpp>

#include "descriptor/harness.hpp"

namespace dptab::test {
namespace {

Case read_case(const io::Group& group, Kind kind) {
  Case c{kind, {}, std::make_shared<TableData>(io::read_table(group)), {}};
  for (const std::string& name : group.datasets()) c.arrays[name] = group.read(name).values;
  const io::Extents x = group.describe(c.x_name()).shape;
  c.sizes = {x.front(), x.back(), c.table->width(), x.at(1)};
  if (kind == Kind::se_a) {
    c.sizes.basis = group.describe("em").shape.back();
    c.sizes.two_embed = group.has("two_embed");
    c.sizes.is_sorted = group.has_attribute("is_sorted") && group.flag("is_sorted");
  }
  return c;
}

class Stored : public testing::TestWithParam<std::tuple<Kind, Pass, int>> {};

TEST_P(Stored, MatchesOnEverySpace) {
  const auto [kind, pass, neighbours] = GetParam();
  const io::File file(DPTAB_DATA_DIR "/" + name_of(kind) + ".h5");
  for (const std::string variant : {"", "sorted_", "two_embed_"}) {
    if (kind != Kind::se_a && !variant.empty()) continue;
    const Case c = read_case(file.group("/" + variant + "n" + std::to_string(neighbours)), kind);
    SCOPED_TRACE(variant);
    ASSERT_EQ(c.sizes.nnei, neighbours);
    ASSERT_GT(c.sizes.nloc, 1);
    expect_everywhere(c, pass, c.arrays);
  }
}

std::string stored_name(const testing::TestParamInfo<Stored::ParamType>& test) {
  const auto [kind, pass, neighbours] = test.param;
  return name_of(kind) + "_" + name_of(pass) + "_n" + std::to_string(neighbours);
}

INSTANTIATE_TEST_SUITE_P(
    , Stored,
    testing::Combine(testing::ValuesIn(all_kinds), testing::ValuesIn(all_passes),
                     testing::Values(0, 1, 2, 3, 4, 5, 6, 7, 8, 31, 32, 33, 63, 64, 65, 138)),
    stored_name);

class DeepmdResults : public testing::TestWithParam<Kind> {};
INSTANTIATE_TEST_SUITE_P(, DeepmdResults, testing::ValuesIn(all_kinds),
                         [](const auto& test) { return name_of(test.param); });

TEST_P(DeepmdResults, MatchInDoublePrecision) {
  const char* directory = std::getenv("DPTAB_REFERENCE_DIR");  // NOLINT(concurrency-mt-unsafe)
  if (directory == nullptr || *directory == '\0') GTEST_SKIP() << "set DPTAB_REFERENCE_DIR";
  const Kind kind = GetParam();
  const io::File file(directory + ("/kernels/kernel_" + name_of(kind) + ".h5"));
  ASSERT_FALSE(file.cases().empty());
  for (const std::string& path : file.cases()) {
    const Case c = read_case(file.group(path), kind);
    for (const Pass pass : all_passes) {
      SCOPED_TRACE(path + " " + name_of(pass));
      expect_close(run_reference(c, pass), c.arrays, 1e-12);
      for (const Runner& runner : all_runners()) {
        if (runner.single_precision) continue;
        SCOPED_TRACE(runner.name);
        expect_close(runner.run(c, pass, {}), c.arrays, runner.tolerance());
      }
    }
  }
}

}  // namespace
}  // namespace dptab::test
