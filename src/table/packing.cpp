#include <algorithm>
#include <cmath>
#include <dptab/core/error.hpp>
#include <dptab/table/table.hpp>
#include <limits>

#include "core/integer_math.hpp"
#include "table/quintic.hpp"

namespace dptab::detail {
namespace {

constexpr int terms = TableData::coefficients_per_channel;

/// Whole cache lines for wide tables; whole 32-byte sectors, which waste less, for narrow ones.
template <class Real>
int padded_width(int width) {
  constexpr int line = 128 / sizeof(Real);
  return round_up(width, width > 2 * line ? line : line / 4);
}

}  // namespace

Grid make_grid(const TableData& data) {
  const TableInfo& info = data.info();
  const ZoneRows rows = count_rows(data.zones(), info);
  const auto zone = [](double start, double step, int first_row) {
    return Zone{start, step, 1 / step, first_row};
  };
  Grid grid;
  grid.left = zone(data.zones() == Zones::angular ? -info.max : info.lower, info.coarse_step, 0);
  grid.fine = zone(info.lower, info.fine_step, rows.truncated[0]);
  grid.right = zone(info.upper, info.coarse_step, rows.truncated[0] + rows.truncated[1]);
  grid.max = info.max;
  // Rounding can carry the last input below `max` into a row that the table need not have.
  const Index reachable = grid.right.first_row + rows.truncated[2] + 1;
  grid.last_row = static_cast<int>(std::min(data.rows(), reachable)) - 1;
  return grid;
}

namespace {

template <class Real>
std::vector<Real> pack_rows(const Grid& grid, Index width, const std::vector<double>& coefficients,
                            PackedTable<Real>& packed) {
  packed.grid = grid;
  packed.width = static_cast<int>(width);
  packed.stride = padded_width<Real>(packed.width);
  packed.zero_row = std::min(grid.locate(0.0).row, grid.last_row);

  std::vector<Real> values(static_cast<std::size_t>(grid.row_above() + 1) * terms * packed.stride +
                           PackedTable<Real>::readable_channels);
  const auto source = [&](Index row, int channel) {
    Quintic<double> quintic{};
    std::copy_n(&coefficients[(row * packed.width + channel) * terms], terms, quintic.a);
    return quintic;
  };
  const auto put = [&](Index row, int channel, const Quintic<double>& quintic) {
    for (int k = 0; k < terms; ++k) {
      if (!(std::abs(quintic.a[k]) <= std::numeric_limits<Real>::max())) {
        fail("dptab::Table", "table: the coefficient ", quintic.a[k], " at row ",
             std::min<Index>(row, grid.last_row), ", channel ", channel, " does not fit ",
             8 * sizeof(Real), "-bit floating point");
      }
      values[(row * terms + k) * packed.stride + channel] = static_cast<Real>(quintic.a[k]);
    }
  };
  const auto tangent = [](const Quintic<double>& quintic, double offset) {
    const auto [value, slope] = quintic.value_and_slope(offset);
    return Quintic<double>{{value, slope, 0, 0, 0, 0}};
  };

  for (int row = 0; row <= grid.last_row; ++row) {
    for (int channel = 0; channel < packed.width; ++channel)
      put(row, channel, source(row, channel));
  }
  const double last_input = std::nextafter(grid.max, grid.left.start);
  const Location<double> end = grid.locate(last_input);
  for (int channel = 0; channel < packed.width; ++channel) {
    put(grid.row_below(), channel, tangent(source(0, channel), 0));
    put(grid.row_above(), channel,
        tangent(source(end.row, channel), end.offset + (grid.max - last_input)));
  }
  return values;
}

}  // namespace

template <class Real>
std::vector<Real> pack_table(const TableData& data, PackedTable<Real>& packed) {
  return pack_rows(make_grid(data), data.width(), data.coefficients(), packed);
}

template <class Real>
std::vector<Real> pack_table(const Piecewise& data, PackedTable<Real>& packed) {
  return pack_rows(data.grid, data.width, data.coefficients, packed);
}

std::vector<double> pack_basis(const ReducedTableData& data, bool transposed,
                               PackedMatrix& packed) {
  const auto width = static_cast<int>(data.width());
  const auto rank = static_cast<int>(data.rank());
  packed.rows = round_up(transposed ? rank : width, PackedMatrix::row_multiple);
  packed.columns = round_up(transposed ? width : rank, PackedMatrix::column_multiple);
  std::vector<double> values(static_cast<std::size_t>(packed.rows) * packed.columns);
  for (int k = 0; k < rank; ++k) {
    for (int m = 0; m < width; ++m) {
      values[transposed ? packed.index(k, m) : packed.index(m, k)] =
          data.basis()[Index{k} * width + m];
    }
  }
  return values;
}

template std::vector<float> pack_table(const TableData&, PackedTable<float>&);
template std::vector<double> pack_table(const TableData&, PackedTable<double>&);
template std::vector<float> pack_table(const Piecewise&, PackedTable<float>&);
template std::vector<double> pack_table(const Piecewise&, PackedTable<double>&);

}  // namespace dptab::detail
