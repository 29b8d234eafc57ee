#pragma once

// Reads DeePMD-kit's .dp model files; docs/models.md says which models are supported.

#include <cstddef>
#include <cstdint>
#include <dptab/core/error.hpp>
#include <dptab/potential/model.hpp>
#include <string>

namespace dptab::io {

/// `read_model` refuses a file beyond these, or beyond the limits in potential/model.hpp.
inline constexpr std::size_t max_model_json_bytes = 64 << 20;
inline constexpr int max_model_json_depth = 64;
inline constexpr std::int64_t max_model_values = 1 << 28;  ///< in all arrays together
inline constexpr int max_model_values_per_byte = 64;       ///< of the file

/// Returns a validated model, with float32 arrays widened. Stored tables are not read.
/// Throws `Error`, starting with `path`, for a damaged file and for any field that could change
/// the results and is not implemented. For another of DeePMD-kit's formats the message has the
/// command that converts it.
potential::Model read_model(const std::string& path);

/// Whether the name or the contents are those of a model, in any of DeePMD-kit's formats.
bool looks_like_model(const std::string& path);

}  // namespace dptab::io
