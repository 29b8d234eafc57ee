#pragma once

// What `test` and `model-devi` read and write in the manner of DeePMD-kit.

#include <fstream>

#include "cli/eval_settings.hpp"
#include "util/replacement.hpp"

namespace dptab::cli {

/// The path itself, or else the file that has it as its name without a model's suffix.
std::string find_model(const std::string& path, const DeepmdSettings& settings);

/// The files and folders that --system, --datafile, --train-data or --valid-data names.
struct SystemList {
  std::vector<std::string> paths;
  bool inner_systems = true;  ///< as in `io::FrameOptions`
};
SystemList list_systems(const TestSettings& settings);

/// The name of the frame's system as DeePMD-kit prints it, on one line.
std::string system_label(const io::Frame& frame);

/// Numbers in columns, as numpy.savetxt writes them, for an `OutputFile`.
class TableFile {
 public:
  explicit TableFile(const std::string& path) : file_(path) {}

  void add_text(std::string_view text);
  /// As printf's "%*.*e".
  void add_number(double value, int digits, std::size_t width = 0);
  /// No more will be added.
  void finish();
  void commit(const std::string& instead);
  /// In place of `commit`: adds all rows or none to the file, in turn with other runs that do so.
  /// Returns whether it had any.
  bool append_to_target();
  const std::string& temporary_path() const { return file_.temporary(); }

 private:
  detail::Replacement file_;
  std::string text_;
};

/// The report, on standard output and in the file of --log-path.
class Log {
 public:
  /// Throws if that file is one of `inputs`.
  Log(const DeepmdSettings& settings, const std::vector<std::string>& inputs);

  void print(const std::string& line);

 private:
  const DeepmdSettings& settings_;
  std::ofstream file_;
};

}  // namespace dptab::cli
