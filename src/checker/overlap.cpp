#include "checker/overlap.hpp"

#include <algorithm>
#include <dptab/core/error.hpp>

#include "checker/report.hpp"

namespace dptab::checker::detail {
namespace {

using dptab::detail::concat;

bool has_released(const Thread* thread) { return thread->release.file != nullptr; }

[[noreturn]] void report_release(const Run& run, const ResidentTeam& team) {
  std::vector<Party> parties;
  for (const Thread* thread : team.threads) {
    const char* action = has_released(thread) ? "release_next_kernel" : "no release";
    join(parties, party_of(*thread, action, thread->release));
  }
  report(run, Fault::early_release, std::move(parties));
}

}  // namespace

std::shared_ptr<Stream> make_stream() { return std::make_shared<Stream>(); }

void drain(Stream& stream) {
  const std::lock_guard<std::mutex> lock(stream.mutex);
  stream.shadow.clear();
}

void wait_for_previous_kernel(Thread& thread) { thread.has_waited = thread.run->has_waited = true; }

void release_next_kernel(Thread& thread, SourceLine site) {
  // Without a prologue, the launch has already done so.
  if (!thread.run->launch.kernel->has_prologue || has_released(&thread)) return;
  if (!thread.has_waited) {
    report(*thread.run, Fault::early_release,
           {party_of(thread, "release_next_kernel, before its own wait,", site)});
  }
  thread.release = site;
}

void check_prologue_access(const Thread& thread, const void* address, int bytes, Touch touch,
                           SourceLine site) {
  const Run& run = *thread.run;
  const auto own = [&] {
    return party_of(thread, concat(name_of(touch), " of address ", address), site);
  };
  if (touch != Touch::settled_read) report(run, Fault::access_before_wait, {own()});
  run.stream.shadow.for_each_cell(
      reinterpret_cast<std::uintptr_t>(address), bytes, [&](const Cell& cell) {
        if (!cell.write.happened()) return;
        const std::string target = concat("address ", address, " by ", run.stream.label);
        report(run, Fault::access_before_wait, {party_of(cell.write, target), own()});
      });
}

void report_prologue_atomic(const Thread& thread, const void* address, SourceLine site) {
  report(*thread.run, Fault::access_before_wait,
         {party_of(thread, concat("atomic access to address ", address), site)});
}

// One thread's signal counts for its whole team. It comes too early if it has a place of its own,
// or if its thread does less than one that gives none.
void check_release(const Run& run, const ResidentTeam& team) {
  const auto first = std::find_if(team.threads.begin(), team.threads.end(), has_released);
  if (first == team.threads.end()) return;
  std::int64_t least_of_releasing = (*first)->steps;
  std::int64_t most_of_others = 0;
  for (const Thread* thread : team.threads) {
    if (!has_released(thread)) {
      most_of_others = std::max(most_of_others, thread->steps);
      continue;
    }
    if (!same_line(thread->release, (*first)->release)) report_release(run, team);
    least_of_releasing = std::min(least_of_releasing, thread->steps);
  }
  if (least_of_releasing < most_of_others) report_release(run, team);
}

// The next kernel waits for this one only, and would overtake the one before.
void check_wait(const Run& run) {
  if (run.has_waited || !run.launch.kernel->has_prologue) return;
  std::vector<Party> parties;
  for (const Thread* thread : run.teams.front().threads)
    join(parties, party_of(*thread, "returned without waiting, as all teams did", {}));
  report(run, Fault::missing_wait, std::move(parties));
}

}  // namespace dptab::checker::detail
