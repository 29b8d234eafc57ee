#include "checker/report.hpp"

#include <dptab/core/error.hpp>
#include <utility>

namespace dptab::checker::detail {
namespace {

using dptab::detail::concat;

const char* name_of(Fault fault) {
  switch (fault) {
    case Fault::divergent_barrier:
      return "divergent barrier";
    case Fault::divergent_wave_operation:
      return "divergent wave-wide operation";
    case Fault::lane_out_of_range:
      return "shuffle out of range";
    case Fault::scratch_race:
      return "race on scratch";
    case Fault::unwritten_scratch:
      return "scratch read before it is written";
    case Fault::scratch_out_of_bounds:
      return "scratch access outside its allocation";
    case Fault::global_race:
      return "race on global memory";
    case Fault::misaligned_access:
      return "misaligned access";
    case Fault::endless_spin:
      return "endless spin";
    case Fault::access_before_wait:
      return "access before the wait for the previous kernel";
    case Fault::missing_wait:
      return "no wait for the previous kernel";
    case Fault::early_release:
      return "early release of the next kernel";
  }
  return "fault";
}

std::string describe(const Options& options) {
  if (options.order == Order::random) return concat("random order with seed ", options.seed);
  return options.order == Order::forward ? "forward order" : "reverse order";
}

/// "thread 3" or "threads 0-31, 64".
std::string describe(const std::vector<int>& ranks) {
  std::string text = ranks.size() == 1 ? "thread " : "threads ";
  for (std::size_t first = 0; first < ranks.size();) {
    std::size_t last = first;
    while (last + 1 < ranks.size() && ranks[last + 1] == ranks[last] + 1) ++last;
    text += concat(first == 0 ? "" : ", ", ranks[first]);
    if (last > first) text += concat('-', ranks[last]);
    first = last + 1;
  }
  return text;
}

}  // namespace

const char* name_of(Collective kind) {
  switch (kind) {
    case Collective::barrier:
      return "barrier";
    case Collective::wave_sync:
      return "wave_sync";
    case Collective::shuffle:
      return "shuffle";
    case Collective::shuffle_xor:
      return "shuffle_xor";
    case Collective::shuffle_up:
      return "shuffle_up";
    case Collective::ballot:
      return "ballot";
  }
  return "operation";
}

Party party_of(const Thread& thread, std::string action, SourceLine site) {
  return {thread.team->index,
          {thread.rank},
          std::move(action),
          site.file != nullptr ? site.file : "",
          site.line};
}

const char* name_of(Touch touch) {
  if (touch == Touch::constant_read) return "constant read";
  if (touch == Touch::settled_read) return "settled read";
  return touch == Touch::write ? "write" : "read";
}

Party party_of(const Visit& visit, const std::string& target) {
  return {visit.team,
          {visit.rank},
          concat(name_of(visit.touch), " of ", target),
          visit.file,
          visit.line};
}

void join(std::vector<Party>& parties, Party party) {
  for (Party& known : parties) {
    if (known.team == party.team && known.action == party.action && known.file == party.file &&
        known.line == party.line) {
      known.threads.push_back(party.threads.front());
      return;
    }
  }
  parties.push_back(std::move(party));
}

void report(const Run& run, Fault fault, std::vector<Party> parties) {
  std::string message =
      concat(run.launch.label, ": ", name_of(fault), " (teams of ", run.launch.team_size,
             ", waves of ", run.wave_size, ", ", describe(run.options), ")");
  for (const Party& party : parties) {
    message += concat("\n  team ", party.team, ", ", describe(party.threads), ": ", party.action);
    if (!party.file.empty()) message += concat(" at ", party.file, ':', party.line);
  }
  throw Finding(message, fault, run.launch.label, std::move(parties));
}

}  // namespace dptab::checker::detail
