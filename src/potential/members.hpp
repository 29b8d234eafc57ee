#pragma once

// Several models on one system.

#include <dptab/potential/potential.hpp>
#include <dptab/potential/types.hpp>

#include "potential/model/from_core.hpp"

namespace dptab::potential::detail {

/// What the members need together.
struct Demands {
  double cutoff = 0;
  int fparams = 0;
  int aparams = 0;
};

/// Throws `Error`, starting with `name`, if there are no members or their parameters differ.
Demands demands_of(const char* name, const std::vector<Potential>& members);

/// `given` after a check, or without it the maps from the first member's types.
MemberTypes types_of(const char* name, const std::vector<Potential>& members,
                     const MemberTypes& given);

/// Whether a step takes every atom through the fitting input in the model's own channels.
bool gives_descriptors(const Potential& potential);

void check_member(const char* name, int member, std::size_t members);

/// For a caller that asks a tensor model for forces or virials.
[[noreturn]] void refuse_derivatives(const char* name, const Model& model);

}  // namespace dptab::potential::detail
