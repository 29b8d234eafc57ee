#pragma once

#include <dptab/potential/model.hpp>

#include "potential/model/from_core.hpp"

namespace dptab::potential::detail {

/// (types): whether atoms of each type occur.
using TypeSet = std::vector<bool>;

/// The descriptors that one folder in descriptors/ evaluates.
enum class Family { none, se_a, se_r, se_e3, se_e3_tebd, attention };

/// What the rest of the evaluator knows of a descriptor.
struct KindTraits {
  const char* name = nullptr;
  Family family = Family::none;  ///< which nothing evaluates
  int components = 4;            ///< of a slot in the environment matrix
  bool slots_by_type = true;     ///< each type of neighbour has a block; otherwise all share one
  bool embeds_pairs = false;     ///< the networks take a product of two slots, not one slot's 1/r
  bool has_axis = false;         ///< each channel gives `axis_neuron` columns, not one
  bool has_type_vector = false;  ///< one embedding serves all types, in one of the next two ways
  bool gated = false;            ///< strip mode: a network of the type vectors scales each channel
  bool embeds_types = false;     ///< concat mode: the type vectors are inputs of the embedding
  bool can_tabulate = true;
  /// A few basis functions may stand for the channels in the moments and the columns too.
  bool reduces_columns = true;
  int sum_divisor = 1;  ///< divides the mean over the slots once more
};

/// What holds for all descriptors of a kind, whatever their mode and their attention layers. Throws
/// `Error` for a value that is no kind.
KindTraits traits_of(DescriptorKind kind);
KindTraits traits_of(const Descriptor& d);

}  // namespace dptab::potential::detail
