#pragma once

#include <algorithm>
#include <cmath>
#include <dptab/table/table_data.hpp>
#include <limits>
#include <vector>

namespace dptab::reference::detail {

/// The value G and slope G' of every channel at one input.
class Lookup {
 public:
  explicit Lookup(const TableData& table)
      : value(table.width()), slope(table.width()), table_(table) {
    const TableInfo& info = table.info();
    if (table.zones() == Zones::angular) add_zone(-info.max, info.lower, info.coarse_step);
    add_zone(info.lower, info.upper, info.fine_step);
    add_zone(info.upper, info.max, info.coarse_step);
  }

  void at(double x) {
    if (!std::isfinite(x)) {
      std::fill(value.begin(), value.end(), std::numeric_limits<double>::quiet_NaN());
      slope = value;
      return;
    }
    const double min = zones_.front().start;
    const double max = zones_.back().end;
    const double nearest = std::clamp(x, min, max);
    const double inside = std::min(nearest, std::nextafter(max, min));
    const Zone& zone = *std::find_if(zones_.begin(), zones_.end(),
                                     [&](const Zone& candidate) { return inside < candidate.end; });
    const Index k = std::min(static_cast<Index>((inside - zone.start) / zone.step),
                             table_.rows() - 1 - zone.first_row);
    const double tau = nearest - (static_cast<double>(k) * zone.step + zone.start);

    const double* a = &table_.coefficients()[(zone.first_row + k) * table_.width() * 6];
    for (Index m = 0; m < table_.width(); ++m, a += 6) {
      value[m] = a[0];
      slope[m] = 0;
      double power = 1;
      for (int order = 1; order < 6; ++order) {
        slope[m] += order * a[order] * power;
        power *= tau;
        value[m] += a[order] * power;
      }
      value[m] += slope[m] * (x - nearest);
    }
  }

  std::vector<double> value;
  std::vector<double> slope;

 private:
  struct Zone {
    double start, end, step;
    Index first_row;
  };

  void add_zone(double start, double end, double step) {
    zones_.push_back({start, end, step, next_row_});
    next_row_ += static_cast<Index>((end - start) / step);
  }

  const TableData& table_;
  std::vector<Zone> zones_;
  Index next_row_ = 0;
};

}  // namespace dptab::reference::detail
