#pragma once

#include "core/uploader.hpp"
#include "potential/descriptors/stage.hpp"
#include "potential/step/system.hpp"

namespace dptab::potential::detail {

/// Gives a system's atoms one model's types, and orders the centres in groups that share their
/// networks, so that those run as matrix products. Centres whose energy is a constant are in no
/// group.
template <class Space>
class Grouping {
 public:
  Grouping(const Plan& plan, Uploader& uploader);

  /// The model's type for each of the system's, from the next `sort` on; at first they are the
  /// same.
  void map_types(const std::vector<std::int32_t>& map) {
    map_ = map;
    device_map_ = nullptr;
  }

  /// Also reports bad rows of the list and, unless the system is a batch, types that are not in the
  /// map. Blocks.
  void sort(const Space& space, const System<Space>& system, StatusWords* status);

  /// (atoms): the model's own, `no_type` or `unknown_type`.
  const std::int32_t* types() const { return types_.data(); }
  int groups() const { return static_cast<int>(first_.size()) - 1; }
  /// The centres of all groups.
  Index centres() const { return first_.back(); }
  /// Those centres' atoms, group by group.
  const Index* atoms() const { return atoms_; }
  /// The groups of the chunk that holds the centres from `begin` up to `end`.
  CentreGroups of_chunk(Index begin, Index end) const {
    return {first_.data(), groups(), begin, end};
  }

  std::size_t bytes() const { return bytes_of(types_, group_of_centre_, routes_); }

 private:
  std::vector<std::int32_t> map_;
  const std::int32_t* device_map_ = nullptr;
  const std::int32_t* group_of_type_;  ///< or -1
  std::vector<Index> first_;
  const Index* atoms_ = nullptr;
  GrowingScan<Space> scan_;
  Buffer<std::int32_t, Space> map_buffer_{"dptab::grouping::type_map"};
  Buffer<std::int32_t, Space> types_{"dptab::grouping::types"};
  Buffer<std::int32_t, Space> group_of_centre_{"dptab::grouping::group_of_centre"};
  Buffer<Index, Space> routes_{"dptab::grouping::routes"};
};

}  // namespace dptab::potential::detail
