#pragma once

#include <dptab/core/space_traits.hpp>
#include <dptab/table/grid.hpp>
#include <dptab/table/packed_matrix.hpp>
#include <dptab/table/reduced.hpp>
#include <dptab/table/table_data.hpp>
#include <type_traits>
#include <vector>

namespace dptab {
namespace detail {

/// What a kernel needs of a table. Coefficient k of channel m in row r is at
/// `(r * 6 + k) * stride + m`; channels from `width` to `stride` are zero.
template <class Real>
struct PackedTable {
  /// Zeros after the last row, so that a kernel may read this many channels of any row.
  static constexpr int readable_channels = 128;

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
template <class Real>
std::vector<Real> pack_table(const Piecewise& data, PackedTable<Real>& packed);

/// What a kernel needs to work on the basis functions of a reduced table.
template <class Real>
struct Reduction {
  PackedTable<Real> functions;  ///< of width 0 if there are none
  PackedMatrix restoring;       ///< (width, rank)
  PackedMatrix projecting;      ///< its transpose
};

/// As `pack_table`, for the basis of `data` as the matrix `restoring` or, `transposed`,
/// `projecting`.
std::vector<double> pack_basis(const ReducedTableData& data, bool transposed, PackedMatrix& packed);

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
    packed_.coefficients = upload(space, detail::pack_table(data, packed_), storage_);
  }

  template <class Space>
  Table(const Space& space, const ReducedTableData& reduced) : zones_(Zones::radial) {
    packed_.coefficients = upload(space, detail::pack_table(reduced.channels(), packed_), storage_);
    if (reduced.basis().empty()) return;
    auto& [functions, restoring, projecting] = reduction_;
    functions.coefficients =
        upload(space, detail::pack_table(reduced.functions(), functions), functions_);
    restoring.values = upload(space, detail::pack_basis(reduced, false, restoring), restoring_);
    projecting.values = upload(space, detail::pack_basis(reduced, true, projecting), projecting_);
  }

  Zones zones() const { return zones_; }
  Index width() const { return packed_.width; }
  std::size_t bytes() const {
    return (storage_.size() + functions_.size()) * sizeof(Real) +
           (restoring_.size() + projecting_.size()) * sizeof(double);
  }

  /// Internal: for the kernels.
  const detail::PackedTable<Real>& packed() const { return packed_; }
  const detail::Reduction<Real>& reduction() const { return reduction_; }

 private:
  template <class T>
  using Storage = Kokkos::View<T*, MemorySpace>;

  template <class Space, class T>
  static const T* upload(const Space& space, const std::vector<T>& values, Storage<T>& storage) {
    const auto& instance = detail::kokkos_instance(space);
    storage =
        Storage<T>(Kokkos::view_alloc(Kokkos::WithoutInitializing, std::string("dptab::table")),
                   values.size());
    using Source = Kokkos::View<const T*, Kokkos::HostSpace, Kokkos::MemoryUnmanaged>;
    Kokkos::deep_copy(instance, storage, Source(values.data(), values.size()));
    instance.fence();
    return storage.data();
  }

  Zones zones_;
  detail::PackedTable<Real> packed_;
  detail::Reduction<Real> reduction_;
  Storage<Real> storage_;
  Storage<Real> functions_;
  Storage<double> restoring_;
  Storage<double> projecting_;
};

/// The table of a call on `Space`.
template <class Real, class Space>
using TableOn = Table<Real, typename Space::memory_space>;

}  // namespace dptab
