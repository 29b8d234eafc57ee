#include "lammps/pair_dptab.hpp"

#include <algorithm>
#include <cstring>
#include <dptab/io/model.hpp>

#include "atom.h"
#include "core/runtime.hpp"
#include "force.h"
#include "isolation/report_use.h"
#include "lammps/deviation.hpp"
#include "lammps/exclusions.hpp"
#include "lammps/host.hpp"
#include "lammps/host_engine.hpp"
#include "lammps/report.hpp"
#include "memory.h"
#include "neigh_list.h"
#include "neighbor.h"
#include "update.h"

namespace dptab::lammps {
namespace {

/// LAMMPS' xx, yy, zz, xy, xz, yz, yx, zx, zy in our row-major virial.
constexpr int virial_entries[9] = {0, 4, 8, 3, 6, 7, 1, 2, 5};
/// Boltzmann's constant in metal units, which relates every other unit of energy to the eV.
constexpr double metal_boltzmann = 8.617343e-5;

/// Tables that follow the types are built for those on any rank, so that all ranks have the same.
void expect_present_types(LAMMPS_NS::LAMMPS* lammps, const Models& models) {
  const LAMMPS_NS::Atom& atom = *lammps->atom;
  std::vector<int> present(atom.ntypes + 1);
  for (int i = 0; i < atom.nlocal; ++i) {
    if (atom.type[i] > 0 && atom.type[i] <= atom.ntypes) present[atom.type[i]] = 1;
  }
  present = largest_of_ranks(lammps, std::move(present));
  on_all_ranks(lammps, [&] {
    for (std::size_t index = 0; index < models.potentials.size(); ++index) {
      std::vector<std::int32_t> types = models.types[index];
      for (std::size_t type = 0; type < types.size(); ++type) {
        if (present[type] == 0) types[type] = potential::no_type;
      }
      models.potentials[index].expect_types(types);
    }
  });
}

/// Whether each pair of types belongs to one sub-style alone.
bool is_exclusive_hybrid(const std::string& style) {
  return style == "hybrid" || style == "hybrid/kk" || style == "hybrid/omp";
}

}  // namespace

PairDptab::PairDptab(LAMMPS_NS::LAMMPS* lammps) : Pair(lammps) {
  single_enable = 0;
  one_coeff = 1;
  manybody_flag = 1;
  no_virial_fdotr_compute = 1;
  centroidstressflag = LAMMPS_NS::CENTROID_AVAIL;
  comm_reverse = comm_reverse_off = 9;
}

PairDptab::~PairDptab() {
  // A program may delete LAMMPS after Kokkos has ended, which would abort on a free.
  if (!runtime::running()) static_cast<void>(engine_.release());
  if (!allocated) return;
  memory->destroy(setflag);
  memory->destroy(cutsq);
  memory->destroy(scale_);
}

void PairDptab::settings(int count, char** words) {
  Settings given;
  on_all_ranks(lmp, [&] { given = parse_settings({words, words + count}); });
  start_kokkos(lmp);

  // LAMMPS reuses this object for a second pair_style command, which needs its own pair_coeff.
  engine_.reset();
  deviation_.reset();
  models_ = std::make_unique<Models>();
  models_->space = given.space;
  for (const std::string& path : given.models) {
    const std::string bytes = read_on_first_rank(lmp, [&] { return io::read_model_bytes(path); });
    on_all_ranks(lmp, [&] { models_->add(path, bytes, given); });
  }
  report_ = std::make_unique<Report>(lmp, *models_);
  on_all_ranks(lmp, [&] {
    parameters_ = std::make_unique<Parameters>(lmp, given, models_->first());
    if (given.models.size() > 1 && given.deviation.every > 0) {
      const bool append = restarted_ || update->ntimestep > 0;
      deviation_ = std::make_unique<Deviation>(lmp, given.deviation, append);
    }
    engine_ = make_engine(*models_);
  });
  dptab_report_use();
}

std::unique_ptr<Engine> PairDptab::make_engine(const Models& models) {
  return make_host_engine(lmp, models, [this](std::vector<double> values, int width) {
    return send_home(std::move(values), width);
  });
}

void PairDptab::coeff(int count, char** words) {
  if (!engine_) fail_everywhere(lmp, "restart files do not hold the model; repeat pair_style");
  if (std::strcmp(update->unit_style, "lj") == 0) {
    fail_everywhere(lmp, "units lj are not supported, since a model is in eV and angstrom");
  }
  models_->angstrom = force->angstrom;
  models_->electronvolt = force->boltz / metal_boltzmann;

  // LAMMPS has checked that the first two words are "* *".
  const int types = atom->ntypes;
  std::string warning;
  on_all_ranks(lmp, [&] {
    warning = models_->map_types({words + std::min(count, 2), words + count}, types);
  });
  warn(lmp, warning);

  if (!allocated) {
    memory->create(setflag, types + 1, types + 1, "pair:setflag");
    memory->create(cutsq, types + 1, types + 1, "pair:cutsq");
    memory->create(scale_, types + 1, types + 1, "pair:scale");
    allocated = 1;
  }
  const bool claim_all = !is_exclusive_hybrid(force->pair_style);
  for (int i = 1; i <= types; ++i) {
    for (int j = 1; j <= types; ++j) {
      setflag[i][j] = claim_all || (models_->is_mapped(i) && models_->is_mapped(j));
      scale_[i][j] = 1;
    }
  }
}

void PairDptab::init_style() {
  if (!engine_ || models_->types.empty()) {
    fail_everywhere(lmp, "pair_style and then pair_coeff must precede the run");
  }
  if (neighbor->includegroup) fail_everywhere(lmp, "neigh_modify include is not supported");
  if (deviation_ && deviation_->needs_ids() && !atom->tag_enable) {
    fail_everywhere(lmp, "atomic: needs atom IDs");
  }
  on_all_ranks(lmp, [&] { parameters_->connect(); });
  request_full_list(lmp, this, instance_me);
  expect_present_types(lmp, *models_);
  report_->describe_models(engine_->space());
}

double PairDptab::init_one(int, int) { return models_->cutoff(); }

void* PairDptab::extract(const char* name, int& dimensions) {
  dimensions = 2;
  return std::strcmp(name, "scale") == 0 ? scale_ : nullptr;
}

// A restart file holds only the style's name, which tells a later pair_style to append deviations.
void PairDptab::write_restart(FILE*) {}
void PairDptab::read_restart(FILE*) { restarted_ = true; }

void PairDptab::compute(int eflag, int vflag) {
  ev_init(eflag, vflag);
  const bool is_new_list = neighbor->ago == 0 || neighbor->ncalls != lists_seen_;
  lists_seen_ = neighbor->ncalls;
  if (is_new_list) check_list();
  const double factor = scale() * models_->electronvolt;

  const bool deviation_due = deviation_ && deviation_->is_due();
  Needs needs;
  needs.totals = eflag_global || vflag_global || deviation_due;
  needs.forces = deviation_due;
  needs.atom_energy = eflag_atom;
  needs.atom_virial = vflag_atom || cvflag_atom;

  on_this_rank(lmp, [&] {
    engine_->begin_step({*list, is_new_list, absent_groups(lmp)}, *parameters_);
    const potential::Results& results = engine_->evaluate(0, needs);
    report_->add(results.status);
    engine_->add_forces(factor / models_->angstrom);
    tally(results, factor);
    if (deviation_due) write_deviation(results);
  });
  // On these steps the ranks wait for each other anyway.
  if (is_new_list || eflag_global || update->ntimestep == update->laststep) report_->warn_of_news();
}

void PairDptab::check_list() {
  if (list_bonded_pairs(lmp)) report_->note_bonded_pairs();
  check_exclusions(lmp, *models_, *engine_);
  for (int i = 1; list->ijskip && i <= atom->ntypes; ++i) {
    for (int j = i; j <= atom->ntypes; ++j) {
      if (list->ijskip[i][j] && models_->is_mapped(i) && models_->is_mapped(j)) {
        fail_everywhere(lmp, detail::concat("a later pair_coeff took the types ", i, " and ", j,
                                            " from the model; use hybrid/overlay to add to it"));
      }
    }
  }
}

/// A many-body energy has no share for a pair of types, so `fix adapt` must scale all alike.
double PairDptab::scale() const {
  const double* common = nullptr;
  for (int i = 1; i <= atom->ntypes; ++i) {
    for (int j = i; j <= atom->ntypes; ++j) {
      if (!models_->is_mapped(i) || !models_->is_mapped(j)) continue;
      if (!common) common = &scale_[i][j];
      if (scale_[i][j] != *common) {
        fail_everywhere(lmp, "scale must be the same for all types; give fix adapt '* *'");
      }
    }
  }
  return common ? *common : 1;
}

void PairDptab::tally(const potential::Results& results, double factor) {
  if (eflag_global) eng_vdwl += factor * results.energy;
  for (int k = 0; vflag_global && k < 6; ++k) {
    virial[k] += factor * results.virial[virial_entries[k]];
  }
  for (int i = 0; eflag_atom && i < atom->nlocal; ++i) eatom[i] += factor * results.atom_energy[i];
  if (!vflag_atom && !cvflag_atom) return;

  // With newton on, the computes collect the ghosts' shares themselves.
  const std::vector<double> shares =
      force->newton_pair ? results.atom_virial : send_home(results.atom_virial, 9);
  for (std::size_t i = 0; i < shares.size() / 9; ++i) {
    for (int k = 0; k < 9; ++k) {
      const double share = factor * shares[9 * i + virial_entries[k]];
      if (vflag_atom && k < 6) vatom[i][k] += share;
      if (cvflag_atom) cvatom[i][k] += share;
    }
  }
}

void PairDptab::write_deviation(const potential::Results& first) {
  Needs needs;
  needs.totals = needs.forces = true;
  std::vector<Prediction> predictions;
  for (std::size_t model = 0; model < models_->potentials.size(); ++model) {
    const potential::Results& results = model == 0 ? first : engine_->evaluate(model, needs);
    report_->add(results.status);
    Prediction prediction{send_home(results.forces, 3), results.virial};
    for (double& value : prediction.forces) value *= models_->electronvolt / models_->angstrom;
    for (double& value : prediction.virial) value *= models_->electronvolt;
    predictions.push_back(std::move(prediction));
  }
  if (deviation_->needs_ids()) engine_->update_host_labels();
  deviation_->write(predictions);
}

std::vector<double> PairDptab::send_home(std::vector<double> values, int width) {
  travelling_ = std::move(values);
  travelling_width_ = width;
  reverse_communicate(lmp, this);
  travelling_.resize(static_cast<std::size_t>(atom->nlocal) * width);
  return std::move(travelling_);
}

int PairDptab::pack_reverse_comm(int count, int first, double* buffer) {
  const std::ptrdiff_t width = travelling_width_;
  std::copy_n(travelling_.begin() + first * width, count * width, buffer);
  return count * travelling_width_;
}

void PairDptab::unpack_reverse_comm(int count, int* atoms, double* buffer) {
  const std::size_t width = travelling_width_;
  for (int row = 0; row < count; ++row) {
    for (std::size_t k = 0; k < width; ++k) travelling_[atoms[row] * width + k] += *buffer++;
  }
}

}  // namespace dptab::lammps

/// For plugin.cpp.
extern "C" void* dptab_create_pair(void* lmp) {
  return new dptab::lammps::PairDptab(static_cast<LAMMPS_NS::LAMMPS*>(lmp));
}
