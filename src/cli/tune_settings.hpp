#pragma once

#include <string>

#include "sweep/grid.hpp"

namespace dptab::cli {

struct TuneSettings {
  std::string model;   ///< or empty
  std::string output;  ///< empty for the user's cache
  std::string csv;     ///< or empty
  bool dry_run = false;
  sweep::Selection selection;
};

}  // namespace dptab::cli
