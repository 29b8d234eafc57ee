#pragma once

#include <array>
#include <dptab/core/array_ref.hpp>
#include <vector>

namespace dptab {

/// Which zones a table's rows cover.
enum class Zones {
  radial,   ///< se_a, se_r: [lower, upper) fine, [upper, max) coarse
  angular,  ///< se_t, se_t_tebd: [-max, lower) coarse as well
};

/// DeePMD-kit's `table_info`.
struct TableInfo {
  double lower = 0;
  double upper = 0;
  double max = 0;
  double fine_step = 0;
  double coarse_step = 0;

  /// Reads the first five values.
  static TableInfo from(const double* table_info);
  /// Takes each value as the shortest decimal that rounds to it: widened as it is, a step of 0.2f
  /// would fit only nine times into a zone of length 2.
  static TableInfo from(const float* table_info);
};

/// What to do with a step that does not divide an inner zone. DeePMD-kit truncates the number of
/// rows, so one row serves two intervals and later rows are shifted.
enum class UnevenSteps { refuse, as_deepmd };

/// A validated table on the host, as DeePMD-kit stores it: (rows, width, 6) coefficients of
/// quintics in the distance from a row's left end.
class TableData {
 public:
  static constexpr int coefficients_per_channel = 6;

  /// Throws `Error` unless the bounds are ordered, the steps positive, all values finite and the
  /// rows enough for the zones.
  TableData(Zones zones, const TableInfo& info, Index width, std::vector<double> coefficients,
            UnevenSteps uneven = UnevenSteps::refuse);

  Zones zones() const { return zones_; }
  const TableInfo& info() const { return info_; }
  Index rows() const { return rows_; }
  Index width() const { return width_; }
  const std::vector<double>& coefficients() const { return coefficients_; }
  /// True only for a table that `UnevenSteps::as_deepmd` let through.
  bool has_shifted_rows() const { return has_shifted_rows_; }

 private:
  Zones zones_;
  TableInfo info_;
  Index width_;
  Index rows_ = 0;
  std::vector<double> coefficients_;
  bool has_shifted_rows_ = false;
};

}  // namespace dptab
