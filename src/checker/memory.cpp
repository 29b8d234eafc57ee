// Checks of scratch and global accesses. Two accesses race when no synchronisation lies between
// them, so the verdict does not depend on which of them happened to run first.

#include <algorithm>
#include <dptab/core/error.hpp>

#include "checker/overlap.hpp"
#include "checker/report.hpp"
#include "checker/state.hpp"

namespace dptab::checker::detail {
namespace {

using dptab::detail::concat;

Viewpoint viewpoint_of(const Thread& thread) {
  return {thread.run->now,    thread.wave->synchronised, thread.team->synchronised,
          thread.team->index, thread.wave->index,        thread.rank};
}

Visit visit_from(const Viewpoint& view, Touch touch, SourceLine site) {
  return {view.time,
          site.file,
          site.line,
          view.team,
          static_cast<std::int16_t>(view.rank),
          static_cast<std::int16_t>(view.wave),
          touch};
}

/// Whether program order, a barrier or a `wave_sync` puts `visit` before `view`.
bool precedes(const Visit& visit, const Viewpoint& view) {
  if (!visit.happened()) return true;
  if (visit.team != view.team) return false;
  if (visit.rank == view.rank) return visit.time <= view.time;
  return visit.time < (visit.wave == view.wave ? view.wave_synchronised : view.team_synchronised);
}

/// Whether a release followed `visit`, and an acquire that precedes `thread` followed the release.
/// The two need not be of one word, since order also passes along chains of them.
bool handed_over(const Visit& visit, const Thread& thread) {
  const auto releases = thread.run->releases.find(visit.team);
  if (releases == thread.run->releases.end()) return false;
  const Time acquired = std::max(thread.acquired, thread.wave->acquired);
  return std::any_of(releases->second.begin(), releases->second.end(), [&](const Viewpoint& view) {
    return view.time < acquired && precedes(visit, view);
  });
}

/// The more synchronisation it takes to order two visits, the greater.
int distance(const Visit& a, const Visit& b) {
  if (a.team != b.team) return 3;
  if (a.wave != b.wave) return 2;
  return a.rank != b.rank ? 1 : 0;
}

inline void note_read(Cell& cell, const Visit& read, const Viewpoint& view) {
  // A constant read conflicts with every write, so it is the only witness needed.
  if (cell.read.touch == Touch::constant_read) return;
  // A read that precedes this one can go: whatever races with it also races with this one.
  if (precedes(cell.other_read, view)) cell.other_read.time = 0;
  if (read.touch == Touch::constant_read || precedes(cell.read, view)) {
    cell.read = read;
  } else if (!cell.other_read.happened() ||
             distance(cell.read, read) > distance(cell.read, cell.other_read)) {
    cell.other_read = read;
  }
}

/// Records `visit`, or returns an earlier visit for which `conflicts` holds.
template <class Conflicts>
const Visit* record(Cell& cell, const Visit& visit, const Viewpoint& view,
                    const Conflicts& conflicts) {
  if (conflicts(cell.write)) return &cell.write;
  if (visit.touch != Touch::write) {
    note_read(cell, visit, view);
    return nullptr;
  }
  if (conflicts(cell.read)) return &cell.read;
  if (conflicts(cell.other_read)) return &cell.other_read;
  cell.write = visit;
  cell.read.time = 0;
  cell.other_read.time = 0;
  return nullptr;
}

[[noreturn]] void report_scratch(const Run& run, Fault fault, const ScratchElement& element,
                                 const Visit& visit, const Visit* earlier = nullptr) {
  std::string target = concat("element ", element.index, " of ", element.slot_count,
                              " in the slot from byte ", element.slot_offset);
  if (fault == Fault::scratch_out_of_bounds) {
    target += concat(" of ", run.launch.scratch_bytes, " allocated");
  }
  if (earlier == nullptr) report(run, fault, {party_of(visit, target)});
  report(run, fault, {party_of(*earlier, target), party_of(visit, target)});
}

[[noreturn]] void report_misaligned(const Thread& thread, const void* address, int bytes,
                                    SourceLine site) {
  report(*thread.run, Fault::misaligned_access,
         {party_of(thread, concat("access to ", bytes, " bytes from ", address), site)});
}

void check_alignment(const Thread& thread, const void* address, int bytes, SourceLine site) {
  if ((reinterpret_cast<std::uintptr_t>(address) & (bytes - 1)) != 0) {
    report_misaligned(thread, address, bytes, site);
  }
}

}  // namespace

void* touch_scratch(Thread& thread, const ScratchElement& element, Touch touch, SourceLine site) {
  const Run& run = *thread.run;
  const Viewpoint view = viewpoint_of(thread);
  const Visit visit = visit_from(view, touch, site);
  const std::int64_t offset = element.slot_offset + std::int64_t{element.index} * element.bytes;
  if (element.index < 0 || element.index >= element.slot_count || offset < 0 ||
      offset + element.bytes > run.launch.scratch_bytes) {
    report_scratch(run, Fault::scratch_out_of_bounds, element, visit);
  }
  if ((offset & (element.alignment - 1)) != 0) {
    report_scratch(run, Fault::misaligned_access, element, visit);
  }

  const auto conflicts = [&](const Visit& earlier) { return !precedes(earlier, view); };
  ResidentTeam& team = *thread.team;
  team.scratch_shadow.for_each_cell(static_cast<int>(offset), element.bytes, [&](Cell& cell) {
    if (touch != Touch::write && !cell.write.happened()) {
      report_scratch(run, Fault::unwritten_scratch, element, visit);
    }
    if (const Visit* earlier = record(cell, visit, view, conflicts)) {
      report_scratch(run, Fault::scratch_race, element, visit, earlier);
    }
  });
  return reinterpret_cast<unsigned char*>(team.scratch.data()) + offset;
}

void touch_global(Thread& thread, const void* address, int bytes, Touch touch, SourceLine site) {
  check_alignment(thread, address, bytes, site);
  ++thread.steps;
  if (!thread.has_waited) check_prologue_access(thread, address, bytes, touch, site);
  // Within its own launch, a settled read is a constant one.
  if (touch == Touch::settled_read) touch = Touch::constant_read;
  Run& run = *thread.run;
  const Viewpoint view = viewpoint_of(thread);
  const Visit visit = visit_from(view, touch, site);
  const auto conflicts = [&](const Visit& earlier) {
    if (!earlier.happened()) return false;
    if (touch == Touch::constant_read || earlier.touch == Touch::constant_read) return true;
    return !precedes(earlier, view) && !handed_over(earlier, thread);
  };
  run.global_shadow.for_each_cell(
      reinterpret_cast<std::uintptr_t>(address), bytes, [&](Cell& cell) {
        if (const Visit* earlier = record(cell, visit, view, conflicts)) {
          const std::string target = concat("address ", address);
          report(run, Fault::global_race, {party_of(*earlier, target), party_of(visit, target)});
        }
      });
}

void begin_atomic(Thread& thread, const void* address, int bytes, SourceLine site) {
  check_alignment(thread, address, bytes, site);
  ++thread.steps;
  if (!thread.has_waited) report_prologue_atomic(thread, address, site);
  thread.last_poll = site;
  pause(thread);
}

void end_atomic(Thread& thread, Atomic kind) {
  Run& run = *thread.run;
  if (kind == Atomic::acquire_load) thread.acquired = ++run.now;
  if (kind == Atomic::release_store) {
    run.releases[thread.team->index].push_back(viewpoint_of(thread));
    ++run.now;
  }
  if (kind == Atomic::relaxed_load || kind == Atomic::acquire_load) {
    thread.wave->polled = true;
  } else {
    run.progressed = true;
  }
  pause(thread);
}

}  // namespace dptab::checker::detail
