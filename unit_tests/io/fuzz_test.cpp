#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "io/fuzz_readers.hpp"

namespace dptab::test {
namespace {

// A seed that is refused would keep the fuzzer at the readers' door.
TEST(Fuzzing, EverySeedIsRead) {
  int seeds = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(DPTAB_FUZZ_SEEDS)) {
    if (!entry.is_regular_file()) continue;
    std::ostringstream text;
    text << std::ifstream(entry.path()).rdbuf();
    EXPECT_EQ(feed_readers(text.str()), "") << entry.path();
    ++seeds;
  }
  EXPECT_GT(seeds, 0);
}

}  // namespace
}  // namespace dptab::test
