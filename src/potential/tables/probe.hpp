#pragma once

#include <cstdint>

#include "potential/tables/contents.hpp"

namespace dptab::potential::detail {

/// Random neighbourhoods on which tables are measured against the networks. Each centre has ghosts
/// of its own, so every pair's share of the force shows.
struct Probe {
  Probe(const Model& model, const TableScope& scope);

  std::vector<std::int32_t> types;
  std::vector<double> positions;
  std::vector<std::int64_t> offsets{0};
  std::vector<std::int32_t> indices;
  std::vector<double> aparam;
};

}  // namespace dptab::potential::detail
