#pragma once

// Labels only feed the RMSE, so any trouble with one costs a warning and that label.

#include <functional>

#include "io/frames/frame_source.hpp"
#include "io/frames/units.hpp"

namespace dptab::io::detail {

/// A label as the file has it.
struct StoredLabel {
  Quantity quantity = Quantity::energy;
  std::string name;            ///< empty if the file has none
  std::vector<double> values;  ///< a matrix row by row, or as xx yy zz yz xz xy
};

/// The first of the usual names, in lower case, that the file `has` for an energy, forces or a
/// virial. In place of a virial it may find a stress.
StoredLabel find_label(Quantity quantity, const std::function<bool(const std::string&)>& has,
                       const std::string& where, Warnings& warnings);

/// What a key or column with this name, in lower case, holds if it is a label of any kind.
std::optional<Quantity> quantity_of_label(std::string_view name);

/// Warns "`fault`; it is left out of the RMSE", once for each name.
void skip_label(const StoredLabel& label, const std::string& where, const std::string& fault,
                Warnings& warnings);

/// Gives the label to `frame` in eV and Å, unless it has no values. The cell must be final.
void add_label(StoredLabel label, const Units& units, Frame& frame, Warnings& warnings);

}  // namespace dptab::io::detail
