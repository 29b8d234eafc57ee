#include "lammps/host_engine.hpp"

#include <algorithm>
#include <utility>

#include "atom.h"
#include "force.h"
#include "lammps/host.hpp"
#include "neigh_list.h"

namespace dptab::lammps {
namespace {

std::string choose_space(LAMMPS_NS::LAMMPS* lmp, const std::string& wanted) {
  if (!wanted.empty()) return wanted;
  const std::vector<std::string> spaces = potential::Calculator::spaces();
  const bool has_serial = spaces.front() == "openmp" && spaces.back() == "serial";
  return has_serial && is_single_threaded(lmp) ? "serial" : spaces.front();
}

class HostEngine final : public Engine {
 public:
  HostEngine(LAMMPS_NS::LAMMPS* lammps, const Models& models, SendHome send_home)
      : Engine(lammps),
        models_(models),
        space_(choose_space(lammps, models.space)),
        send_home_(std::move(send_home)),
        committee_(models.potentials, space_) {}

  std::string space() const override { return space_; }

  void begin_step(const Step& step, Parameters& parameters) override {
    parameters.refresh();
    request_.fparam = parameters.frame();
    request_.aparam = parameters.atoms();

    const std::size_t atoms = atom->nlocal + atom->nghost;
    if (step.is_new_list) copy_list(step.list);
    // Monte Carlo fixes change types under a standing list.
    bool changed = step.is_new_list;
    types_.resize(atoms);
    for (std::size_t i = 0; i < atoms; ++i) {
      const int type = (atom->mask[i] & step.absent_groups) != 0 ? absent_type : atom->type[i];
      changed |= std::exchange(types_[i], type) != type;
    }
    if (changed) has_list_ = false;

    request_.positions = {atoms > 0 ? atom->x[0] : nullptr, 3 * atoms};
    if (models_.angstrom != 1) {
      positions_.assign(request_.positions.data, request_.positions.data + 3 * atoms);
      for (double& value : positions_) value /= models_.angstrom;
      request_.positions = positions_;
    }
  }

  const potential::Results& evaluate(std::size_t model, const Needs& needs) override {
    if (!has_list_) {
      if (mapped_ != models_.types) committee_.map_types(mapped_ = models_.types);
      committee_.set_neighbours(types_, offsets_, indices_);
      has_list_ = true;
    }
    request_.atom_virial = needs.atom_virial;
    last_ = &committee_.evaluate(static_cast<int>(model), request_);
    return *last_;
  }

  void add_forces(double factor) override {
    const auto add = [&](const std::vector<double>& forces) {
      for (std::size_t at = 0; at < forces.size(); ++at) atom->f[0][at] += factor * forces[at];
    };
    if (force->newton_pair) {
      add(last_->forces);
    } else {
      add(send_home_(last_->forces, 3));
    }
  }

 private:
  void copy_list(const LAMMPS_NS::NeighList& list) {
    // A hybrid style lists only the atoms of our types.
    offsets_.assign(atom->nlocal + 1, 0);
    for (int row = 0; row < list.inum; ++row) {
      offsets_[list.ilist[row] + 1] = list.numneigh[list.ilist[row]];
    }
    for (int i = 0; i < atom->nlocal; ++i) offsets_[i + 1] += offsets_[i];
    indices_.resize(offsets_.back());
    for (int row = 0; row < list.inum; ++row) {
      const int i = list.ilist[row];
      std::transform(list.firstneigh[i], list.firstneigh[i] + list.numneigh[i],
                     indices_.begin() + offsets_[i], [](int entry) { return entry & NEIGHMASK; });
    }
    if (!is_full()) throw Error("LAMMPS gave a half neighbour list when asked for a full one");
  }

  /// Whether the first pair of local atoms is listed from both ends.
  bool is_full() const {
    const auto row = [&](int i) { return indices_.begin() + offsets_[i]; };
    for (int i = 0; i < atom->nlocal; ++i) {
      const auto j = std::find_if(row(i), row(i + 1), [&](int k) { return k < atom->nlocal; });
      if (j != row(i + 1)) return std::find(row(*j), row(*j + 1), i) != row(*j + 1);
    }
    return true;
  }

  const Models& models_;
  std::string space_;
  SendHome send_home_;
  potential::Committee committee_;
  potential::MemberTypes mapped_;  ///< as the committee has them; pair_coeff may come again
  bool has_list_ = false;
  std::vector<std::int32_t> types_;
  std::vector<std::int64_t> offsets_;
  std::vector<std::int32_t> indices_;
  std::vector<double> positions_;
  potential::Request request_;
  const potential::Results* last_ = nullptr;
};

}  // namespace

std::unique_ptr<Engine> make_host_engine(LAMMPS_NS::LAMMPS* lmp, const Models& models,
                                         SendHome send_home) {
  return std::make_unique<HostEngine>(lmp, models, std::move(send_home));
}

}  // namespace dptab::lammps
