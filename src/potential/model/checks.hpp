#pragma once

// What the parts of `validate` share. `where` starts a message.

#include <cmath>
#include <dptab/core/error.hpp>
#include <dptab/potential/model.hpp>

#include "potential/model/from_core.hpp"

namespace dptab::potential::detail {

inline constexpr double max_cutoff = 1000;

template <class... Parts>
[[noreturn]] void refuse(const std::string& where, const Parts&... parts) {
  throw Error(concat(where, ' ', parts...));
}

inline void check_range(const std::string& where, long value, long least, long most) {
  if (value < least || value > most) {
    refuse(where, "must be between ", least, " and ", most, ", got ", value);
  }
}

inline void check_array(const std::string& where, const std::vector<double>& values, long size) {
  if (static_cast<long>(values.size()) != size) {
    refuse(where, "must hold ", size, " values, got ", values.size());
  }
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!std::isfinite(values[i])) refuse(where, "holds ", values[i], " at ", i);
  }
}

inline void check_types(const std::string& where, const std::vector<int>& list, int types) {
  for (const int type : list) check_range(where + ": a type", type, 0, types - 1);
}

/// These are for a model that has members, a pair table or a tensor.
void check_members(const Model& model);
void check_pair_table(const Model& model);
void check_tensor(const Model& model);

}  // namespace dptab::potential::detail
