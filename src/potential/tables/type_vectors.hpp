#pragma once

#include "potential/model/traits.hpp"

namespace dptab::potential::detail {

/// (types + 1, width): the type embedding's result for each type, then the zeros of padding that
/// has no type.
std::vector<double> type_vectors(const Descriptor& d, int types);

/// What a descriptor with type vectors makes of two types: a centre's and a neighbour's or, if it
/// embeds pairs, those of two neighbours. The type `types` is that of padding without one.
class TypePairs {
 public:
  TypePairs(const Descriptor& d, int types);

  /// The input of the strip network, or of the embedding after its first.
  std::vector<double> inputs(int first, int second) const;
  /// (channels): the strip network's result.
  std::vector<double> strip(int first, int second) const;

 private:
  const Descriptor& d_;
  int types_;
  std::vector<double> vectors_;
};

/// (count, count, stride): `TypePairs::strip` for the types below `count`, each followed by zeros.
/// If `in_use` is given, pairs that cannot occur are left at zero.
std::vector<double> strip_values(const Descriptor& d, int types, int count, int stride,
                                 const TypeSet& in_use = {});

}  // namespace dptab::potential::detail
