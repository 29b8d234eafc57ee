#pragma once

#include <dptab/checker/finding.hpp>
#include <string>
#include <vector>

#include "checker/state.hpp"

namespace dptab::checker::detail {

const char* name_of(Collective kind);
const char* name_of(Touch touch);

Party party_of(const Thread& thread, std::string action, SourceLine site);
Party party_of(const Visit& visit, const std::string& target);

/// Adds a party of one thread, joining it to an equal party if there is one.
void join(std::vector<Party>& parties, Party party);

/// Throws the `Finding`.
[[noreturn]] void report(const Run& run, Fault fault, std::vector<Party> parties);

}  // namespace dptab::checker::detail
