#include "c_api/open_model.hpp"

#include <algorithm>
#include <utility>

#include "core/borrowed_threads.hpp"

namespace dptab::c_api {
namespace {

bool has_attention(const potential::Model& model) {
  return std::any_of(model.descriptors.begin(), model.descriptors.end(),
                     [](const auto& each) { return !each.attention.layers.empty(); }) ||
         std::any_of(model.members.begin(), model.members.end(),
                     [](const auto& each) { return has_attention(each.model); });
}

/// The size does not come from a clock, so that a batch gives the same bits on every run.
std::int64_t batch_atoms_for(const potential::Potential& tables, const std::string& space) {
  constexpr std::int64_t on_gpu = 1 << 18;
  constexpr std::int64_t for_each_thread = 1 << 11;
  constexpr std::int64_t cost_without_tables = 8;
  const std::int64_t threads = space == "serial" ? 1 : detail::openmp_threads().count;
  const std::int64_t atoms = space == "cuda" || space == "hip" ? on_gpu : for_each_thread * threads;
  const bool is_slow =
      (!tables.awaits_types() && tables.report().tables.empty()) || has_attention(tables.model());
  return is_slow ? atoms / cost_without_tables : atoms;
}

}  // namespace

OpenModel::OpenModel(potential::Model source, const Settings& settings)
    : tables_(std::move(source), settings.options),
      space_(settings.space.empty() ? potential::Calculator::spaces().front() : settings.space),
      batch_atoms_(batch_atoms_for(tables_, space_)),
      awaits_why_exact_(tables_.awaits_types()) {}

std::vector<std::string> OpenModel::notes() const {
  std::vector<std::string> notes = model().notes;
  if (!awaits_why_exact_ && !report().why_exact.empty()) notes.push_back(report().why_exact);
  return notes;
}

std::vector<std::string> OpenModel::new_warnings(const potential::Status& status,
                                                 bool repeat_truncation) {
  using dptab::detail::concat;
  std::vector<std::string> warnings;
  if (awaits_why_exact_ && !tables_.awaits_types() && !report().why_exact.empty()) {
    warnings.push_back(report().why_exact);
    awaits_why_exact_ = false;
  }
  if (status.truncated_atoms > 0 &&
      (!std::exchange(told_of_truncation_, true) || repeat_truncation)) {
    warnings.push_back(
        concat("atoms with more neighbours than the model's sel: ", status.truncated_atoms,
               "; the farthest were dropped, so energy is not conserved"));
  }
  if (status.closer_than_training > 0 && !std::exchange(told_of_close_pairs_, true)) {
    warnings.push_back(concat(
        "atoms with a neighbour closer than any pair in training: ", status.closer_than_training,
        "; the model is extrapolating (said only once)"));
  }
  if (status.beyond_stored_tables > 0 && !std::exchange(told_of_stored_tables_, true)) {
    warnings.push_back(
        concat("atoms beyond the tables of this compressed model: ", status.beyond_stored_tables,
               "; the tables were continued linearly (said only once)"));
  }
  return warnings;
}

}  // namespace dptab::c_api
