#pragma once

// The rules of dependent launch, for kernels with a prologue. Two launches never overlap here, so
// each is judged by what it would allow.

#include "checker/state.hpp"

namespace dptab::checker::detail {

/// For a thread that has not waited yet.
void check_prologue_access(const Thread& thread, const void* address, int bytes, Touch touch,
                           SourceLine site);
[[noreturn]] void report_prologue_atomic(const Thread& thread, const void* address,
                                         SourceLine site);

/// For a team whose threads have all returned.
void check_release(const Run& run, const ResidentTeam& team);

/// For a launch whose teams have all ended.
void check_wait(const Run& run);

}  // namespace dptab::checker::detail
