#pragma once

// The state of a launch, which the scheduler, the collectives and the memory checks share.

#include <cstdint>
#include <cstring>
#include <dptab/checker/engine.hpp>
#include <exception>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "checker/fiber.hpp"
#include "checker/shadow.hpp"

namespace dptab::checker::detail {

struct Run;
struct ResidentTeam;
struct Wave;

/// A thread's part in the barrier or wave-wide operation at which it waits.
struct Arrival {
  Collective kind = Collective::barrier;
  SourceLine site{};
  SourceLine statement{};
  std::uintptr_t call_path = 0;  ///< a hash, or 0 where the stack cannot tell
  int bytes = 0;
  int source_lane = 0;
  const void* value = nullptr;
  void* result = nullptr;
};

struct Thread {
  enum class State { ready, waiting, returned };

  Run* run = nullptr;
  ResidentTeam* team = nullptr;
  Wave* wave = nullptr;
  int rank = 0;
  State state = State::returned;
  bool in_kernel = false;
  Arrival arrival;
  Time acquired = 0;        ///< its last acquiring load
  SourceLine last_poll{};   ///< its last yield or atomic load
  bool has_waited = false;  ///< for the previous kernel
  SourceLine release{};     ///< where it first released the next kernel, if it has
  std::int64_t steps = 0;   ///< its global accesses, barriers and wave-wide operations
  const void* kernel_frame = nullptr;
  Fiber fiber;
};

struct Wave {
  enum class State { ready, at_barrier, returned };

  ResidentTeam* team = nullptr;
  Thread* const* lanes = nullptr;
  int index = 0;
  State state = State::returned;
  Time synchronised = 0;  ///< its last `wave_sync` or barrier
  Time acquired = 0;      ///< the last acquiring load that precedes that

  // In one turn, each ready lane runs until it has to pause.
  int next_position = 0;
  int lane_flip = 0;  ///< lane = position ^ lane_flip
  bool yielded = false;
  bool polled = false;
};

struct ResidentTeam {
  struct alignas(16) ScratchUnit {
    unsigned char bytes[16];
  };

  int index = 0;
  bool running = false;
  std::vector<Thread*> threads;
  std::vector<Wave> waves;
  Time synchronised = 0;  ///< its last barrier
  std::vector<ScratchUnit> scratch;
  Shadow scratch_shadow;
  int idleness = 0;  ///< how long it has polled since anything changed
  int slowness = 0;  ///< in the random order it gets one turn in 2^slowness
};

/// What a thread knows to be over at some moment, from barriers and `wave_sync` alone.
struct Viewpoint {
  Time time;
  Time wave_synchronised;
  Time team_synchronised;
  int team;
  int wave;
  int rank;
};

struct Stream {
  std::mutex mutex;
  std::string label;  ///< of the last launch
  GlobalShadow shadow;
};

struct Run {
  const Launch& launch;
  const Options& options;
  Stream& stream;
  int wave_size;
  std::vector<ResidentTeam> teams{};
  Fiber scheduler{};
  Time now = 1;
  bool progressed = false;  ///< whether anything happened that could end a spin
  bool has_waited = false;  ///< whether any thread has, for the previous kernel
  GlobalShadow global_shadow{};
  std::unordered_map<int, std::vector<Viewpoint>> releases{};  ///< by team
  std::exception_ptr failure{};
};

inline bool same_line(SourceLine a, SourceLine b) {
  return a.line == b.line && (a.file == b.file || std::strcmp(a.file, b.file) == 0);
}

/// Unwinds the threads of a launch that has failed.
struct Abandoned {};

/// The fiber that runs after the current lane of `wave`.
inline Fiber& next_fiber(Run& run, Wave& wave) {
  while (wave.next_position < run.wave_size) {
    Thread& lane = *wave.lanes[wave.next_position++ ^ wave.lane_flip];
    if (lane.state == Thread::State::ready) return lane.fiber;
  }
  return run.scheduler;
}

/// Lets the next lane or the scheduler run. It throws to unwind the thread if the launch has failed
/// by the time that it continues.
[[gnu::always_inline]] inline void pause(Thread& thread) {
  Run& run = *thread.run;
  // Destructors that run while a failed launch unwinds must neither wait nor throw.
  if (run.failure) return;
  thread.fiber.switch_to(next_fiber(run, *thread.wave));
  if (run.failure) throw Abandoned{};
}

/// Completes the operation at which the lanes of `wave` wait, none of them being ready.
void resolve(Run& run, Wave& wave);

}  // namespace dptab::checker::detail
