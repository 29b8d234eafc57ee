#pragma once

#include <dptab/checker/finding.hpp>
#include <string>
#include <vector>

#include "checker/state.hpp"

namespace dptab::checker::detail {

const char* name_of(Collective kind);

Party party_of(const Thread& thread, std::string action, SourceLine site);

/// Adds a party of one thread, joining it to an equal party if there is one.
void join(std::vector<Party>& parties, Party party);

/// Throws the `Finding`.
[[noreturn]] void report(const Run& run, Fault fault, std::vector<Party> parties);

}  // namespace dptab::checker::detail
