#pragma once

#include <cstddef>
#include <cstdint>
#include <dptab/potential/model.hpp>
#include <memory>

namespace dptab::potential {
namespace detail {
struct Plan;
}

enum class Precision {
  f64,
  mixed,  ///< tables and networks in float; positions and sums in double
};

/// The precision that every front end means by `name`: "f64" or "double", or "mixed".
inline std::optional<Precision> precision_named(const std::string& name) {
  if (name == "f64" || name == "double") return Precision::f64;
  if (name == "mixed") return Precision::mixed;
  return std::nullopt;
}

struct Options {
  /// Evaluates the model as it is, in double: its networks, or the stored tables of a compressed
  /// one.
  bool exact = false;
  /// The error that tables may cause in a force, in eV/Å, and a tenth of it in an atomic energy,
  /// in eV. Both are relative where the value exceeds 1.
  double tolerance = 1e-6;
  Precision precision = Precision::f64;
  /// Tables reach down to this distance, and an atom with a closer neighbour is evaluated exactly.
  /// 0 takes three quarters of the model's `min_nbor_dist`, or 0.6 Å. It is raised to where the
  /// stored tables of a compressed model end.
  double table_distance = 0;
  /// The most atoms that are processed at once; 0 leaves it to the library.
  std::int64_t chunk_atoms = 0;
  /// Under CUDA, replays repeated steps of a small system as a graph. The results are the same
  /// bits.
  bool replay = true;
};

/// The tables of one descriptor, one for each of its networks or pairs of types.
struct TableReport {
  int tables = 0;
  std::int64_t rows = 0;   ///< of the longest table
  int channels = 0;        ///< of the networks
  int functions = 0;       ///< the basis functions that stand for the channels
  double fine_step = 0;    ///< the length of the shortest row
  double coarse_step = 0;  ///< and of the longest
  std::size_t bytes = 0;
  double value_error = 0;  ///< the largest of any row against the networks, before the basis
  double slope_error = 0;
  DescriptorKind kind = DescriptorKind::se_e2_a;
};

struct Report {
  /// One for each descriptor, or none if the networks are evaluated exactly. A linear model has
  /// those of its members in turn.
  std::vector<TableReport> tables;
  /// Why there are no tables although `Options::exact` is false; front ends should print it.
  std::string why_exact;
  double table_distance = 0;
  /// The largest errors to expect in a run, in the chosen precision; relative where the value
  /// exceeds 1. They are a multiple of those measured on random neighbourhoods. For a dipole or a
  /// polarizability, both are the error in an atom's tensor.
  double force_error = 0;
  double energy_error = 0;
};

/// A model with its tables, on the host. Copies share it, and any thread may use it.
///
/// A model of more than four types whose tables are for pairs of types gets them only for the types
/// in use: an evaluator builds them when it first sees its atoms, and again if a new type turns up.
class Potential {
 public:
  /// Validates the model and builds its tables. Kokkos must be initialised.
  explicit Potential(Model model, const Options& options = {});
  /// The same without a copy, for a large model that the caller keeps too.
  explicit Potential(const std::shared_ptr<const Model>& shared, const Options& options = {});

  const Model& model() const;
  const Options& options() const;
  /// Of the latest tables. If the model `awaits_types`, this builds them for all types.
  const Report& report() const;

  /// Whether the tables wait for the types in use, and none are built yet.
  bool awaits_types() const;
  /// Builds such tables now. Processes that share a run call it with the same types, so that they
  /// get the same tables. Numbers that are no type of the model are passed over.
  void expect_types(const std::vector<std::int32_t>& types) const;

  /// Internal: for the evaluator.
  explicit Potential(std::shared_ptr<const detail::Plan> plan) : plan_(std::move(plan)) {}
  const std::shared_ptr<const detail::Plan>& plan() const { return plan_; }

 private:
  std::shared_ptr<const detail::Plan> plan_;
};

/// The width of an atom's descriptor, as DeePMD-kit's `eval_descriptor` gives it.
int descriptor_columns(const Model& model);

/// What evaluates a model's descriptors exactly: it has no parameters, leaves out no atom, and its
/// energy is 0.
Potential descriptors_of(const Potential& potential);

}  // namespace dptab::potential
