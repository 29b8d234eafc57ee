#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace dptab::io {

/// The element type of a dataset, in either byte order. Booleans count as integers.
enum class Type { f64, f32, f16, bf16, i64, i32, i16, i8, u64, u32, u16, u8, other };

/// NumPy's name, such as "float64".
const char* name_of(Type type);
std::size_t size_of(Type type);
bool is_floating(Type type);

/// Specialise this to read and write arrays of another C++ type.
template <class T>
inline constexpr Type type_of = Type::other;
template <>
inline constexpr Type type_of<double> = Type::f64;
template <>
inline constexpr Type type_of<float> = Type::f32;
template <>
inline constexpr Type type_of<std::int64_t> = Type::i64;
template <>
inline constexpr Type type_of<std::int32_t> = Type::i32;
template <>
inline constexpr Type type_of<std::int8_t> = Type::i8;
template <>
inline constexpr Type type_of<std::uint8_t> = Type::u8;

using Extents = std::vector<std::int64_t>;

/// Such as "(3, 4)".
std::string to_text(const Extents& extents);

/// A row-major array on the host.
template <class T>
struct Array {
  Extents shape;
  std::vector<T> values;
};

namespace detail {

/// Without the axes of extent 1.
Extents squeezed(Extents shape);

/// The number of elements. Throws `Error`, starting with `what`, unless they fit in free memory.
std::size_t require_memory(const std::string& what, const Extents& shape,
                           std::size_t element_bytes);
[[noreturn]] void fail_allocation(const std::string& what, const Extents& shape,
                                  std::size_t element_bytes);

}  // namespace detail

/// An array of zeros. Throws `Error`, starting with `what`, if it does not fit in memory.
template <class T>
Array<T> allocate(const std::string& what, const Extents& shape) {
  try {
    return {shape, std::vector<T>(detail::require_memory(what, shape, sizeof(T)))};
  } catch (const std::bad_alloc&) {
    detail::fail_allocation(what, shape, sizeof(T));
  }
}

}  // namespace dptab::io
