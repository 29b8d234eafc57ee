// Linked into every test of the library's kernels. Two environment variables turn it on:
//
// DPTAB_CHECKER_RECORDS=<folder>      at exit, writes there what the process ran
// DPTAB_CHECKER_REMOVE=<file>:<line>  runs without the barrier or wave_sync on that line
//
// A record is a line of tab-separated fields, which only this build's own tests and tools read:
//   ran   <kernel> <wave size> <team size>
//   sync  <file>:<line> <program> <GoogleTest filter> <seconds that the process took>

#include "checker/recorder.hpp"

#include <cxxabi.h>
#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <dptab/core/error.hpp>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <utility>

#include "checker/observer.hpp"

namespace dptab::checker::detail {
namespace {

using dptab::detail::concat;

std::string environment(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe)
  return value != nullptr ? value : "";
}

std::string name_of(SourceLine statement) {
  return concat(std::filesystem::path(statement.file).lexically_normal().string(), ':',
                statement.line);
}

std::string test_filter() {
  const std::string option = "--gtest_filter=";
  std::ifstream arguments("/proc/self/cmdline");
  for (std::string argument; std::getline(arguments, argument, '\0');) {
    if (argument.rfind(option, 0) == 0) return argument.substr(option.size());
  }
  return "*";
}

}  // namespace

std::string kernel_name(const Kernel& kernel) {
  const std::unique_ptr<char, decltype(&std::free)> demangled(
      abi::__cxa_demangle(kernel.type.name(), nullptr, nullptr, nullptr), &std::free);
  const std::string name = demangled ? demangled.get() : kernel.type.name();
  if (name.find("(anonymous namespace)") == std::string::npos) return name;
  return concat(name, " in ", kernel.translation_unit);
}

class Recorder final : public Observer {
 public:
  Recorder() {
    if (!folder_.empty() || !removed_.empty()) observer = this;
  }
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;

  ~Recorder() override {
    observer = nullptr;
    if (!folder_.empty() && !ran_.empty()) write_records();
  }

  void passed(const Launch& launch) override { ran_.emplace(launch.kernel, launch.team_size); }

  bool keeps(SourceLine statement) override {
    const auto [entry, is_new] = kept_.try_emplace({statement.file, statement.line}, true);
    if (is_new) entry->second = name_of(statement) != removed_;
    return entry->second;
  }

 private:
  void write_records() const {
    const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start_;
    const std::string path =
        concat(folder_, '/', getpid(), '-', start_.time_since_epoch().count(), ".tsv");
    std::error_code ignored;
    std::filesystem::create_directories(folder_, ignored);
    std::ofstream file(path);
    for (const auto& [kernel, team_size] : ran_) {
      file << "ran\t" << kernel_name(*kernel) << '\t' << kernel->wave_size << '\t' << team_size
           << '\n';
    }
    const std::string test =
        concat(std::filesystem::read_symlink("/proc/self/exe", ignored).string(), '\t',
               test_filter(), '\t', seconds.count());
    for (const auto& entry : kept_) {
      file << "sync\t" << name_of({entry.first.first, entry.first.second}) << '\t' << test << '\n';
    }
    if (!file.flush()) std::cerr << "cannot write the checker's records to " << path << '\n';
  }

  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::string folder_ = environment("DPTAB_CHECKER_RECORDS");
  std::string removed_ = environment("DPTAB_CHECKER_REMOVE");
  std::set<std::pair<const Kernel*, int>> ran_;
  std::map<std::pair<const char*, int>, bool> kept_;
};

extern "C" {
Recorder dptab_checker_recorder;
}

}  // namespace dptab::checker::detail
