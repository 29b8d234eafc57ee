#pragma once

#include <dptab/io/writer.hpp>
#include <optional>

namespace dptab::cli {

/// A writer whose temporary file also goes when a signal ends the program. One at a time.
class OutputFile {
 public:
  explicit OutputFile(const std::string& path);
  ~OutputFile();
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  io::Writer& writer() { return *writer_; }

 private:
  std::optional<io::Writer> writer_;
};

}  // namespace dptab::cli
