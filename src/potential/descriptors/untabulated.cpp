#include "potential/descriptors/untabulated.hpp"

#include "core/instantiate.hpp"
#include "potential/model/shapes.hpp"

namespace dptab::potential::detail {

struct FillSlot {
  SlotArrays arrays;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void run(const Team& /*team*/, Index item) const {
    const Environment& d = arrays.d;
    const Chunk& chunk = arrays.chunk;
    const Index centre = item / d.slots;
    const auto slot = static_cast<int>(item - centre * d.slots);
    const int block = d.block_of(slot);
    const int position = slot - d.first_slot[block];

    // Excluded pairs leave holes, so the neighbour in a slot may stand earlier in its block.
    const Neighbour* in_block = chunk.neighbours_of(centre) + chunk.starts_of(centre)[block];
    const int count = chunk.starts_of(centre)[block + 1] - chunk.starts_of(centre)[block];
    int j = smaller(position, count - 1);
    while (j >= 0 && in_block[j].position > position) --j;
    const Neighbour* other = j >= 0 && in_block[j].position == position ? in_block + j : nullptr;

    const auto row = static_cast<std::int32_t>(Index{chunk.centres} * d.first_slot[block] +
                                               centre * d.sel(block) + position);
    const SlotValues values = d.values(chunk.type(centre), slot, other);
    const int type = other != nullptr ? other->type : d.padding_type(chunk, centre, slot);
    const ChunkSlot filled{values, {}, type, row};
    arrays.slots[item] = filled;
    if (arrays.inputs == nullptr) return;
    double* inputs = arrays.inputs_of(filled);
    inputs[0] = values.r[0];
    for (int i = 0; i < d.vectors.inputs; ++i)
      inputs[1 + i] = d.vectors.input(type, chunk.type(centre), i);
  }
};

struct WriteSlotGradient {
  SlotArrays arrays;
  bool add;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void run(const Team& /*team*/, Index item) const {
    const Chunk& chunk = arrays.chunk;
    const Index centre = item / chunk.slots;
    const auto j = static_cast<int>(item - centre * chunk.slots);
    if (j >= chunk.count(centre)) return;
    const Environment& d = arrays.d;
    const Neighbour other = chunk.neighbours_of(centre)[j];
    SlotValues found{};
    const int slot = d.slot_of(other);
    if (slot >= 0) {
      const ChunkSlot& held = arrays.slots_of(centre)[slot];
      found = held.derivatives;
      if (arrays.inputs != nullptr) found.r[0] += arrays.inputs_of(held)[0];
      if (d.cutoff.has_gate_radius())
        d.move_gate(chunk.type(centre), slot, other, found.r[0], found.gate);
    }
    d.write_gradient(
        chunk.type(centre), slot, other, [&](int, int c) { return found.r[c]; },
        [&](int) { return found.gate; }, add, chunk.gradient(centre, j));
  }
};

template <class Space>
ChunkSlots<Space>::ChunkSlots(const StageSource& source)
    : d_(upload_environment(source.model, source.descriptor, source.first_column, source.uploader)),
      first_slot_(first_slots(source.descriptor)),
      embeds_slots_(!traits_of(source.descriptor).embeds_pairs),
      by_centre_(embeds_by_centre(source.descriptor)) {
  for (const Network& network : source.descriptor.embeddings) {
    networks_.push_back(
        {upload_layers<double>(network.layers, source.uploader), input_width(), d_.channels});
    workspace_per_row_ =
        std::max(workspace_per_row_, detail::workspace_per_row(networks_.back().layers));
  }
  for (int pair = 0; pair < d_.types * d_.types; ++pair)
    network_of_.push_back(
        network_index(source.descriptor, d_.types, pair / d_.types, pair % d_.types));
}

template <class Space>
Index ChunkSlots<Space>::bytes_per_centre() const {
  const Index doubles = embeds_slots_ ? input_width() + d_.channels + workspace_per_row_ : 0;
  return d_.slots * (Index{sizeof(ChunkSlot)} + doubles * Index{sizeof(double)});
}

template <class Space>
void ChunkSlots<Space>::reserve(int centres) {
  const Index rows = Index{centres} * d_.slots;
  slots_.reserve(rows);
  if (!embeds_slots_) return;
  inputs_.reserve(rows * input_width());
  embedded_.reserve(rows * d_.channels);
  workspace_.reserve(rows * workspace_per_row_);
}

template <class Space>
template <class Body>
void ChunkSlots<Space>::each_network(const ChunkWork<Space>& work, const Body& body) const {
  for (int block = 0; embeds_slots_ && block < d_.blocks; ++block) {
    const int sel = first_slot_[block + 1] - first_slot_[block];
    for (int type = 0; type < (by_centre_ ? d_.types : 1); ++type) {
      const CentreGroups::Range centres =
          by_centre_ ? work.groups[type] : CentreGroups::Range{0, work.chunk.centres};
      const Index row = Index{work.chunk.centres} * first_slot_[block] + Index{centres.begin} * sel;
      body(network(type, block),
           NetworkRows{centres.count * sel, inputs_.data() + row * input_width(),
                       embedded_.data() + row * d_.channels,
                       workspace_.data() + row * workspace_per_row_});
    }
  }
}

template <class Space>
void ChunkSlots<Space>::forward(const ChunkWork<Space>& work) const {
  run_items(work.space, "dptab::potential::fill_slots", Index{work.chunk.centres} * d_.slots,
            FillSlot{arrays(work.chunk)});
  each_network(work, [&](const DenseNetwork& network, const NetworkRows& rows) {
    detail::forward(work.space, work.multiply, network, rows);
  });
}

template <class Space>
void ChunkSlots<Space>::backward(const ChunkWork<Space>& work, bool add) const {
  each_network(work, [&](const DenseNetwork& network, const NetworkRows& rows) {
    detail::backward(work.space, work.multiply, network, rows);
  });
  run_items(work.space, "dptab::potential::slot_gradients",
            Index{work.chunk.centres} * work.chunk.slots,
            WriteSlotGradient{arrays(work.chunk), add});
}

#define DPTAB_INSTANTIATE(Space) template class ChunkSlots<Space>;
DPTAB_FOR_EACH_SPACE(DPTAB_INSTANTIATE)

}  // namespace dptab::potential::detail
