#pragma once

// Which tables a descriptor needs for the types in use, and what each of them holds.

#include "potential/model/traits.hpp"

namespace dptab::potential::detail {

/// With more types in use, the tables of all pairs would span all channels.
inline constexpr int max_types_for_folded_gates = 6;

/// What the tables of a model are to serve.
struct TableScope {
  TypeSet in_use;
  double distance = 0;  ///< of the closest pair
  /// In smooth strip mode, each pair of types gets a table of the embedding times its gate.
  bool folds_gates = false;
};

/// Slots that look a table up.
struct TableUse {
  enum Slots { neighbours, excluded, padding };
  Slots slots;
  int centre;           ///< its type
  int block;            ///< of the slots
  int other_block = 0;  ///< of their partners, if the descriptor embeds pairs
};

/// One table's function of one variable.
struct TableContent {
  enum Form {
    embedding,    ///< as it is
    with_types,   ///< concat mode: the embedding with the type vectors as further inputs
    times_strip,  ///< the embedding times 1 + strip
    times_gate,   ///< the embedding times 1 + gate * strip, with the gate as a function of R[0]
    zeros,        ///< for padding whose row of the environment matrix is zero
  };
  Form form = embedding;
  int network = 0;
  TypePair types{};  ///< as `TypePairs` takes them
  std::vector<TableUse> uses{};
};

struct TableContents {
  TableContents(const Descriptor& d, const TableScope& scope);

  std::vector<TableContent> tables;
  /// (2, types, types): the table for a centre and a neighbour, and then that for a centre and the
  /// padding of a block or, with one block, of the type of the frame's first atom. If the
  /// descriptor embeds pairs, the first half is for two neighbours. Pairs that do not occur have
  /// table 0.
  std::vector<int> table_of;
};

/// Whether `TableScope::folds_gates` applies to `d`.
bool can_fold_gate(const Descriptor& d);
/// Whether a kernel has to multiply the tables by 1 + gate * strip.
bool leaves_strip_to_kernels(const Descriptor& d, const TableScope& scope);
/// Whether the energy depends on the type of each frame's first atom.
bool pads_by_first_atom(const Descriptor& d);

}  // namespace dptab::potential::detail
