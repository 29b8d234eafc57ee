// Barriers and wave-wide operations: each thread notes its arrival and pauses, and the operation
// takes place once all are seen to have arrived at the same one.

#include <algorithm>
#include <cstring>
#include <dptab/core/error.hpp>

#include "checker/observer.hpp"
#include "checker/overlap.hpp"
#include "checker/report.hpp"
#include "checker/state.hpp"

namespace dptab::checker::detail {
namespace {

using dptab::detail::concat;

bool same_source(const Arrival& a, const Arrival& b) {
  return a.kind == b.kind && a.bytes == b.bytes && same_line(a.site, b.site) &&
         same_line(a.statement, b.statement);
}

bool wait_together(const Thread& a, const Thread& b) {
  return a.state == Thread::State::waiting && b.state == Thread::State::waiting &&
         same_source(a.arrival, b.arrival) && a.arrival.call_path == b.arrival.call_path;
}

/// Hashes the return addresses between the kernel's entry and `frame`.
__attribute__((no_sanitize_address)) std::uintptr_t call_path(const Thread& thread,
                                                              const void* frame,
                                                              const void* return_address) {
  struct Frame {
    const Frame* caller;
    std::uintptr_t return_address;
  };
  const auto* outermost = static_cast<const Frame*>(thread.kernel_frame);
  const auto* current = static_cast<const Frame*>(frame);
  if (current == nullptr || outermost == nullptr) return 0;
  auto hash = reinterpret_cast<std::uintptr_t>(return_address);
#if defined(__x86_64__) || defined(__aarch64__)
  for (; current != outermost; current = current->caller) {
    // An optimised function in between has broken the chain.
    if (current->caller <= current || current->caller > outermost) return 0;
    hash = hash * 0x100000001b3U ^ current->return_address;
  }
#endif
  return hash;
}

[[gnu::always_inline]] inline void wait_at(Thread& thread, Collective kind, const Place& place,
                                           const void* return_address) {
  Arrival& arrival = thread.arrival;
  arrival.kind = kind;
  arrival.site = place.site;
  arrival.statement = place.statement;
  arrival.call_path = place.frame != nullptr ? call_path(thread, place.frame, return_address) : 0;
  ++thread.steps;
  thread.state = Thread::State::waiting;
  pause(thread);
}

std::string describe_wait(const Arrival& arrival, const std::vector<const Thread*>& leaders) {
  std::string action = concat("waiting in ", name_of(arrival.kind));
  if (!same_line(arrival.site, arrival.statement)) {
    action += concat(" (", arrival.statement.file, ':', arrival.statement.line, ")");
  }
  const auto other_paths = std::count_if(leaders.begin(), leaders.end(), [&](const Thread* leader) {
    return same_source(leader->arrival, arrival);
  });
  return other_paths > 0 ? action + ", reached through other calls," : action;
}

[[noreturn]] void report_divergence(const Run& run, Thread* const* threads, int count) {
  std::vector<Party> parties;
  std::vector<Party> returned;
  std::vector<const Thread*> leaders;
  bool only_barriers = true;
  for (int i = 0; i < count; ++i) {
    const Thread& thread = *threads[i];
    if (thread.state == Thread::State::returned) {
      join(returned, party_of(thread, "returned", {}));
      continue;
    }
    only_barriers = only_barriers && thread.arrival.kind == Collective::barrier;
    const auto leader = std::find_if(leaders.begin(), leaders.end(), [&](const Thread* other) {
      return wait_together(*other, thread);
    });
    if (leader != leaders.end()) {
      parties[leader - leaders.begin()].threads.push_back(thread.rank);
    } else {
      parties.push_back(
          party_of(thread, describe_wait(thread.arrival, leaders), thread.arrival.site));
      leaders.push_back(&thread);
    }
  }
  parties.insert(parties.end(), returned.begin(), returned.end());
  report(run, only_barriers ? Fault::divergent_barrier : Fault::divergent_wave_operation,
         std::move(parties));
}

Time last_acquired(Thread* const* threads, int count) {
  Time last = 0;
  for (int i = 0; i < count; ++i) last = std::max(last, threads[i]->acquired);
  return last;
}

void release(const Run& run, Wave& wave) {
  for (int lane = 0; lane < run.wave_size; ++lane) wave.lanes[lane]->state = Thread::State::ready;
  wave.state = Wave::State::ready;
}

/// Opens the team's barrier, or ends the team, once none of its waves can run.
void resolve(Run& run, ResidentTeam& team) {
  const auto count = [&](Wave::State state) {
    return std::count_if(team.waves.begin(), team.waves.end(),
                         [&](const Wave& wave) { return wave.state == state; });
  };
  if (count(Wave::State::ready) > 0) return;
  if (count(Wave::State::at_barrier) == 0) {
    check_release(run, team);
    team.running = false;
    return;
  }
  const int size = run.launch.team_size;
  for (const Thread* thread : team.threads) {
    if (!wait_together(*thread, *team.threads[0]))
      report_divergence(run, team.threads.data(), size);
  }
  team.synchronised = ++run.now;
  const Time acquired = last_acquired(team.threads.data(), size);
  for (Wave& wave : team.waves) {
    wave.synchronised = team.synchronised;
    wave.acquired = acquired;
    release(run, wave);
  }
}

void copy_value(void* to, const void* from, int bytes) {
  // A size known to the compiler saves a call for each lane.
  if (bytes == 4) {
    std::memcpy(to, from, 4);
  } else if (bytes == 8) {
    std::memcpy(to, from, 8);
  } else {
    std::memcpy(to, from, bytes);
  }
}

void exchange_values(const Run& run, const Wave& wave) {
  for (int lane = 0; lane < run.wave_size; ++lane) {
    const Arrival& arrival = wave.lanes[lane]->arrival;
    copy_value(arrival.result, wave.lanes[arrival.source_lane]->arrival.value, arrival.bytes);
  }
}

void count_votes(const Run& run, const Wave& wave) {
  std::uint64_t votes = 0;
  for (int lane = 0; lane < run.wave_size; ++lane) {
    const bool vote = *static_cast<const bool*>(wave.lanes[lane]->arrival.value);
    votes |= static_cast<std::uint64_t>(vote) << lane;
  }
  for (int lane = 0; lane < run.wave_size; ++lane) {
    *static_cast<std::uint64_t*>(wave.lanes[lane]->arrival.result) = votes;
  }
}

}  // namespace

void resolve(Run& run, Wave& wave) {
  Thread* const* const end = wave.lanes + run.wave_size;
  const auto* const first = std::find_if(wave.lanes, end, [](const Thread* lane) {
    return lane->state == Thread::State::waiting && lane->arrival.kind != Collective::barrier;
  });
  if (first == end) {
    // A barrier that only some lanes reach is reported once the whole team has come to rest.
    const bool waits = std::any_of(
        wave.lanes, end, [](const Thread* lane) { return lane->state == Thread::State::waiting; });
    wave.state = waits ? Wave::State::at_barrier : Wave::State::returned;
    resolve(run, *wave.team);
    return;
  }

  const Thread& leader = **first;
  if (!std::all_of(wave.lanes, end,
                   [&](const Thread* lane) { return wait_together(*lane, leader); })) {
    report_divergence(run, wave.lanes, run.wave_size);
  }
  if (leader.arrival.kind == Collective::wave_sync) {
    wave.synchronised = ++run.now;
    wave.acquired = std::max(wave.acquired, last_acquired(wave.lanes, run.wave_size));
  } else if (leader.arrival.kind == Collective::ballot) {
    count_votes(run, wave);
  } else {
    exchange_values(run, wave);
  }
  release(run, wave);
}

void enter_kernel(Thread& thread, const void* frame) { thread.kernel_frame = frame; }

void synchronise(Thread& thread, Collective kind, const Place& place) {
  if (observer != nullptr && !observer->keeps(place.statement)) return;
  thread.arrival.bytes = 0;
  wait_at(thread, kind, place, __builtin_return_address(0));
}

void shuffle(Thread& thread, Collective kind, int argument, const void* value, void* result,
             int bytes, const Place& place) {
  const int wave_size = thread.run->wave_size;
  if (argument < 0 || argument >= wave_size) {
    report(*thread.run, Fault::lane_out_of_range,
           {party_of(thread, concat(name_of(kind), " with the argument ", argument), place.site)});
  }
  const int lane = thread.rank & (wave_size - 1);
  Arrival& arrival = thread.arrival;
  if (kind == Collective::shuffle_xor) {
    arrival.source_lane = lane ^ argument;
  } else if (kind == Collective::shuffle_up) {
    arrival.source_lane = lane >= argument ? lane - argument : lane;
  } else {
    arrival.source_lane = argument;
  }
  arrival.bytes = bytes;
  arrival.value = value;
  arrival.result = result;
  wait_at(thread, kind, place, __builtin_return_address(0));
}

std::uint64_t ballot(Thread& thread, bool vote, const Place& place) {
  std::uint64_t votes = 0;
  thread.arrival.bytes = 0;
  thread.arrival.value = &vote;
  thread.arrival.result = &votes;
  wait_at(thread, Collective::ballot, place, __builtin_return_address(0));
  return votes;
}

}  // namespace dptab::checker::detail
