#pragma once

// What a file holds for a frame beside its structure.

#include "io/frames/frame_source.hpp"

namespace dptab::io::detail {

bool wants_extra(const FrameOptions& options, const std::string& lower_name);

/// Whether the text needs no quotes as a key or a value of XYZ.
bool is_plain_word(std::string_view text);
/// In quotes as ASE reads them, and on one line.
std::string in_quotes(std::string_view text);
Extra text_key(const std::string& name, std::string_view text);
/// Spells the values so that they read back as the same bits.
void set_numbers(Extra& extra, const std::vector<double>& values);

/// The columns that `Properties` does not declare, if all atoms have as many `words` in them.
void add_undeclared_columns(const std::vector<std::vector<std::string>>& words, std::size_t atoms,
                            std::vector<Extra>& extras);

/// Turns the labels among the frame's extras into eV and Å, where their unit is known.
void convert_extras(const Units& units, Frame& frame);
/// For a `supercell` of `copies` that still has the extras of one.
void replicate_extras(std::int64_t copies, Frame& supercell);

// The keys and columns under which ASE reads results.
Extra virial_key(const double* virial);
/// Empty unless the cell is periodic along all vectors.
std::optional<Extra> stress_key(const double* virial, const potential::Cell& cell);
std::vector<Extra> labels_as_extras(const Frame& frame);

}  // namespace dptab::io::detail
