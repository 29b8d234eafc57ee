#include "c_api/calls.hpp"

#include <pthread.h>
#include <unistd.h>

#include <cstdio>
#include <dptab/potential/calculator.hpp>
#include <mutex>
#include <thread>
#include <vector>

#include "core/runtime.hpp"

// Null without an OpenMP runtime.
extern "C" __attribute__((weak)) int omp_pause_resource_all(int kind);
extern "C" __attribute__((weak)) int omp_get_thread_limit();

namespace dptab::c_api {
namespace {

/// The default instance of an execution space serves one thread at a time. A thread holds `next_`
/// while it waits, so that one which calls in a loop cannot keep the others out.
class Turn {
 public:
  void lock() {
    next_.lock();
    current_.lock();
    next_.unlock();
  }
  void unlock() { current_.unlock(); }

  /// A fork holds both, since the child would inherit a waiting thread's lock without the thread.
  void lock_for_fork() {
    next_.lock();
    current_.lock();
  }
  void unlock_after_fork() {
    current_.unlock();
    next_.unlock();
  }

 private:
  std::mutex next_;
  std::mutex current_;
};

Turn turn;

void before_fork() {
  turn.lock_for_fork();
  // With GCC's OpenMP the child would wait for ever for this thread's workers. They start anew.
  constexpr int soft_pause = 1;
  if (omp_pause_resource_all != nullptr) omp_pause_resource_all(soft_pause);
}

void after_fork() { turn.unlock_after_fork(); }

/// LLVM's OpenMP has a handler of its own, which takes a lock that a running call needs. The last
/// handler to be registered runs first, so that runtime is started before ours is registered.
int register_fork_handlers() {
  if (omp_get_thread_limit != nullptr) omp_get_thread_limit();
  return pthread_atfork(before_fork, after_fork, after_fork);
}

[[maybe_unused]] const int fork_handlers = register_fork_handlers();

/// Who first used Kokkos, and whether its back ends are tied to them.
struct {
  pid_t process = 0;
  std::thread::id thread;
  bool tied_to_process = false;
  bool tied_to_thread = false;
} starter;

/// Null if Kokkos can serve the caller.
const char* why_unusable() {
  if (!runtime::running()) return "Kokkos has been finalised";
  if (starter.tied_to_process && starter.process != getpid()) {
    return "this build's GPU or threads are lost in a forked child; start a new process instead, "
           "as Python's multiprocessing does with \"spawn\"";
  }
  if (starter.tied_to_thread && starter.thread != std::this_thread::get_id()) {
    return "with Kokkos' Threads back end, only the thread that made the first call may call";
  }
  return nullptr;
}

// Not a string, which a host's destructors could outlive.
thread_local char message[4096];

int report(int code, const char* text) noexcept {
  std::snprintf(message, sizeof message, "%s", text);
  return code;
}

}  // namespace

int guarded(const std::function<std::string()>& work) noexcept {
  try {
    const std::lock_guard<Turn> lock(turn);
    const std::string warning = work();
    return report(warning.empty() ? DPTAB_OK : DPTAB_WARNING, warning.c_str());
  } catch (const OutOfMemory& error) {
    return report(DPTAB_OUT_OF_MEMORY, error.what());
  } catch (const DeviceError& error) {
    return report(DPTAB_DEVICE_ERROR, error.what());
  } catch (const BadFrames& error) {
    return report(DPTAB_BAD_FRAMES, error.what());
  } catch (const Error& error) {
    return report(DPTAB_BAD_INPUT, error.what());
  } catch (const std::bad_alloc& error) {
    return report(DPTAB_OUT_OF_MEMORY, error.what());
  } catch (const std::exception& error) {
    return report(DPTAB_FAILURE, error.what());
  } catch (...) {
    return report(DPTAB_FAILURE, "an unknown exception");
  }
}

const char* last_message() noexcept { return message; }

bool kokkos_runs() { return runtime::running(); }

void start_kokkos(const char* call, int node_rank, int threads) {
  runtime::start(node_rank, threads);
  if (starter.process == 0) {
    starter.process = getpid();
    starter.thread = std::this_thread::get_id();
    for (const std::string& space : potential::Calculator::spaces()) {
      starter.tied_to_thread |= space == "threads";
      starter.tied_to_process |= space == "threads" || space == "cuda" || space == "hip";
    }
  }
  require_kokkos(call);
}

void require_kokkos(const char* call) {
  if (const char* cause = why_unusable()) detail::fail(call, cause);
}

void release(void* object, void (*destroy)(void*)) noexcept {
  if (object == nullptr) return;
  const std::lock_guard<Turn> lock(turn);
  // A host's destructors may run after Kokkos has ended, which would abort on a free.
  if (why_unusable() == nullptr) return destroy(object);
  // Leak checkers can still reach what is listed here.
  static auto& abandoned = *new std::vector<void*>;
  abandoned.push_back(object);
}

}  // namespace dptab::c_api
