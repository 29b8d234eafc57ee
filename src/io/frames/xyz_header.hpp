#pragma once

// The second line of a frame of XYZ.

#include "io/frames/labels.hpp"

namespace dptab::io::detail {

/// Consecutive fields of an atom's line; `count` is 0 if the file lacks them.
struct XyzColumn {
  std::size_t first = 0;
  std::size_t count = 0;
};

struct XyzHeader {
  std::string where;
  std::size_t fields = 4;
  XyzColumn species{0, 1};
  XyzColumn atomic_number;
  XyzColumn positions{1, 3};
  XyzColumn forces;
  XyzColumn aparam;

  std::optional<std::array<double, 9>> lattice;  ///< in the file's unit
  std::optional<std::array<bool, 3>> periodic;
  bool may_hide_cell = false;  ///< in numbers that we cannot read as one
  std::string unit_in_prose;   ///< a word that may be the unit of the positions, or empty
  Units units;
  std::vector<double> fparam;
  std::vector<double> aparam_list;  ///< from the key, for each atom or for all alike
  StoredLabel energy, force, virial;
  std::vector<Extra> extras;              ///< first the columns, then the keys
  std::vector<std::size_t> extra_fields;  ///< where each of those columns starts
};

/// Throws `Error` starting with `where`. The options' cell replaces the line's own.
XyzHeader parse_xyz_header(const std::string& where, std::string_view line,
                           const FrameOptions& options, Warnings& warnings);

/// Completes a frame that has its atoms. `cell_lines` are the vectors that followed them.
void finish_xyz_frame(XyzHeader header, const std::vector<double>& cell_lines,
                      const FrameOptions& options, Frame& frame, Warnings& warnings);

}  // namespace dptab::io::detail
