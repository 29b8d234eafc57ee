#pragma once

#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "sweep/sweep.hpp"

namespace dptab {

inline void PrintTo(const LaunchParams& params, std::ostream* out) {
  *out << sweep::describe(params);
}

namespace test {

/// Gives a test an empty folder, which is also its cache, and no other tuning file.
class WithTuningFolder : public testing::Test {
 protected:
  WithTuningFolder() {
    std::filesystem::create_directories(folder_);
    setenv("XDG_CACHE_HOME", folder_.c_str(), 1);
    unsetenv("DPTAB_TUNING");
  }
  ~WithTuningFolder() override {
    unsetenv("DPTAB_TUNING");
    std::filesystem::remove_all(folder_);
  }

  std::string path(const std::string& name) const { return folder_ / name; }

  std::string write(const std::string& name, const std::string& text) const {
    std::filesystem::create_directories((folder_ / name).parent_path());
    std::ofstream(path(name)) << text;
    return path(name);
  }

  static std::string file_with(const std::string& devices) {
    return R"({"format": "dptab-tuning", "version": 1, "devices": [)" + devices + "]}";
  }

 private:
  std::filesystem::path folder_ =
      std::filesystem::temp_directory_path() / ("dptab-tuning-" + std::to_string(getpid()));
};

}  // namespace test
}  // namespace dptab
