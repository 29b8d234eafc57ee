// `pair_style dptab/kk`: positions, the list and forces stay in the memory of LAMMPS' Kokkos.

#include <dptab/potential/evaluator.hpp>
#include <utility>

#include "atom_kokkos.h"
#include "atom_masks.h"
#include "atom_vec.h"
#include "comm.h"
#include "core/buffer.hpp"
#include "force.h"
#include "kokkos.h"
#include "lammps/engine.hpp"
#include "lammps/host.hpp"
#include "lammps/pair_dptab.hpp"
#include "neigh_list_kokkos.h"
#include "neigh_request.h"
#include "neighbor.h"
#include "util/text.hpp"

namespace dptab::lammps {
namespace kk {

using Space = LMPDeviceType;
using Memory = Space::memory_space;
using Range = Kokkos::RangePolicy<Space, Kokkos::IndexType<Index>>;
constexpr LAMMPS_NS::ExecutionSpace device = ExecutionSpaceFromDevice<Space>::space;

template <class T>
using Buffer = detail::Buffer<T, Space>;

/// Never null, since a null array would count as not given on a rank without atoms.
template <class T>
T* room_for(Buffer<T>& buffer, Index count) {
  return buffer.reserve(std::max<Index>(count, 1));
}

template <class T>
void upload(const Space& space, const std::vector<T>& values, Buffer<T>& buffer) {
  const auto count = static_cast<Index>(values.size());
  room_for(buffer, count);
  buffer.upload(space, values.data(), count);
}

void download(const Space& space, const Buffer<double>& buffer, Index count,
              std::vector<double>& values) {
  values.resize(count);
  detail::download(space, buffer.data(), count, values.data());
}

// nvcc takes device lambdas only in public members of a class that has a name outside this file.
class DeviceEngine final : public Engine {
 public:
  DeviceEngine(LAMMPS_NS::LAMMPS* lammps, const Models& models)
      : Engine(lammps), models_(models), evaluator_(space_, models.potentials) {}

  std::string space() const override { return detail::lower_case(Space::name()); }

  void update_host_labels() override {
    atomKK->sync(LAMMPS_NS::Host, TAG_MASK | TYPE_MASK | MASK_MASK);
  }

  void begin_step(const Step& step, Parameters& parameters) override {
    if (parameters.varies()) atomKK->sync(LAMMPS_NS::Host, ALL_MASK);
    if (parameters.refresh() || step.is_new_list) {
      if (!parameters.frame().empty()) upload(space_, parameters.frame(), fparam_);
      if (models_.first().aparams() > 0) upload(space_, parameters.atoms(), aparam_);
    }
    centres_ = atom->nlocal;
    atoms_ = centres_ + atom->nghost;
    if (!parameters.frame().empty()) inputs_.fparam = {fparam_.data(), {models_.first().fparams()}};
    if (models_.first().aparams() > 0) {
      inputs_.aparam = {aparam_.data(), {centres_, models_.first().aparams()}};
    }

    atomKK->sync(device, X_MASK | TYPE_MASK | MASK_MASK);
    take_positions();
    watch_types(step.is_new_list, step.absent_groups);
    if (step.is_new_list) {
      take_list(static_cast<LAMMPS_NS::NeighListKokkos<Space>&>(step.list));
      has_list_ = false;
    }
  }

  const potential::Results& evaluate(std::size_t model, const Needs& needs) override {
    potential::Outputs<Memory> outputs;
    outputs.forces = {room_for(forces_, 3 * atoms_), {atoms_, 3}};
    if (needs.totals) {
      outputs.virial = {room_for(totals_, 10), {3, 3}};
      outputs.energy = {totals_.data() + 9, {}};
    }
    if (needs.atom_energy) outputs.atom_energy = {room_for(atom_energy_, centres_), {centres_}};
    if (needs.atom_virial) outputs.atom_virial = {room_for(atom_virial_, 9 * atoms_), {atoms_, 9}};

    try {
      compute(model, outputs);
      // Rare enough to learn late, when the device has been waited for anyway.
      if (std::exchange(types_changed_(), false)) {
        has_list_ = false;
        compute(model, outputs);
      }
    } catch (const potential::AtomError&) {
      update_host_labels();
      throw;
    }

    if (needs.totals) {
      std::vector<double> totals;
      download(space_, totals_, 10, totals);
      std::copy_n(totals.begin(), 9, results_.virial.begin());
      results_.energy = totals[9];
    }
    if (needs.forces) download(space_, forces_, 3 * atoms_, results_.forces);
    if (needs.atom_energy) download(space_, atom_energy_, centres_, results_.atom_energy);
    if (needs.atom_virial) download(space_, atom_virial_, 9 * atoms_, results_.atom_virial);
    return results_;
  }

  void add_forces(double factor) override {
    atomKK->sync(device, F_MASK);
    const auto target = atomKK->k_f.view<Space>();
    const double* forces = forces_.data();
    // With newton off, LAMMPS neither clears the forces on ghosts nor sends them home.
    const Index cleared = force->newton ? atoms_ : centres_;
    Kokkos::parallel_for(
        "dptab/kk::add_forces", Range(space_, 0, 3 * atoms_), KOKKOS_LAMBDA(Index at) {
          auto& value = target(at / 3, at % 3);
          value = (at / 3 < cleared ? value : 0) + factor * forces[at];
        });
    atomKK->modified(device, F_MASK);
    if (force->newton) return;

    if (comm->nprocs > 1) space_.fence();
    if (lmp->kokkos->reverse_comm_on_host) {
      atomKK->sync(ExecutionSpaceFromDevice<LMPHostType>::space, F_MASK);
    }
    comm->reverse_comm();
    atomKK->sync(device, F_MASK);
  }

  void take_positions() {
    const auto source = atomKK->k_x.view<Space>();
    if constexpr (std::is_same_v<decltype(source)::value_type, double>) {
      if (models_.angstrom == 1 && source.stride(0) == 3 && atoms_ > 0) {
        inputs_.positions = {reinterpret_cast<const double*>(source.data()), {atoms_, 3}};
        return;
      }
    }
    double* positions = room_for(positions_, 3 * atoms_);
    const double angstrom = models_.angstrom;
    Kokkos::parallel_for(
        "dptab/kk::positions", Range(space_, 0, 3 * atoms_),
        KOKKOS_LAMBDA(Index at) { positions[at] = source(at / 3, at % 3) / angstrom; });
    inputs_.positions = {positions, {atoms_, 3}};
  }

  /// Monte Carlo fixes change types under a standing list.
  void watch_types(bool is_new_list, int absent_groups) {
    const auto source = atomKK->k_type.view<Space>();
    const auto groups = atomKK->k_mask.view<Space>();
    std::int32_t* seen = room_for(seen_types_, atoms_);
    bool* changed = types_changed_.data();
    Kokkos::parallel_for(
        "dptab/kk::watch_types", Range(space_, 0, atoms_), KOKKOS_LAMBDA(Index i) {
          const int type = (groups(i) & absent_groups) != 0 ? int{absent_type} : source(i);
          if (!is_new_list && seen[i] != type) *changed = true;
          seen[i] = type;
        });
  }

  void take_list(const LAMMPS_NS::NeighListKokkos<Space>& list) {
    // A hybrid style lists only the atoms of our types, and leaves the other counts undefined.
    std::int32_t* counts = room_for(counts_, centres_);
    const auto rows = list.d_ilist;
    const auto listed = list.d_numneigh;
    Kokkos::parallel_for(
        "dptab/kk::clear_counts", Range(space_, 0, centres_),
        KOKKOS_LAMBDA(Index i) { counts[i] = 0; });
    Kokkos::parallel_for(
        "dptab/kk::counts", Range(space_, 0, list.inum),
        KOKKOS_LAMBDA(Index row) { counts[rows(row)] = listed(rows(row)); });

    list_.counts = {counts, {centres_}};
    list_.index_mask = NEIGHMASK;

    const auto entries = list.d_neighbors;
    const Index capacity = std::max<Index>(entries.extent(1), 1);
    list_.padded = {
        entries.data(), {centres_, capacity}, {Index(entries.stride(0)), Index(entries.stride(1))}};
    if (entries.stride(1) == 1) return;
    // On a GPU, LAMMPS' list suits a thread for each atom, but the evaluator has a wave read a row.
    std::int32_t* by_row = room_for(entries_, centres_ * capacity);
    Kokkos::parallel_for(
        "dptab/kk::transpose", Range(space_, 0, centres_ * capacity), KOKKOS_LAMBDA(Index at) {
          if (at % capacity < counts[at / capacity])
            by_row[at] = entries(at / capacity, at % capacity);
        });
    list_.padded = {by_row, {centres_, capacity}};
  }

 private:
  void prepare() {
    if (mapped_ != models_.types) evaluator_.map_types(mapped_ = models_.types);
    const ArrayRef<const std::int32_t, 1, Memory> types(seen_types_.data(), {atoms_});
    evaluator_.prepare(space_, types, list_);
    has_list_ = true;
  }

  void compute(std::size_t model, const potential::Outputs<Memory>& outputs) {
    if (!has_list_) prepare();
    evaluator_.compute(space_, inputs_, outputs, static_cast<int>(model));
    // At every step, since LAMMPS must never bin the positions that NaN forces would give.
    results_.status = evaluator_.check(space_);
  }

  const Models& models_;
  Space space_;  // the default instance, on which LAMMPS works too
  potential::Evaluator<Space> evaluator_;
  potential::MemberTypes mapped_;  ///< as the evaluator has them; pair_coeff may come again
  bool has_list_ = false;
  Index centres_ = 0;
  Index atoms_ = 0;
  potential::NeighbourList<Memory> list_;
  potential::Inputs<Memory> inputs_;
  potential::Results results_;
  Kokkos::View<bool, Kokkos::SharedHostPinnedSpace> types_changed_{"dptab/kk"};
  Buffer<std::int32_t> seen_types_{"dptab/kk::seen_types"};
  Buffer<std::int32_t> counts_{"dptab/kk::counts"};
  Buffer<std::int32_t> entries_{"dptab/kk::entries"};
  Buffer<double> positions_{"dptab/kk::positions"};
  Buffer<double> fparam_{"dptab/kk::fparam"};
  Buffer<double> aparam_{"dptab/kk::aparam"};
  Buffer<double> forces_{"dptab/kk::forces"};
  Buffer<double> totals_{"dptab/kk::totals"};
  Buffer<double> atom_energy_{"dptab/kk::atom_energy"};
  Buffer<double> atom_virial_{"dptab/kk::atom_virial"};
};

}  // namespace kk

PairDptabKokkos::PairDptabKokkos(LAMMPS_NS::LAMMPS* lammps) : PairDptab(lammps) {
  if (!lmp->kokkos) fail_everywhere(lmp, "dptab/kk needs the command-line option -k on");
  kokkosable = 1;
  execution_space = kk::device;
  datamask_read = X_MASK | F_MASK | TYPE_MASK | MASK_MASK;
  datamask_modify = F_MASK;
}

void PairDptabKokkos::init_style() {
  PairDptab::init_style();
  if (!force->newton && !atom->avec->comm_f_only) {
    fail_everywhere(lmp, "with this atom style, dptab/kk needs -pk kokkos newton on neigh half");
  }
  LAMMPS_NS::NeighRequest* request = neighbor->find_request(this);
  request->set_kokkos_host(0);
  request->set_kokkos_device(1);
}

std::unique_ptr<Engine> PairDptabKokkos::make_engine(const Models& models) {
  return std::make_unique<kk::DeviceEngine>(lmp, models);
}

}  // namespace dptab::lammps
