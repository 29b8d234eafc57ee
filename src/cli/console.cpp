#include "cli/console.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <chrono>
#include <dptab/core/error.hpp>
#include <iostream>

namespace dptab::cli {
namespace {

// Guards standard error and the state of every Progress.
std::mutex console_mutex;
bool status_is_shown = false;

/// Names come from files, and may hold line breaks or a terminal's escape codes.
std::string printable(std::string text) {
  std::replace_if(
      text.begin(), text.end(), [](unsigned char c) { return std::iscntrl(c) != 0; }, ' ');
  return text;
}

void erase_status() {
  if (status_is_shown) std::cerr << "\r\033[K";
  status_is_shown = false;
}

void report(const char* severity, const std::string& message) {
  const std::lock_guard lock(console_mutex);
  erase_status();
  std::cerr << detail::concat("dptab: ", severity, ": ", printable(message), '\n');
}

std::size_t terminal_columns() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

void occupy_closed_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    // A new descriptor is the lowest that is free.
    if (fcntl(stream, F_GETFD) < 0 && open("/dev/null", O_RDWR) != stream) {
      throw Error("a standard stream is closed, and /dev/null cannot take its place");
    }
  }
}

void report_error(const std::string& message) { report("error", message); }
void warn(const std::string& message) { report("warning", message); }
void note(const std::string& message) { report("note", message); }

void print_line(const std::string& line) {
  const std::lock_guard lock(console_mutex);
  erase_status();
  std::cout << printable(line) << '\n';
}

void print_table(const std::vector<std::vector<std::string>>& rows) {
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      line += printable(row[i]) + std::string(widths[i] - row[i].size() + 2, ' ');
    }
    std::cout << line.substr(0, line.find_last_not_of(' ') + 1) << '\n';
  }
}

std::string counted(std::size_t count, const std::string& noun) {
  return std::to_string(count) + " " + noun + (count == 1 ? "" : "s");
}

Progress::Progress(std::size_t steps, bool also_in_logs) : steps_(steps) {
  const bool on_terminal = isatty(STDERR_FILENO) != 0;
  if (on_terminal || also_in_logs) {
    ticker_ = std::thread([this, on_terminal] { tick_until_done(on_terminal); });
  }
}

Progress::~Progress() {
  {
    const std::lock_guard lock(console_mutex);
    done_ = true;
    erase_status();
  }
  finished_.notify_one();
  if (ticker_.joinable()) ticker_.join();
}

void Progress::begin(const std::string& step, std::size_t count) {
  const std::lock_guard lock(console_mutex);
  begun_ += count;
  step_ = printable(step);
}

void Progress::tick_until_done(bool on_terminal) {
  namespace chrono = std::chrono;
  const auto start = chrono::steady_clock::now();
  chrono::milliseconds pause(on_terminal ? 500 : 5000);
  std::unique_lock lock(console_mutex);
  while (!finished_.wait_for(lock, pause, [this] { return done_; })) {
    const auto elapsed =
        chrono::duration_cast<chrono::seconds>(chrono::steady_clock::now() - start);
    const std::string total = steps_ == 0 ? "" : "/" + std::to_string(steps_);
    const std::string status =
        detail::concat("[", begun_, total, ", ", elapsed.count(), " s] ", step_);
    if (on_terminal) {
      erase_status();
      std::cerr << status.substr(0, terminal_columns() - 1);
      status_is_shown = true;
    } else {
      std::cerr << "dptab: progress: " + status + "\n";
      pause = std::min<chrono::milliseconds>(2 * pause, chrono::minutes(1));
    }
  }
}

}  // namespace dptab::cli
