#include "cli/output_file.hpp"

#include <semaphore.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <dptab/core/error.hpp>
#include <filesystem>
#include <mutex>
#include <set>
#include <thread>

namespace dptab::cli {
namespace {

namespace fs = std::filesystem;

// A handler may neither allocate nor lock, so it only wakes the janitor's thread.
std::atomic<int> caught_signal = 0;
sem_t wake_up;

void wake_janitor(int signal) {
  caught_signal = signal;
  sem_post(&wake_up);
}

struct Janitor {
  Janitor() {
    sem_init(&wake_up, 0, 0);
    std::thread([this] { clean_up_and_die(); }).detach();
    // A limit on file sizes then fails the write like a full disk, and needs no handler.
    std::signal(SIGXFSZ, SIG_IGN);
    for (const int signal : {SIGHUP, SIGINT, SIGTERM}) {
      // Leave alone what nohup ignores or a debugging tool handles.
      struct sigaction current {};
      sigaction(signal, nullptr, &current);
      if (current.sa_handler == SIG_DFL) std::signal(signal, wake_janitor);
    }
  }

  void clean_up_and_die() {
    while (caught_signal == 0) sem_wait(&wake_up);
    const std::lock_guard lock(mutex);
    for (const std::string& path : paths) {
      // Under another name, a folder gets no more files from a thread that is still writing.
      const std::string aside = path + ".tmp";
      std::error_code error;
      fs::rename(path, aside, error);
      fs::remove_all(error ? path : aside, error);
    }
    std::signal(caught_signal, SIG_DFL);
    std::raise(caught_signal);
    // The first process of a container survives its own signals.
    std::_Exit(128 + caught_signal);
  }

  std::mutex mutex;
  std::set<std::string> paths;
};

Janitor& janitor() {
  // Its thread outlives `main`.
  static auto* const only = new Janitor;
  return *only;
}

}  // namespace

void refuse_to_overwrite(const std::string& output, const std::vector<std::string>& inputs) {
  std::error_code absent;
  if (!fs::exists(output, absent)) return;
  for (const std::string& input : inputs) {
    if (!fs::equivalent(input, output, absent)) continue;
    throw Error(output +
                ": is an input of this run and will not be overwritten; choose another name");
  }
}

std::string remove_on_signals(const std::function<std::string()>& create) {
  const std::lock_guard lock(janitor().mutex);
  return *janitor().paths.insert(create()).first;
}

void keep_on_signals(const std::string& path) {
  halt_if_signalled();
  const std::lock_guard lock(janitor().mutex);
  janitor().paths.erase(path);
}

void without_signals(const std::function<void()>& work) {
  const std::lock_guard lock(janitor().mutex);
  work();
}

void halt_if_signalled() {
  while (caught_signal != 0) pause();
}

std::string name_for_partial(const std::string& path) {
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored) || fs::is_empty(path, ignored)) return "";
  // Only the folder that a link leads to is sure to be on the file system of the temporary file.
  const fs::path file = fs::is_symlink(path, ignored) ? fs::canonical(path) : fs::path(path);
  for (int tries = 1;; ++tries) {
    const fs::path name = fs::path(file).replace_extension(detail::concat(
        "partial", tries == 1 ? "" : std::to_string(tries), file.extension().string()));
    if (!fs::exists(fs::symlink_status(name, ignored))) return name.string();
  }
}

}  // namespace dptab::cli
