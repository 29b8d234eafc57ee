#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <dptab/core/kokkos_compat.hpp>
#include <type_traits>

namespace dptab {

/// The type of every extent and offset.
using Index = std::int64_t;

namespace detail {

/// An array argument without its element type, for checks that need not be templates.
struct ArrayLayout {
  static constexpr int max_rank = 4;
  const void* data = nullptr;
  std::size_t element_bytes = 0;
  int rank = 0;
  std::array<Index, max_rank> extents{};
  std::array<Index, max_rank> strides{};
};

/// Keeps a parameter out of template argument deduction, so that it converts implicitly.
template <class T>
using Given = typename std::enable_if<true, T>::type;

}  // namespace detail

/// An array argument. It does not own its data and converts from any row-major Kokkos View whose
/// memory `MemorySpace` can reach. A default-constructed one stands for an omitted argument.
template <class T, int Rank, class MemorySpace = Kokkos::HostSpace>
class ArrayRef {
  static_assert(Rank >= 0 && Rank <= detail::ArrayLayout::max_rank);

 public:
  ArrayRef() = default;

  /// Refers to contiguous row-major memory.
  ArrayRef(T* data, const std::array<Index, Rank>& extents) : data_(data) {
    layout_ = {data, sizeof(T), Rank, {}, {}};
    Index stride = 1;
    for (int axis = Rank - 1; axis >= 0; --axis) {
      layout_.extents[axis] = extents[axis];
      layout_.strides[axis] = stride;
      stride *= extents[axis];
    }
  }

  /// Refers to memory with the given strides, in elements.
  ArrayRef(T* data, const std::array<Index, Rank>& extents, const std::array<Index, Rank>& strides)
      : ArrayRef(data, extents) {
    for (int axis = 0; axis < Rank; ++axis) layout_.strides[axis] = strides[axis];
  }

  template <class Data, class... Properties>
  ArrayRef(const Kokkos::View<Data, Properties...>& view) {  // NOLINT(google-explicit-constructor)
    using View = Kokkos::View<Data, Properties...>;
    static_assert(static_cast<int>(View::rank) == Rank, "dptab: this View has the wrong rank");
    static_assert(std::is_same_v<typename View::const_value_type, const T>,
                  "dptab: this View has the wrong scalar type for the call");
    static_assert(std::is_const_v<T> || !std::is_const_v<typename View::value_type>,
                  "dptab: an output needs a View of non-const data");
    static_assert(Rank <= 1 || !std::is_same_v<typename View::array_layout, Kokkos::LayoutLeft>,
                  "dptab: arrays are row-major; declare the View with Kokkos::LayoutRight");
    static_assert(Kokkos::SpaceAccessibility<typename MemorySpace::execution_space,
                                             typename View::memory_space>::accessible,
                  "dptab: the execution space cannot reach this View's memory");
    data_ = view.data();
    layout_ = {data_, sizeof(T), Rank, {}, {}};
    for (int axis = 0; axis < Rank; ++axis) {
      layout_.extents[axis] = static_cast<Index>(view.extent(axis));
      layout_.strides[axis] = static_cast<Index>(view.stride(axis));
    }
  }

  template <class U, class = std::enable_if_t<std::is_same_v<const U, T>>>
  ArrayRef(const ArrayRef<U, Rank, MemorySpace>& other)  // NOLINT(google-explicit-constructor)
      : data_(other.data()), layout_(other.layout()) {}

  T* data() const { return data_; }
  Index extent(int axis) const { return layout_.extents[axis]; }
  /// In elements.
  Index stride(int axis) const { return layout_.strides[axis]; }

  Index size() const {
    Index product = 1;
    for (int axis = 0; axis < Rank; ++axis) product *= extent(axis);
    return product;
  }

  /// False for a default-constructed ArrayRef or View.
  bool given() const {
    for (int axis = 0; axis < Rank; ++axis) {
      if (extent(axis) != 0) return true;
    }
    return data_ != nullptr;
  }

  const detail::ArrayLayout& layout() const { return layout_; }

 private:
  T* data_ = nullptr;
  detail::ArrayLayout layout_{nullptr, sizeof(T), Rank, {}, {}};
};

/// An input of a call on `Space`.
template <class T, int Rank, class Space>
using In = detail::Given<ArrayRef<const T, Rank, typename Space::memory_space>>;

/// An output of a call on `Space`.
template <class T, int Rank, class Space>
using Out = detail::Given<ArrayRef<T, Rank, typename Space::memory_space>>;

}  // namespace dptab
