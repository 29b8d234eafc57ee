#pragma once

// Finds the team kernels that escape the checker.

#include <map>
#include <set>
#include <string>
#include <vector>

namespace dptab::checker::test {

struct KernelShape {
  std::string name;
  int wave_size = 0;
  int team_size = 0;
};

/// `held` has each kernel's largest team, and `ran` the team of each launch that passed. A kernel
/// must have run, and with several waves if it allows them: one wave cannot show a missing barrier.
std::vector<std::string> kernels_not_run(const std::vector<KernelShape>& held,
                                         const std::vector<KernelShape>& ran);

/// The text of each file, by its path from the project's root.
using Sources = std::map<std::string, std::string>;

/// Finds kernels that are never instantiated for the checker, which `kernels_not_run` cannot see.
std::vector<std::string> sources_that_escape(const Sources& sources,
                                             const std::set<std::string>& kernel_sources,
                                             const std::vector<KernelShape>& ran);

}  // namespace dptab::checker::test
