// DeePMD-kit's own results: those in cases/, and with DPTAB_REFERENCE_DIR those of the water
// models.

#include <algorithm>
#include <cstdlib>
#include <dptab/io/file.hpp>
#include <dptab/io/model.hpp>
#include <filesystem>

#include "potential/harness.hpp"
#include "potential/model/traits.hpp"

namespace dptab::test {
namespace {

namespace fs = std::filesystem;

struct StoredCase {
  std::string space;
  fs::path model;
  fs::path results;
};

std::vector<StoredCase> stored_cases() {
  std::vector<std::pair<fs::path, fs::path>> folders{{DPTAB_MODEL_CASES, DPTAB_MODEL_CASES}};
  if (const char* reference =
          std::getenv("DPTAB_REFERENCE_DIR")) {  // NOLINT(concurrency-mt-unsafe)
    folders.emplace_back(fs::path(reference) / "models", fs::path(reference) / "expected");
  }
  std::map<std::string, StoredCase> cases;
  for (const auto& [models, results] : folders) {
    for (const fs::path& model : fs::directory_iterator(models)) {
      for (const std::string& space : backend_names()) {
        const bool slow = Backend{space, {}}.is_checker() && models != DPTAB_MODEL_CASES;
        if (model.extension() != ".dp" || slow) continue;
        cases.insert(
            {model.stem().string() + space, {space, model, results / model.stem().concat(".h5")}});
      }
    }
  }
  std::vector<StoredCase> all;
  for (const auto& entry : cases) all.push_back(entry.second);
  return all;
}

class Stored : public testing::TestWithParam<StoredCase> {};

TEST_P(Stored, matches_deepmd_kit) {
  const Backend backend = backend_named(GetParam().space);
  const Model model = io::read_model(GetParam().model);
  const Potential tabulated(model);
  const auto can_tabulate = [](const auto& d) {
    return potential::detail::traits_of(d).can_tabulate;
  };
  ASSERT_EQ(tabulated.report().why_exact.empty(),
            std::all_of(model.descriptors.begin(), model.descriptors.end(), can_tabulate))
      << tabulated.report().why_exact;
  const auto exact = backend.make(exactly(model));
  const auto plain = backend.make(plainly(model));
  const auto tables = backend.make(tabulated);

  const io::File file(GetParam().results);
  io::FrameReader frames(GetParam().results, model.type_map);
  int compared = 0;
  int atom_virials = 0;
  while (const auto frame = frames.next()) {
    if (backend.is_checker() && frame->name != "/tiny_cell") continue;
    SCOPED_TRACE(frame->name);
    const io::Group group = file.group(frame->name);
    const auto read = [&](const std::string& name) {
      return group.read(group.has(name + "_uncompressed") ? name + "_uncompressed" : name).values;
    };
    Results expected{read("energy")[0], {}, read("force"), read("atom_energy"), {}, {}};
    std::copy_n(read("virial").begin(), 9, expected.virial.begin());
    // The checker would take minutes over the pairs of a chunk.
    const Results exact_results = evaluate(backend.is_checker() ? *plain : *exact, *frame);
    expect_close(exact_results, expected, 1e-10);
    if (frame->atoms() < 100 && !backend.is_checker())
      expect_close(evaluate(*plain, *frame), expected, 1e-10);
    const Results found = evaluate(*tables, *frame);
    if (group.has("atom_virial")) {
      EXPECT_LE(worst(exact_results.atom_virial, read("atom_virial")), 1e-10);
      EXPECT_LE(worst(found.atom_virial, read("atom_virial")), 1e-6);
      ++atom_virials;
    }
    expect_close(found, expected, 1e-6);
    EXPECT_EQ(found.status.truncated_atoms > 0, group.integer("truncated") > 0);
    ++compared;
  }
  EXPECT_GT(compared, 0);
  EXPECT_TRUE(atom_virials > 0 || GetParam().model.stem() != "rand_general_stats");
}

INSTANTIATE_TEST_SUITE_P(, Stored, testing::ValuesIn(stored_cases()), [](const auto& about) {
  return about.param.model.stem().string() + "_" + about.param.space;
});

}  // namespace
}  // namespace dptab::test
