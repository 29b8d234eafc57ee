#include "cli/batches/summary.hpp"

#include <algorithm>
#include <iomanip>
#include <iostream>

#include "cli/console.hpp"
#include "cli/runtime.hpp"

namespace dptab::cli {
namespace {

using detail::concat;

constexpr std::size_t most_named_faults = 1000;

}  // namespace

void RunSummary::Tally::add(const io::Frame& frame, std::int64_t more) {
  if (more == 0) return;
  if (frames++ == 0) first = frame.where;
  atoms += more;
}

void RunSummary::Tally::warn_that(const std::string& start, const std::string& what) const {
  if (atoms == 0) return;
  warn(concat(start, counted(atoms, "atom"), " in ", counted(frames, "frame"), ' ', what,
              " (first in ", first, ")"));
}

RunSummary::RunSummary(const Models& models, const ModelSettings& settings)
    : models_(models), settings_(settings), members_(models.all().size()) {}

std::string RunSummary::start_of_message(std::size_t model) const {
  return members_.size() > 1 ? models_.path(model) + ": " : "";
}

void RunSummary::set_tables(std::size_t model, const potential::Report& report) {
  if (report.why_exact != members_[model].report.why_exact && !report.why_exact.empty()) {
    note(start_of_message(model) +
         "evaluating the networks without tables, which is slower: " + report.why_exact);
  }
  members_[model].report = report;
}

void RunSummary::add(const io::Frame& frame, const std::vector<potential::Results>& results) {
  if (results.empty()) {
    if (++bad_frames_ <= most_named_faults) faults_.push_back(frame.fault);
    return;
  }
  ++frames_;
  atoms_ += frame.atoms();
  for (std::size_t model = 0; model < results.size(); ++model) {
    const potential::Status& status = results[model].status;
    Member& member = members_[model];
    member.close_atoms += status.close_atoms;
    member.truncated.add(frame, status.truncated_atoms);
    member.closer_than_training.add(frame, status.closer_than_training);
    member.beyond_stored_tables.add(frame, status.beyond_stored_tables);
  }
}

void RunSummary::require_results() const {
  if (frames_ > 0) return;
  if (faults_.empty()) throw Error("no frame is selected");
  if (bad_frames_ == 1) throw Error(faults_.front());
  throw Error(concat(faults_.front(), "; none of the ", bad_frames_, " frames can be evaluated"));
}

std::string RunSummary::work() const {
  const bool has_tables = std::any_of(members_.begin(), members_.end(), [](const Member& member) {
    return !member.report.tables.empty();
  });
  const bool mixed = settings_.options.precision == potential::Precision::mixed;
  const std::string method = !has_tables ? "exact" : mixed ? "tables, mixed" : "tables, f64";
  std::string space = settings_.space;
  if (space == "openmp" || space == "threads") space += ", " + describe_space(space);
  return concat("Evaluated ", counted(frames_, "frame"), " with ", counted(atoms_, "atom"),
                members_.size() > 1 ? " by " + counted(members_.size(), "model") : "", " in ",
                std::setprecision(3), seconds_, " s (", space, ", ", method, ").");
}

std::string RunSummary::wrote(const std::string& what) const {
  const std::string lack = ", without results for " + counted(bad_frames_, "bad frame");
  return "Wrote " + what + (is_complete() ? "" : lack) + ".";
}

ExitCode RunSummary::finish() const {
  std::cout.flush();
  for (std::size_t model = 0; model < members_.size(); ++model) print_warnings(model);
  for (const std::string& fault : faults_) report_error(fault);
  if (bad_frames_ > faults_.size()) {
    report_error("and " + counted(bad_frames_ - faults_.size(), "more bad frame"));
  }
  return is_complete() ? success : bad_input;
}

void RunSummary::print_warnings(std::size_t index) const {
  const potential::Model& model = *models_.all()[index];
  const Member& member = members_[index];
  const std::string start = start_of_message(index);
  if (member.close_atoms > 0) {
    note(concat(start, counted(member.close_atoms, "atom"), " had a neighbour within ",
                std::setprecision(3), member.report.table_distance,
                " Å, where the tables end, and took the exact path"));
  }
  const bool by_type = model.truncation == potential::Truncation::nearest_by_type;
  member.truncated.warn_that(
      start, concat("had more neighbours than the model's sel and lost the farthest",
                    by_type ? " of each type, as in DeePMD-kit's TensorFlow"
                            : ", as in DeePMD-kit's PyTorch",
                    " back end; the ", name_of(model.property()), " is not smooth there"));
  member.closer_than_training.warn_that(
      start,
      concat("had a neighbour closer than any in the model's training data, ", std::setprecision(3),
             model.min_nbor_dist.value_or(0), " Å; the model extrapolates there"));
  member.beyond_stored_tables.warn_that(
      start,
      "lay beyond the tables that the compressed model stores, which go on as straight lines "
      "there; the uncompressed model has no such limit");
}

}  // namespace dptab::cli
