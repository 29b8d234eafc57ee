#include <algorithm>
#include <dptab/core/argument_check.hpp>
#include <dptab/core/error.hpp>

namespace dptab::detail {
namespace {

std::string tuple_text(const Index* values, std::size_t count) {
  std::string text = "(";
  for (std::size_t i = 0; i < count; ++i) text += (i == 0 ? "" : ", ") + std::to_string(values[i]);
  return text + ")";
}

}  // namespace

void ArgumentCheck::add(const char* name, const ArrayLayout& array,
                        std::initializer_list<Index> extents, bool written) {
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

  Index size = 1;
  for (int axis = array.rank - 1; axis >= 0; --axis) {
    if (given[axis] > 1 && array.strides[axis] != size) {
      fail(operation_, name, " must be contiguous and row-major, got strides ",
           tuple_text(array.strides.data(), array.rank), " for extents ",
           tuple_text(given, array.rank));
    }
    size *= given[axis];
  }

  const auto begin = reinterpret_cast<std::uintptr_t>(array.data);
  const Range range{name, begin, begin + size * array.element_bytes, written};
  for (int i = 0; i < count_; ++i) {
    const Range& other = ranges_[i];
    if ((written || other.written) && range.begin < other.end && other.begin < range.end) {
      fail(operation_, name, " overlaps ", other.name, "; an output needs memory of its own");
    }
  }
  ranges_.at(count_++) = range;
}

}  // namespace dptab::detail
