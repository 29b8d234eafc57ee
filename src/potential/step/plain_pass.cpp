// A team for each centre, and none of our tables. It is one kernel for the whole model, since the
// host does not know how many centres are too close for the tables, and mostly there are none.

#include "core/instantiate.hpp"
#include "potential/descriptors/kinds.hpp"
#include "potential/step/chunk_pass.hpp"
#include "potential/step/plain_model.hpp"
#include "potential/tensors/plain_tensor.hpp"

namespace dptab::potential::detail {

struct PlainKernel {
  PlainModel model;
  Extras extras;
  Chunk chunk;
  Sums sums;
  const double* energy_bias;
  PairPotential pair_table;
  bool only_close;
  Dual* workspace;

  /// Unless it is inlined, each thread copies the kernel to its stack, even with nothing to do.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    const Index count = only_close ? static_cast<Index>(sums.status->close_centres) : chunk.centres;
    for (Index item = team.index(); item < count; item += team.count())
      evaluate(team, only_close ? chunk.close_centres[item] : item);
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void evaluate(const Team& team, Index centre) const {
    const Duals<Team> own{&team, workspace + team.index() * model.layout.size};
    const Index atom = chunk.atoms[centre];
    const int type = chunk.type(centre);
    if (pair_table.coefficients != nullptr &&
        pair_table.takeover(team, chunk, centre).weight == 1) {
      // The selection has counted the atom among those that are evaluated exactly.
      if (only_close && team.rank() == 0)
        team.fetch_add(&sums.status->of_atom(atom).close_atoms, ~std::uint64_t{0});
      return;
    }
    const Duals<Team> input = own + model.layout.fitting;
    const bool is_tensor = model.tensor.size > 0;
    Duals<Team> directions = input + model.first_direction;
    for (int i = team.rank(); i < extras.columns(); i += team.size())
      input.set(model.descriptor_columns + i, extras.value(atom, type, i), 1);

    // Forward through the descriptors and back. They share the workspace, so on the way back all
    // but the last are computed again.
    bool beyond = false;
    const int last = model.descriptor_count - 1;
    for (int step = 0; step <= (is_tensor ? last : 2 * last); ++step) {
      const PlainDescriptor& d = model.descriptors[step <= last ? step : 2 * last - step];
      const PlainAtom<Team> slots(team, d, chunk, centre, own, model.layout, beyond);
      slots.fill_slots();
      Kinds::visit(d.family, [&](auto kind) {
        typename decltype(kind)::template Plain<Team>{slots}.forward(step <= last);
      });
      if (is_tensor) {
        if (model.has_axis >> step & 1) append_directions(slots, directions);
        continue;
      }
      if (step == last) {
        if (sums.descriptors.values != nullptr) keep_descriptor(team, atom, input);
        const double energy = fit(team, model.fitting[type], input);
        if (team.rank() == 0) sums.terms[atom * centre_terms] = energy_bias[type] + energy;
      }
      if (step < last) continue;
      Kinds::visit(d.family, [&](auto kind) {
        typename decltype(kind)::template Plain<Team>{slots}.backward();
      });
      slots.write_gradients(step > last);
    }
    if (is_tensor) {
      fit_tensor(team, model.tensor, type, model.fitting[type], input,
                 input + model.first_direction, sums.tensor_of(atom));
    }
    if (beyond) sums.status->count(team, sums.status->of_atom(atom).beyond_stored_tables);
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void keep_descriptor(const Team& team, Index atom,
                                                   const Duals<Team>& input) const {
    const Features<double>& to = sums.descriptors;
    for (Index i = team.rank(); i < to.columns; i += team.size())
      to.values[atom * to.columns + i] = input[i].value;
    team.barrier();
  }
};

template <class Space>
class PlainPass final : public ChunkPass<Space> {
 public:
  PlainPass(const Plan& plan, const double* energy_bias, const PairPotential& pair_table,
            Uploader& uploader)
      : model_(upload_plain_model(*plan.model, plan.in_use, uploader)),
        energy_bias_(energy_bias),
        pair_table_(pair_table),
        only_close_(plan.method == Method::tables) {
    for (const Descriptor& d : plan.model->descriptors) Kinds::require(d);
  }

  /// The workspace is for each team, and those are few.
  Index bytes_per_centre() const override { return 0; }

  void reserve(const Space& space, int centres) override {
    constexpr Index most_bytes = Index{256} << 20;
    const Index fit = most_bytes / (model_.layout.size * Index{sizeof(Dual)});
    teams_ = std::clamp<Index>(fit, 1, std::min(teams_at_once(space), centres));
    workspace_.reserve(teams_ * model_.layout.size);
  }

  void run(const ChunkWork<Space>& work, const StepWork<Space>& step) const override {
    const PlainKernel kernel{model_,       step.extras, work.chunk,  step.sums,
                             energy_bias_, pair_table_, only_close_, workspace_.data()};
    // Small models would leave most of a large team waiting at its barriers.
    constexpr int wave_size = wave_size_of<Space>();
    const int threads = std::clamp(model_.widest_embedding * 4, 2 * wave_size, 256);
    const TeamGrid grid{std::min<Index>(teams_, work.chunk.centres),
                        waves_of<Space>(threads / wave_size) * wave_size, 0};
    run_multiplying_teams(work.space, "dptab::potential::plain", grid, kernel);
  }

 private:
  PlainModel model_;
  const double* energy_bias_;
  PairPotential pair_table_;
  bool only_close_;
  Index teams_ = 0;
  Buffer<Dual, Space> workspace_{"dptab::plain::workspace"};
};

template <class Space>
PassPointer<Space> make_plain_pass(const Plan& plan, const double* energy_bias,
                                   const PairPotential& pair_table, Uploader& uploader) {
  return std::make_unique<PlainPass<Space>>(plan, energy_bias, pair_table, uploader);
}

#define DPTAB_INSTANTIATE(Space) template decltype(make_plain_pass<Space>) make_plain_pass<Space>;
DPTAB_FOR_EACH_SPACE(DPTAB_INSTANTIATE)

}  // namespace dptab::potential::detail
