#pragma once

// 8-bit quantization with one scale per group of columns. Calls are ordered on `space` and do not
// block; see docs/blocks.md.

#include <dptab/core/array_ref.hpp>
#include <dptab/core/launch_params.hpp>
#include <dptab/core/narrow_float.hpp>

namespace dptab {

enum class Rounding { nearest_even, toward_zero };

/// An output matrix of `std::int8_t` or `Float8`, whose element type selects the format.
template <class MemorySpace = Kokkos::DefaultExecutionSpace::memory_space>
class QuantizedRef {
 public:
  QuantizedRef() = default;

  /// From a View or an `ArrayRef`.
  template <class Array, class Q = std::remove_pointer_t<decltype(std::declval<Array>().data())>>
  QuantizedRef(const Array& array)  // NOLINT(google-explicit-constructor)
      : is_fp8_(std::is_same_v<Q, Float8>) {
    static_assert(std::is_same_v<Q, Float8> || std::is_same_v<Q, std::int8_t>,
                  "dptab: quantized values are std::int8_t or dptab::Float8");
    const ArrayRef<Q, 2, MemorySpace> typed(array);
    bytes_ = {reinterpret_cast<std::uint8_t*>(typed.data()),
              {typed.extent(0), typed.extent(1)},
              {typed.stride(0), typed.stride(1)}};
  }

  bool is_fp8() const { return is_fp8_; }
  const ArrayRef<std::uint8_t, 2, MemorySpace>& bytes() const { return bytes_; }

 private:
  ArrayRef<std::uint8_t, 2, MemorySpace> bytes_;
  bool is_fp8_ = false;
};

/// The results of `group_quantize`: `q` and exactly one kind of scale.
template <class MemorySpace = Kokkos::DefaultExecutionSpace::memory_space>
struct GroupQuantized {
  QuantizedRef<MemorySpace> q{};            ///< (rows, width)
  ArrayRef<float, 2, MemorySpace> scale{};  ///< (rows, groups)
  /// Powers of two as UE8M0 bytes, in `packed_scale_words(rows, groups)` words. Group g of row m is
  /// byte g % 4 of word (g / 4) * (rows rounded up to 4) + m.
  ArrayRef<std::int32_t, 1, MemorySpace> packed_scale{};
};

struct GroupQuantOptions {
  Index group_size = 128;  ///< divides the width
  double eps = 1e-10;      ///< the least that a group's largest magnitude is taken to be
  Rounding rounding = Rounding::nearest_even;
};

constexpr Index packed_scale_words(Index rows, Index groups) {
  return groups == 0 ? 0 : rows + ((groups + 3) / 4 - 1) * ((rows + 3) / 4 * 4);
}

/// q = x / scale, with the scale of each group chosen to fit its largest magnitude. T is double,
/// float, `Half` or `BFloat16`.
template <class T, class Space>
void group_quantize(const Space& space, const In<T, 2, Space>& x,
                    const GroupQuantized<typename Space::memory_space>& outputs,
                    const GroupQuantOptions& options = {}, const LaunchParams& params = {});

}  // namespace dptab
