#pragma once

// The argument rules of each descriptor pass, shared by the kernels and the reference.

#include <dptab/core/argument_check.hpp>
#include <dptab/core/error.hpp>
#include <dptab/descriptor/se_a_arguments.hpp>
#include <dptab/table/table_data.hpp>
#include <type_traits>

namespace dptab::detail {

/// Collects the checks of one call. Arrays of const values are inputs, all others outputs.
class DescriptorCheck {
 public:
  template <class AnyTable>
  DescriptorCheck(const char* operation, const AnyTable& table, Zones zones)
      : arguments_(operation), width_(table.width()) {
    if (table.zones() != zones) {
      fail(operation, "table must have ", name(zones), " zones, got ", name(table.zones()));
    }
  }

  template <class Inputs>
  DescriptorCheck& se_a_inputs(const Inputs& inputs) {
    lookups("em_x", inputs.em_x);
    basis_ = inputs.em.extent(2);
    if (basis_ != 4 && basis_ != 9 && basis_ != 16 && basis_ != 25) {
      fail(arguments_.operation(), "em must have a last extent of 4, 9, 16 or 25, got ", basis_);
    }
    add("em", inputs.em, {extents_[0], extents_[1], basis_});
    has_two_embed_ = inputs.two_embed.given();
    if (has_two_embed_) per_lookup_and_channel("two_embed", inputs.two_embed);
    return *this;
  }

  template <class T, class MemorySpace>
  DescriptorCheck& se_a_derivatives(const SeADerivatives<T, MemorySpace>& arrays) {
    constexpr bool direction = std::is_const_v<T>;
    const char* two_name = direction ? "dz_dy_dtwo" : "dy_dtwo";
    per_lookup(direction ? "dz_dy_dem_x" : "dy_dem_x", arrays.em_x);
    add(direction ? "dz_dy_dem" : "dy_dem", arrays.em, {extents_[0], extents_[1], basis_});
    if (has_two_embed_) {
      per_lookup_and_channel(two_name, arrays.two_embed);
    } else if (arrays.two_embed.given()) {
      fail(arguments_.operation(), two_name, " is given without two_embed");
    }
    return *this;
  }

  /// The inputs of the table, whose extents all other arrays follow.
  template <class T, int Rank, class MemorySpace>
  DescriptorCheck& lookups(const char* name, const ArrayRef<T, Rank, MemorySpace>& array) {
    for (int axis = 0; axis < Rank; ++axis) extents_[axis] = array.extent(axis);
    // Kernels count within an atom in 32 bits.
    constexpr Index limit = Index{1} << 30;
    if (extents_[1] > limit || extents_[2] > limit || extents_[1] * extents_[2] > limit) {
      fail(arguments_.operation(), name, " may have at most ", limit, " values per atom");
    }
    return per_lookup(name, array);
  }

  template <class T, int Rank, class MemorySpace>
  DescriptorCheck& per_lookup(const char* name, const ArrayRef<T, Rank, MemorySpace>& array) {
    if constexpr (Rank == 2) {
      return add(name, array, {extents_[0], extents_[1]});
    } else {
      return add(name, array, {extents_[0], extents_[1], extents_[2]});
    }
  }

  template <class T, int Rank, class MemorySpace>
  DescriptorCheck& per_lookup_and_channel(const char* name,
                                          const ArrayRef<T, Rank, MemorySpace>& array) {
    if constexpr (Rank == 3) {
      return add(name, array, {extents_[0], extents_[1], width_});
    } else {
      return add(name, array, {extents_[0], extents_[1], extents_[2], width_});
    }
  }

  /// (nloc, width) for se_t, (nloc, basis, width) for se_a.
  template <class T, int Rank, class MemorySpace>
  DescriptorCheck& per_atom(const char* name, const ArrayRef<T, Rank, MemorySpace>& array) {
    if constexpr (Rank == 2) {
      return add(name, array, {extents_[0], width_});
    } else {
      return add(name, array, {extents_[0], basis_, width_});
    }
  }

 private:
  static const char* name(Zones zones) { return zones == Zones::radial ? "radial" : "angular"; }

  template <class T, int Rank, class MemorySpace>
  DescriptorCheck& add(const char* name, const ArrayRef<T, Rank, MemorySpace>& array,
                       std::initializer_list<Index> extents) {
    if constexpr (std::is_const_v<T>) {
      arguments_.input(name, array, extents);
    } else {
      arguments_.output(name, array, extents);
    }
    return *this;
  }

  ArgumentCheck arguments_;
  Index width_;
  std::array<Index, 3> extents_{1, 1, 1};
  Index basis_ = 0;
  bool has_two_embed_ = false;
};

}  // namespace dptab::detail
