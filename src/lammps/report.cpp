#include "lammps/report.hpp"

#include <iomanip>
#include <sstream>

#include "atom.h"
#include "lammps/host.hpp"
#include "update.h"

namespace dptab::lammps {
namespace {

std::string describe(const Models& models, std::size_t index, const std::string& space) {
  const potential::Potential& potential = models.potentials[index];
  const potential::Model& model = potential.model();
  std::ostringstream line;
  line << "dptab: " << models.paths[index];
  if (!model.origin.empty()) line << " (" << model.origin << ")";

  line << ", types";
  const std::vector<std::int32_t>& types = models.types[index];
  for (std::size_t type = 1; type < types.size(); ++type) {
    line << ' ' << type << '='
         << (types[type] == potential::no_type ? "NULL" : model.type_map[types[type]]);
  }

  line << ", space " << space << ", precision ";
  if (potential.report().tables.empty()) {
    line << "double, no tables";
  } else {
    line << (potential.options().precision == potential::Precision::mixed ? "mixed" : "double")
         << ", table error " << std::setprecision(2) << potential.report().force_error << " eV/A";
  }
  return line.str() + '\n';
}

}  // namespace

Report::Report(LAMMPS_NS::LAMMPS* lammps, const Models& models)
    : Pointers(lammps), models_(models) {
  for (std::size_t index = 0; index < models.paths.size(); ++index) {
    const potential::Potential& potential = models.potentials[index];
    const std::string prefix = models.paths[index] + ": ";
    for (const std::string& note : potential.model().notes) warn(lmp, prefix + note);
  }
  warn_of_missing_tables();
}

void Report::warn_of_missing_tables() {
  why_exact_.resize(models_.paths.size());
  for (std::size_t index = 0; index < why_exact_.size(); ++index) {
    const potential::Potential& potential = models_.potentials[index];
    if (potential.awaits_types() || potential.report().why_exact == why_exact_[index]) continue;
    why_exact_[index] = potential.report().why_exact;
    warn(lmp, models_.paths[index] + ": " + why_exact_[index]);
  }
}

void Report::describe_models(const std::string& space) {
  std::string lines;
  for (std::size_t index = 0; index < models_.paths.size(); ++index) {
    lines += describe(models_, index, space);
  }
  if (lines != description_) log(lmp, lines);
  description_ = std::move(lines);
  warn_of_missing_tables();
}

void Report::note_bonded_pairs() {
  if (noted_bonded_pairs_ || atom->nbonds == 0) return;
  noted_bonded_pairs_ = true;
  log(lmp, "dptab: bonded pairs stay in the neighbour lists, so the model sees all atoms\n");
}

void Report::add(const potential::Status& status) {
  if (status.truncated_atoms > 0) met_.set(truncated);
  if (status.closer_than_training > 0) met_.set(closer_than_training);
  if (status.beyond_stored_tables > 0) met_.set(beyond_stored_tables);
}

void Report::warn_of_news() {
  const std::bitset<events> news = on_any_rank(lmp, met_) & ~warned_;
  warned_ |= news;
  const auto tell = [&](Event event, const char* text) {
    if (news[event]) warn(lmp, detail::concat("by step ", update->ntimestep, ", ", text));
  };
  tell(truncated,
       "an atom had more neighbours than the model's sel; the farthest are dropped, so energy is "
       "not conserved");
  tell(closer_than_training,
       "two atoms were closer than any pair in the model's training, so its forces may be "
       "unphysical");
  tell(beyond_stored_tables,
       "an atom was beyond the stored tables of a compressed model, which go on linearly there");
}

}  // namespace dptab::lammps
