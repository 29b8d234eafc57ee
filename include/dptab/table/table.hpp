#pragma once

#include <dptab/core/space_traits.hpp>
#include <dptab/table/grid.hpp>
#include <dptab/table/table_data.hpp>
#include <type_traits>
#include <vector>

namespace dptab {
namespace detail {

/// What a kernel needs of a table. Coefficient k of channel m in row r is at
/// `(r * 6 + k) * stride + m`; channels from `width` to `stride` are zero.
template <class Real>
struct PackedTable {
  const Real* coefficients = nullptr;
  int width = 0;
  int stride = 0;
  Grid grid;
  int zero_row = 0;  ///< the row of the input 0, around which angular inputs crowd

  KOKKOS_FORCEINLINE_FUNCTION const Real* row(int index) const {
    return coefficients +
           static_cast<Index>(index) * (TableData::coefficients_per_channel * stride);
  }
};

/// Fills in all of `packed` but the pointer, and returns the values that it should point to.
template <class Real>
std::vector<Real> pack_table(const TableData& data, PackedTable<Real>& packed);

}  // namespace detail

/// A table repacked for the kernels, in `MemorySpace`. Copies share the memory.
template <class Real, class MemorySpace = Kokkos::DefaultExecutionSpace::memory_space>
class Table {
  static_assert(std::is_same_v<Real, float> || std::is_same_v<Real, double>,
                "dptab::Table holds float or double");

 public:
  /// Blocks until the table has arrived, so any instance may use it afterwards.
  template <class Space>
  Table(const Space& space, const TableData& data) : zones_(data.zones()) {
    const std::vector<Real> values = detail::pack_table(data, packed_);
    const auto& instance = detail::kokkos_instance(space);
    storage_ = Storage(Kokkos::view_alloc(Kokkos::WithoutInitializing, std::string("dptab::table")),
                       values.size());
    using Source = Kokkos::View<const Real*, Kokkos::HostSpace, Kokkos::MemoryUnmanaged>;
    Kokkos::deep_copy(instance, storage_, Source(values.data(), values.size()));
    instance.fence();
    packed_.coefficients = storage_.data();
  }

  Zones zones() const { return zones_; }
  Index width() const { return packed_.width; }
  std::size_t bytes() const { return storage_.size() * sizeof(Real); }

  /// Internal: for the kernels.
  const detail::PackedTable<Real>& packed() const { return packed_; }

 private:
  using Storage = Kokkos::View<Real*, MemorySpace>;
  Zones zones_;
  detail::PackedTable<Real> packed_;
  Storage storage_;
};

/// The table of a call on `Space`.
template <class Real, class Space>
using TableOn = Table<Real, typename Space::memory_space>;

}  // namespace dptab
