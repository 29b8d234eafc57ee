#pragma once

#include "cli/case.hpp"

namespace dptab::cli {

/// The input of `run` and `check`.
class CaseFile {
 public:
  /// Throws `Error` for an unknown kind, and for anything that may be a case and would be missed.
  explicit CaseFile(const std::string& path);

  /// The paths of the cases.
  const std::vector<std::string>& cases() const { return cases_; }
  /// This file and those that it links to.
  const std::vector<std::string>& files() const { return files_; }

  /// Computes every case in turn, showing progress.
  void compute(const Settings& settings, ResultSink& sink) const;

 private:
  io::File file_;
  std::vector<std::string> cases_;
  std::vector<std::string> files_;
};

}  // namespace dptab::cli
