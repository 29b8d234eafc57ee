#pragma once

#include <condition_variable>
#include <cstddef>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

namespace dptab::cli {

/// Opens /dev/null as each standard stream that is closed. Otherwise the next file to be opened
/// would get its descriptor, and the messages with it.
void occupy_closed_streams();

// Each writes one line to standard error, whatever characters the message holds.
void report_error(const std::string& message);
void warn(const std::string& message);
void note(const std::string& message);

/// Writes one line to standard output, even while a `Progress` is shown.
void print_line(const std::string& line);

/// Writes aligned columns to standard output.
void print_table(const std::vector<std::vector<std::string>>& rows);

/// Such as "1 case" or "2 cases".
std::string counted(std::size_t count, const std::string& noun);

/// A status line on standard error, if that is a terminal, once the work has taken half a second.
/// A thread keeps it ticking through a single long step.
class Progress {
 public:
  /// `steps` is 0 if unknown. With `also_in_logs`, a file or pipe gets a line now and then.
  explicit Progress(std::size_t steps, bool also_in_logs = false);
  ~Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  /// `step` is the last of `count` that begin together.
  void begin(const std::string& step, std::size_t count = 1);

 private:
  void tick_until_done(bool on_terminal);

  std::size_t steps_;
  std::size_t begun_ = 0;
  std::string step_;
  bool done_ = false;
  std::condition_variable finished_;
  std::thread ticker_;
};

}  // namespace dptab::cli
