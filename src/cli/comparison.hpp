#pragma once

#include "cli/case.hpp"

namespace dptab::cli {

/// The worst element of a result. A NaN on either side gives an `error` of NaN.
struct Deviation {
  double error = 0;
  std::size_t index = 0;
  std::string computed;
  std::string stored;
};

/// Compares `result` with the dataset of its name and shape, by its rule's measure.
Deviation compare(const Result& result, const io::Group& group);

/// The index of the first NaN.
std::optional<std::size_t> find_nan(const Result& result);

/// A flat index as "[i, j, k]".
std::string position_text(std::size_t index, const io::Extents& shape);

}  // namespace dptab::cli
