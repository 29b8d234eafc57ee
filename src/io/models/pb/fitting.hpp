#pragma once

// The fitting nets, and the descriptors and parameters that they take.

#include "io/models/pb/descriptors.hpp"

namespace dptab::io::detail::pb {

/// scale * (net(x) - vacuum), where the vacuum is the same net on a descriptor of zeros.
struct AtomFit {
  AppliedNetwork net;
  std::optional<AppliedNetwork> vacuum{};
  double scale = 1;
};

/// Fills in the descriptors and the fitting, with biases of zero, from the nets of the atoms that
/// stand for their types. The fitting excludes the types that have none. Returns how each
/// descriptor was traced.
std::vector<TracedByType> read_fitting(Graph& graph, const std::map<int, AtomFit>& fits,
                                       potential::Model& model);

}  // namespace dptab::io::detail::pb
