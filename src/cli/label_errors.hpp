#pragma once

#include <dptab/io/frames.hpp>
#include <dptab/potential/calculator.hpp>

namespace dptab::cli {

/// One quantity of a frame, as its label and as the model have it.
struct Compared {
  std::vector<double> label;  ///< empty if the frame has none that fits
  std::vector<double> result;
};

/// The differences between results and the frames' labels, as DeePMD-kit's `dp test` sums them:
/// over all frames alike, and for forces and virials over all components alike.
class LabelErrors {
 public:
  /// With `atomic`, the atoms' energies count too, and their tensors in place of the frame's.
  LabelErrors(const potential::Model& model, bool atomic);

  /// The extras that frames need for this, in lower case.
  std::vector<std::string> extras() const;
  /// The tensor, or with `atomic` the atoms' energies or the selected atoms' tensors.
  Compared further(const io::Frame& frame, const potential::Results& results) const;
  /// What DeePMD-kit calls the label of `further`, or "" if there is none.
  const std::string& further_name() const { return further_name_; }

  void add(const io::Frame& frame, const potential::Results& results);
  /// Adds the errors that `dp test` averages over systems, and forgets them in `system`.
  void take(LabelErrors& system);

  /// The lines of `dp test`; none for what no frame had a label of.
  std::vector<std::string> report() const;
  /// The RMSE alone, each with the number of its frames.
  std::vector<std::string> brief_report() const;

 private:
  enum Kind {
    energy,
    energy_per_atom,
    force,
    weighted_force,
    virial,
    virial_per_atom,
    stress,
    atom_energy,
    tensor,
    tensor_per_root,
    tensor_per_atom,
    kinds
  };
  struct Sum {
    double magnitudes = 0;
    double squares = 0;
    double weight = 0;
    std::size_t frames = 0;
  };

  void compare(Kind kind, const double* results, const std::vector<double>& labels,
               double divisor = 1, const std::vector<double>& atom_weights = {});
  std::string line(Kind kind, bool is_rmse) const;
  bool is_selected(std::int32_t type) const;

  potential::Property property_;
  bool atomic_;
  std::vector<int> selected_types_;
  std::vector<std::string> names_;  ///< under which a frame may hold the label of `further`
  std::string further_name_;
  std::array<Sum, kinds> sums_{};
};

/// 0 for a cluster.
double periodic_volume(const potential::Cell& cell);

}  // namespace dptab::cli
