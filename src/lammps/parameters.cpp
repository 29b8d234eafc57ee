#include "lammps/parameters.hpp"

#include <dptab/core/error.hpp>

#include "atom.h"
#include "compute.h"
#include "fix.h"
#include "modify.h"
#include "update.h"

namespace dptab::lammps {
namespace {

using Kind = ParameterSource::Kind;

template <class... Parts>
[[noreturn]] void refuse(const ParameterSource& source, const Parts&... parts) {
  detail::fail(source.keyword.c_str(), parts...);
}

void check_count(const ParameterSource& source, const char* name, int count, bool has_default) {
  if (source.kind == Kind::none) {
    if (count > 0 && !has_default) {
      throw Error(detail::concat("the model needs ", name, " (", count, " values)"));
    }
  } else if (count == 0) {
    refuse(source, "the model takes no ", name);
  } else if (source.kind == Kind::constant && static_cast<int>(source.values.size()) != count) {
    refuse(source, "the model takes ", count, " values, got ", source.values.size());
  }
}

}  // namespace

Parameters::Parameters(LAMMPS_NS::LAMMPS* lammps, const Settings& settings,
                       const potential::Model& model)
    : Pointers(lammps),
      frame_source_(settings.fparam),
      atom_source_(settings.aparam),
      frame_count_(model.fparams()),
      atom_count_(model.aparams()),
      frame_(settings.fparam.values) {
  check_count(frame_source_, "fparam", frame_count_, !model.default_fparam().empty());
  check_count(atom_source_, "aparam", atom_count_, false);
}

LAMMPS_NS::Compute* Parameters::find_compute(const ParameterSource& source) const {
  const int index = modify->find_compute(source.id);
  if (index < 0) refuse(source, "there is no compute '", source.id, "'");
  LAMMPS_NS::Compute* compute = modify->compute[index];
  if (compute->peflag || compute->peatomflag || compute->pressflag || compute->pressatomflag) {
    refuse(source, "compute '", source.id, "' needs the results of this pair style");
  }
  return compute;
}

void Parameters::connect() {
  if (frame_source_.kind == Kind::compute) {
    frame_compute_ = find_compute(frame_source_);
    if (!(frame_count_ == 1 ? frame_compute_->scalar_flag : frame_compute_->vector_flag)) {
      refuse(frame_source_, "compute '", frame_source_.id, "' has no global ",
             frame_count_ == 1 ? "scalar" : "vector");
    }
  }
  if (frame_source_.kind == Kind::fix) {
    const int index = modify->find_fix(frame_source_.id);
    if (index < 0) refuse(frame_source_, "there is no fix '", frame_source_.id, "'");
    frame_fix_ = modify->fix[index];
    const int first = frame_source_.index;
    if (first == 0 && !frame_fix_->scalar_flag) {
      refuse(frame_source_, "fix '", frame_source_.id, "' has no global scalar");
    }
    if (first > 0 &&
        (!frame_fix_->vector_flag || first - 1 > frame_fix_->size_vector - frame_count_)) {
      refuse(frame_source_, "fix '", frame_source_.id, "' has no global vector with ", frame_count_,
             " values from index ", first);
    }
  }
  if (atom_source_.kind == Kind::compute) {
    atom_compute_ = find_compute(atom_source_);
    const int columns = atom_compute_->peratom_flag ? atom_compute_->size_peratom_cols : -1;
    if (atom_count_ == 1 ? columns != 0 : columns < atom_count_) {
      refuse(atom_source_, "compute '", atom_source_.id, "' does not give ", atom_count_,
             " values for each atom");
    }
  }
}

bool Parameters::refresh() {
  if (frame_compute_ || atom_compute_) {
    // Otherwise a compute that these use would keep its value from the last output.
    modify->clearstep_compute();
    for (LAMMPS_NS::Compute* compute : {frame_compute_, atom_compute_}) {
      // LAMMPS sets computes up only after the first forces, too late for a temperature.
      if (compute && update->setupflag) compute->setup();
    }
  }
  if (frame_compute_) read_frame_compute();
  if (frame_fix_) read_frame_fix();
  if (atom_compute_) read_atom_compute();
  const std::size_t size = static_cast<std::size_t>(atom->nlocal) * atom_count_;
  if (atoms_.size() == size) return varies();
  atoms_.resize(size);
  for (std::size_t at = 0; at < size; ++at) atoms_[at] = atom_source_.values[at % atom_count_];
  return true;
}

void Parameters::read_frame_compute() {
  // These are mid-step values, which a pressure must not take for those of the step's end.
  if (frame_count_ == 1) {
    frame_.assign(1, frame_compute_->compute_scalar());
    frame_compute_->invoked_scalar = -1;
    return;
  }
  frame_compute_->compute_vector();
  frame_compute_->invoked_vector = -1;
  if (frame_compute_->size_vector < frame_count_) {
    refuse(frame_source_, "compute '", frame_source_.id, "' gave ", frame_compute_->size_vector,
           " values, but the model takes ", frame_count_);
  }
  frame_.assign(frame_compute_->vector, frame_compute_->vector + frame_count_);
}

void Parameters::read_frame_fix() {
  const int first = frame_source_.index;
  frame_.assign(frame_count_, first == 0 ? frame_fix_->compute_scalar() : 0);
  for (int at = 0; first > 0 && at < frame_count_; ++at) {
    frame_[at] = frame_fix_->compute_vector(first - 1 + at);
  }
}

void Parameters::read_atom_compute() {
  atom_compute_->compute_peratom();
  atoms_.clear();
  for (int i = 0; i < atom->nlocal; ++i) {
    const double* row =
        atom_count_ == 1 ? atom_compute_->vector_atom + i : atom_compute_->array_atom[i];
    atoms_.insert(atoms_.end(), row, row + atom_count_);
  }
}

}  // namespace dptab::lammps
