// Linked into every test of the library's kernels. Two environment variables turn it on:
//
// DPTAB_CHECKER_RECORDS=<folder>      at exit, writes there what the process held and ran
// DPTAB_CHECKER_REMOVE=<file>:<line>  runs without the barrier or wave_sync on that line
//
// A record is a line of tab-separated fields:
//   holds <kernel> <wave size> <max team size>
//   ran   <kernel> <wave size> <team size>
//   sync  <file>:<line> <the process's GoogleTest filter>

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

std::string name_of(const Kernel& kernel) {
  const std::unique_ptr<char, decltype(&std::free)> demangled(
      abi::__cxa_demangle(kernel.type.name(), nullptr, nullptr, nullptr), &std::free);
  const std::string name = demangled ? demangled.get() : kernel.type.name();
  if (name.find("(anonymous namespace)") == std::string::npos) return name;
  return concat(name, " in ", kernel.translation_unit);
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

class Recorder final : public Observer {
 public:
  Recorder() {
    if (!folder_.empty() || !removed_.empty()) observer = this;
  }
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;

  ~Recorder() override {
    observer = nullptr;
    if (!folder_.empty()) write_records();
  }

  void passed(const Launch& launch) override { ran_.emplace(launch.kernel, launch.team_size); }

  bool keeps(SourceLine statement) override {
    const auto [entry, is_new] = kept_.try_emplace({statement.file, statement.line}, true);
    if (is_new) entry->second = name_of(statement) != removed_;
    return entry->second;
  }

 private:
  void write_records() const {
    const auto now = std::chrono::steady_clock::now().time_since_epoch().count();
    const std::string path = concat(folder_, '/', getpid(), '-', now, ".tsv");
    std::ofstream file(path);
    // One program that holds all the kernels lists them; the tests need not repeat it.
    if (ran_.empty() && test_filter() == "*") {
      for (const Kernel* kernel : enrolled_kernels()) {
        file << "holds\t" << name_of(*kernel) << '\t' << kernel->wave_size << '\t'
             << kernel->max_team_size << '\n';
      }
    }
    for (const auto& [kernel, team_size] : ran_) {
      file << "ran\t" << name_of(*kernel) << '\t' << kernel->wave_size << '\t' << team_size << '\n';
    }
    const std::string filter = test_filter();
    for (const auto& entry : kept_) {
      file << "sync\t" << name_of({entry.first.first, entry.first.second}) << '\t' << filter
           << '\n';
    }
    if (!file.flush()) std::cerr << "cannot write the checker's records to " << path << '\n';
  }

  std::string folder_ = environment("DPTAB_CHECKER_RECORDS");
  std::string removed_ = environment("DPTAB_CHECKER_REMOVE");
  std::set<std::pair<const Kernel*, int>> ran_;
  std::map<std::pair<const char*, int>, bool> kept_;
};

extern "C" {
Recorder dptab_checker_recorder;
}

}  // namespace dptab::checker::detail
