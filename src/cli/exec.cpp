#include "cli/exec.hpp"

#include <sched.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <dptab/core/error.hpp>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <optional>
#include <string_view>

#include "cli/console.hpp"
#include "isolation/report_use.h"

namespace dptab::cli {
namespace {

namespace fs = std::filesystem;
using detail::concat;

constexpr const char* usage = R"(Usage: dptab exec -- COMMAND [ARGUMENT...]

Runs a program that calls DeePMD-kit's C library, such as LAMMPS with pair_style deepmd,
so that dptab computes in its place:

  dptab exec -- lmp -in in.lammps
  mpirun -n 4 dptab exec -- lmp -in in.lammps

Environment:
  DPTAB_PRECISION  f64 (or double), mixed, or exact for no tables [f64]
  DPTAB_TOLERANCE  The force error that tables may cause, in eV/A [1e-6]
  DPTAB_SPACE      Where to compute, such as cuda or serial [the fastest]
  DPTAB_TYPE_MAP   The elements of a model that names none, such as O,H
  DPTAB_HEAD       Which model of a multi-task checkpoint
)";

/// A file that belongs to this program, where an installation has it or else a build folder.
std::optional<fs::path> find_own(const char* name, const char* folder_in_build) {
  const auto* started_as = reinterpret_cast<const char*>(getauxval(AT_EXECFN));
  const fs::path programs = fs::canonical(started_as).parent_path();
  for (const char* folder : {DPTAB_PRIVATE_FOLDER, folder_in_build}) {
    const fs::path file = (programs / folder / name).lexically_normal();
    if (fs::exists(file)) return file;
  }
  return std::nullopt;
}

/// A temporary folder, with the file in which the command's processes report that they used dptab.
class Scratch {
 public:
  Scratch() {
    for (const char* parent : std::initializer_list<const char*>{std::getenv("TMPDIR"), "/tmp"}) {
      if (parent == nullptr || parent[0] != '/' || !fits_a_list(parent)) continue;
      std::string folder = concat(parent, "/dptab-exec-XXXXXX");
      if (mkdtemp(folder.data()) == nullptr) continue;
      folder_ = folder;
      const std::ofstream empty(use_file());
      return;
    }
    throw Error(concat("cannot make a temporary folder; set TMPDIR: ", std::strerror(errno)));
  }
  ~Scratch() {
    std::error_code ignored;
    fs::remove_all(folder_, ignored);
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  fs::path use_file() const { return folder_ / "used"; }

  /// A long job may outlast its temporary files, and then nothing is known.
  bool is_unused() const {
    std::error_code lost;
    return fs::file_size(use_file(), lost) == 0;
  }

  /// `path`, or a link to it if LD_PRELOAD would split it.
  fs::path for_a_list(const fs::path& path) const {
    if (fits_a_list(path.native())) return path;
    fs::create_symlink(path, folder_ / path.filename());
    return folder_ / path.filename();
  }

 private:
  static bool fits_a_list(std::string_view path) { return path.find_first_of(" :$") == path.npos; }

  fs::path folder_;
};

void append_to(const char* variable, const fs::path& entry) {
  const char* old = std::getenv(variable);
  const bool is_first = old == nullptr || old[0] == '\0';
  setenv(variable, (is_first ? entry.string() : concat(old, ":", entry.string())).c_str(), 1);
}

void set_environment(const Scratch& scratch) {
  const auto library = find_own("libdeepmd_c.so", "../src/c_api/dptab");
  if (!library) throw Error("this dptab has no libdeepmd_c.so; build its target dptab_deepmd_c");
  append_to("LD_PRELOAD", scratch.for_a_list(*library));
  if (const auto plugin = find_own("dptabplugin.so", "../lammps")) {
    append_to("LAMMPS_PLUGIN_PATH", plugin->parent_path());
  }
  setenv("DPTAB_EXEC", "1", 1);
  // Under another `dptab exec`, this one speaks for both.
  dptab_report_use();
  setenv(DPTAB_USE_FILE_VARIABLE, scratch.use_file().c_str(), 1);
}

/// Under OMP_PROC_BIND or OMP_PLACES, loading the OpenMP runtime confines this program to one core,
/// and the command would inherit that. So the cores are noted before any library starts.
cpu_set_t given_cores;
void note_cores(int /*argc*/, char** /*argv*/, char** /*environment*/) {
  sched_getaffinity(0, sizeof given_cores, &given_cores);
}
/// Not const, or hipcc would copy it to the device, where the function does not exist.
[[maybe_unused]] __attribute__((section(".preinit_array"), used)) auto before_libraries =
    &note_cores;

/// Those that another process may send. Job control and faults act on each process by themselves.
sigset_t signals_to_pass_on() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGABRT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM,
                           SIGVTALRM, SIGURG, SIGXCPU, SIGPWR}) {
    sigaddset(&signals, signal);
  }
  for (int signal = SIGRTMIN; signal <= SIGRTMAX; ++signal) sigaddset(&signals, signal);
  return signals;
}

/// 0 once it has ended.
std::atomic<pid_t> child{0};

void pass_on(int signal, siginfo_t* info, void* /*context*/) {
  // A terminal sends its keys' signals to the command too, and twice would mean more than once.
  const bool from_keys = info->si_code == SI_KERNEL && (signal == SIGINT || signal == SIGQUIT);
  const pid_t command = child;
  if (command > 0 && !from_keys && info->si_pid != command) kill(command, signal);
}

/// Returns the command's exit code, or minus the signal that ended it.
int run(char** command) {
  const pid_t parent = getpid();
  const auto inherited = std::signal(SIGCHLD, SIG_DFL);
  // They wait until there is a command to get them.
  const sigset_t passed = signals_to_pass_on();
  sigset_t blocked_before;
  pthread_sigmask(SIG_BLOCK, &passed, &blocked_before);
  child = fork();
  if (child < 0) throw Error(concat("cannot start a process: ", std::strerror(errno)));
  if (child == 0) {
    // SIGKILL cannot be passed on, so the kernel is asked to.
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) _exit(EXIT_FAILURE);
    std::signal(SIGCHLD, inherited);
    pthread_sigmask(SIG_SETMASK, &blocked_before, nullptr);
    if (CPU_COUNT(&given_cores) > 0) sched_setaffinity(0, sizeof given_cores, &given_cores);
    execvp(command[0], command);
    const int cause = errno;
    report_error(concat("cannot run ", command[0], ": ", std::strerror(cause)));
    dptab_report_use();  // There is no more to say.
    _exit(cause == ENOENT ? 127 : 126);
  }

  struct sigaction action {};
  action.sa_sigaction = pass_on;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  for (int signal = 1; signal <= SIGRTMAX; ++signal) {
    if (sigismember(&passed, signal) == 1) sigaction(signal, &action, nullptr);
  }
  pthread_sigmask(SIG_UNBLOCK, &passed, nullptr);
  // The child is reaped only afterwards, so that a late signal cannot reach a stranger with its
  // number.
  siginfo_t end{};
  while (waitid(P_PID, child, &end, WEXITED | WNOWAIT) != 0) {
    if (errno != EINTR) throw Error(concat("cannot wait for the command: ", std::strerror(errno)));
  }
  waitpid(child.exchange(0), nullptr, 0);  // Its CPU time now counts as ours.
  return end.si_code == CLD_EXITED ? end.si_status : -end.si_status;
}

int run_preloaded(char** command) {
  const Scratch scratch;
  set_environment(scratch);
  const int end = run(command);
  if (end >= 0 && scratch.is_unused()) {
    warn(concat(command[0],
                " gave dptab no model on this machine. If it ran one, DeePMD-kit did the work, as "
                "it does for its Python package and for a LAMMPS built on its C++ library"));
  }
  return end;
}

}  // namespace

int exec_command(char** arguments) {
  const std::string_view first = arguments[0] != nullptr ? arguments[0] : "";
  if (first == "-h" || first == "--help") {
    std::cout << usage;
    return 0;
  }
  if (first == "--") {
    ++arguments;
  } else if (first.substr(0, 1) == "-") {
    throw Error(concat("exec has no option ", first, "; see dptab exec --help"));
  }
  if (arguments[0] == nullptr) throw Error("exec needs a command; see dptab exec --help");

  const int end = run_preloaded(arguments);
  if (end >= 0) return end;
  // A core file of ours would replace the command's.
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  std::signal(-end, SIG_DFL);
  std::raise(-end);
  return 128 - end;
}

}  // namespace dptab::cli
