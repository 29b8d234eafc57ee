#pragma once

#include <chrono>

#include "cli/batches/models.hpp"
#include "cli/settings.hpp"

namespace dptab::cli {

/// What the user is told about a run beside its results. One thread may call `add` while another
/// calls `add_time` and `set_tables`.
class RunSummary {
 public:
  RunSummary(const Models& models, const ModelSettings& settings);

  /// Prints a note if the model has to do without tables.
  void set_tables(std::size_t model, const potential::Report& report);
  void add_time(std::chrono::duration<double> time) { seconds_ += time.count(); }
  /// `results` are those of each model, or none for a bad frame.
  void add(const io::Frame& frame, const std::vector<potential::Results>& results);
  /// Throws the first fault if no frame was sound, since the cause is then likely one for all.
  void require_results() const;

  bool is_complete() const { return bad_frames_ == 0; }
  /// Such as "Evaluated 2 frames with ...".
  std::string work() const;
  /// Such as "Wrote out.xyz.", and what it lacks.
  std::string wrote(const std::string& what) const;
  /// Prints the warnings and names the bad frames.
  ExitCode finish() const;

 private:
  /// The atoms that one field of `Status` has counted.
  struct Tally {
    void add(const io::Frame& frame, std::int64_t more);
    /// Warns "`start`3 atoms in 2 frames `what` (first in ...)", unless there were none.
    void warn_that(const std::string& start, const std::string& what) const;

    std::size_t atoms = 0;
    std::size_t frames = 0;
    std::string first;
  };
  struct Member {
    potential::Report report;
    std::size_t close_atoms = 0;
    Tally truncated, closer_than_training, beyond_stored_tables;
  };

  /// Names the model if there are several.
  std::string start_of_message(std::size_t model) const;
  void print_warnings(std::size_t model) const;

  const Models& models_;
  const ModelSettings& settings_;
  std::vector<Member> members_;
  std::size_t frames_ = 0;
  std::size_t atoms_ = 0;
  double seconds_ = 0;
  std::size_t bad_frames_ = 0;
  std::vector<std::string> faults_;  ///< of the first bad frames
};

}  // namespace dptab::cli
