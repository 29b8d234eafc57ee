#pragma once

#include <optional>
#include <string>
#include <vector>

#include "c_api/open_model.hpp"
#include "deepmd_c/engine/engine.h"
#include "deepmd_c/engine/neighbours.hpp"

struct dptab_deepmd {
  std::vector<dptab::c_api::OpenModel> models;
  std::optional<dptab::potential::Committee> committee;  ///< of all models, even of one
  std::vector<std::string> paths;
  std::string type_map;
  std::vector<int> selected_types;
  dptab::deepmd_c::Neighbours neighbours;
  /// False before the first list, after an error, and after a call without a list.
  bool models_have_list = false;
  bool told_of_unknown_types = false;
};

namespace dptab::deepmd_c {

/// Writes a line to standard error, since DeePMD-kit's interface has no way to return a warning.
void tell_user(const std::string& line);

}  // namespace dptab::deepmd_c
