#include "potential/step/grouping.hpp"

#include <dptab/blocks/routing.hpp>
#include <numeric>

#include "core/instantiate.hpp"
#include "core/run.hpp"
#include "potential/model/shapes.hpp"

namespace dptab::potential::detail {

struct ClassifyAtom {
  int map_size;
  const std::int32_t* map;
  const std::int32_t* group_of_type;
  const std::int32_t* given_types;
  List list;
  Index centres;
  bool is_batch;
  StatusWords* status;
  std::int32_t* types;
  std::int32_t* group;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void run(const Team& team, Index atom) const {
    const std::int32_t given = given_types[atom];
    const bool mapped = given >= 0 && given < map_size;
    // Any other unknown type is reported by each step of this model, and so spoils no other's.
    if (!mapped && given != no_type && !is_batch) status->report(team, bad_type, atom, given);
    std::int32_t type = given == no_type ? int{no_type} : int{unknown_type};
    if (mapped) type = map[given];
    types[atom] = type;
    if (atom >= centres) return;
    group[atom] = type >= 0 ? group_of_type[type] : -1;
    if (type >= 0 && !list.has_row(atom)) status->report(team, bad_row, atom);
  }
};

template <class Space>
Grouping<Space>::Grouping(const Plan& plan, Uploader& uploader) : map_(plan.model->types()) {
  const Model& model = *plan.model;
  const int types = model.types();
  std::iota(map_.begin(), map_.end(), 0);
  const bool by_type =
      plan.fitting_nets() > 1 ||
      (plan.method == Method::products &&
       std::any_of(model.descriptors.begin(), model.descriptors.end(), embeds_by_centre));
  std::vector<std::int32_t> groups(types);
  for (int type = 0; type < types; ++type)
    groups[type] = fitting_index(model, type) < 0 ? -1 : by_type ? type : 0;
  group_of_type_ = uploader.put("dptab::grouping::group_of_type", groups);
  first_.resize(by_type ? types + 1 : 2);
}

template <class Space>
void Grouping<Space>::sort(const Space& space, const System<Space>& system, StatusWords* status) {
  const Index centres = system.centres();
  const int count = groups();
  std::int32_t* group = group_of_centre_.reserve(centres);
  const auto map_size = static_cast<int>(map_.size());
  if (device_map_ == nullptr) device_map_ = map_buffer_.upload(space, map_.data(), map_size);
  run_items(
      space, "dptab::potential::classify", system.atoms(),
      ClassifyAtom{map_size, device_map_, group_of_type_, system.types(), system.list(), centres,
                   system.frames().is_batch(), status, types_.reserve(system.atoms()), group});
  Index* offsets = routes_.reserve(count + 2 + 2 * centres);
  Index* sources = offsets + count + 2;
  const Routes<typename Space::memory_space> routes{{offsets, {count + 1}},
                                                    {sources + centres, {centres, 1}},
                                                    {sources, {centres}},
                                                    {offsets + count + 1, {}}};
  const In<std::int32_t, 2, Space> buckets(group, {centres, 1});
  route(space, scan_.for_length(space, route_workspace_length(centres, 1, count)), buckets, routes);
  download(space, offsets, count + 1, first_.data());
  atoms_ = sources;
}

#define DPTAB_INSTANTIATE(Space) template class Grouping<Space>;
DPTAB_FOR_EACH_SPACE(DPTAB_INSTANTIATE)

}  // namespace dptab::potential::detail
