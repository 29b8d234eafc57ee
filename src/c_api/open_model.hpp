#pragma once

#include <dptab/potential/calculator.hpp>
#include <optional>
#include <string>
#include <vector>

#include "c_api/settings.hpp"

namespace dptab::c_api {

/// A model with its tables and its calculator, which remembers what the user has been told.
class OpenModel {
 public:
  /// Kokkos must be running.
  OpenModel(potential::Model source, const Settings& settings);

  const potential::Model& model() const { return tables_.model(); }
  const potential::Report& report() const { return tables_.report(); }
  const potential::Potential& tables() const { return tables_; }
  /// The first call makes it, so a model that only serves in a committee has none.
  potential::Calculator& calculator() {
    return calculator_ ? *calculator_ : calculator_.emplace(tables_, space_);
  }
  const std::string& space() const { return space_; }
  /// The atoms of a batch that keeps the device busy for less than about a second.
  std::int64_t batch_atoms() const { return batch_atoms_; }

  /// What the reader mended or assumed, and why there are no tables; a sentence each.
  std::vector<std::string> notes() const;

  /// The warnings of `status` that were not given before. With `repeat_truncation`, that of
  /// dropped neighbours is given every time.
  std::vector<std::string> new_warnings(const potential::Status& status, bool repeat_truncation);

 private:
  potential::Potential tables_;
  std::optional<potential::Calculator> calculator_;
  std::string space_;
  std::int64_t batch_atoms_;
  bool awaits_why_exact_;  ///< tables that follow the types can fail only once those are known
  bool told_of_truncation_ = false;
  bool told_of_close_pairs_ = false;
  bool told_of_stored_tables_ = false;
};

}  // namespace dptab::c_api
