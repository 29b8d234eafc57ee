#pragma once

// Kinds of model that dptab does not evaluate. The reader would refuse each at one of its nodes;
// these checks come first, to refuse it by the name that its user knows.

#include <vector>

#include "io/models/pb/wire.hpp"

namespace dptab::io::detail::pb {

/// By what the file says about itself.
void refuse_other_models(const GraphDef& file);
/// By the nodes that the results depend on.
void refuse_other_descriptors(const std::vector<const NodeDef*>& forward);

}  // namespace dptab::io::detail::pb
