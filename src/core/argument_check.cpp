#include <algorithm>
#include <dptab/core/argument_check.hpp>
#include <dptab/core/error.hpp>
#include <tuple>

namespace dptab::detail {
namespace {

std::string tuple_text(const Index* values, std::size_t count) {
  std::string text = "(";
  for (std::size_t i = 0; i < count; ++i) text += (i == 0 ? "" : ", ") + std::to_string(values[i]);
  return text + ")";
}

}  // namespace

bool ArgumentCheck::conflict(const Range& a, const Range& b) {
  if (!(a.written || b.written) || a.end <= b.begin || b.end <= a.begin) return false;
  if (a.pitch != b.pitch) return true;
  if (a.begin == b.begin && a.end == b.end && a.row_bytes == b.row_bytes) {
    return !(a.in_place && b.in_place && a.written != b.written);
  }
  if (a.pitch == 0) return true;
  // Two blocks of columns of one matrix interleave without touching.
  const auto& [low, high] = a.begin < b.begin ? std::tie(a, b) : std::tie(b, a);
  const std::uintptr_t column = (high.begin - low.begin) % a.pitch;
  return column < low.row_bytes || column + high.row_bytes > a.pitch;
}

void ArgumentCheck::add(const char* name, const ArrayLayout& array,
                        std::initializer_list<Index> extents, bool written, Leeway leeway) {
  const Index* given = array.extents.data();
  const Index* given_end = given + array.rank;
  if (!std::equal(extents.begin(), extents.end(), given, given_end)) {
    fail(operation_, name, " must have extents ", tuple_text(extents.begin(), extents.size()),
         ", got ", tuple_text(given, array.rank));
  }
  if (std::any_of(given, given_end, [](Index extent) { return extent < 0; })) {
    fail(operation_, name, " has a negative extent: ", tuple_text(given, array.rank));
  }
  if (std::count(given, given_end, 0) > 0) return;
  if (array.data == nullptr) {
    fail(operation_, name, " has extents ", tuple_text(given, array.rank), " but no data");
  }

  const bool gaps =
      leeway.strided_rows && array.rank == 2 && given[0] > 1 && array.strides[0] > given[1];
  Index size = 1;
  for (int axis = array.rank - 1; axis >= (gaps ? 1 : 0); --axis) {
    if (given[axis] > 1 && array.strides[axis] != size) {
      fail(operation_, name,
           leeway.strided_rows ? " must have contiguous rows that do not overlap"
                               : " must be contiguous and row-major",
           ", got strides ", tuple_text(array.strides.data(), array.rank), " for extents ",
           tuple_text(given, array.rank));
    }
    size *= given[axis];
  }

  const auto begin = reinterpret_cast<std::uintptr_t>(array.data);
  const std::uintptr_t row_bytes = size * array.element_bytes;
  const std::uintptr_t pitch = gaps ? array.strides[0] * array.element_bytes : 0;
  const std::uintptr_t end = begin + (gaps ? (given[0] - 1) * pitch : 0) + row_bytes;
  const Range range{name, begin, end, row_bytes, pitch, written, leeway.in_place};
  for (int i = 0; i < count_; ++i) {
    const Range& other = ranges_[i];
    if (conflict(range, other)) {
      fail(operation_, name, " overlaps ", other.name, "; an output needs memory of its own");
    }
  }
  ranges_.at(count_++) = range;
}

}  // namespace dptab::detail
