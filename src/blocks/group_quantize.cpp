#include <dptab/blocks/quantize.hpp>

#include "blocks/quantizer.hpp"

namespace dptab {
namespace detail {

/// The biased exponent of the smallest power of two not below `value`; 255 beyond the floats.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION std::uint32_t exponent_above(Real value) {
  std::uint32_t bits = 0;
  if constexpr (std::is_same_v<Real, double>) {
    bits = bit_cast<std::uint32_t>(round_to_odd(value));
  } else {
    bits = bit_cast<std::uint32_t>(value);
  }
  return smaller(((bits & float_magnitude) + 0x7fffffU) >> 23, 255U);
}

template <class T>
struct GroupProblem {
  using Real = Arithmetic<T>;
  Rows<const T> x;
  Quantizer quantizer;
  Rows<float> scale;
  std::uint8_t* packed_scale;
  Index rows;
  int groups;  ///< per row
  int group_size;
  Real eps;

  /// Chooses a group's scale and, if `records`, writes it out.
  KOKKOS_FORCEINLINE_FUNCTION float settle_scale(Index row, int group, Magnitude<Real> largest,
                                                 bool records) const {
    const Real ratio = Max{}(bit_cast<Real>(largest), eps) / quantizer.largest();
    const Real least = Max{}(ratio, static_cast<Real>(1e-10));
    if (scale.given()) {
      if (records) scale[row][group] = static_cast<float>(least);
      return static_cast<float>(least);
    }
    const std::uint32_t exponent = exponent_above(least);
    if (records) record_exponent(row, group, static_cast<std::uint8_t>(exponent));
    // UE8M0 has no infinity: 255 means NaN.
    return bit_cast<float>(exponent == 255 ? float_magnitude : exponent << 23);
  }

  /// The last group and the last row also write the padding that follows them.
  KOKKOS_FORCEINLINE_FUNCTION void record_exponent(Index row, int group,
                                                   std::uint8_t exponent) const {
    const Index padded_rows = round_up<Index>(rows, 4);
    std::uint8_t* word = packed_scale + 4 * (group / 4 * padded_rows + row);
    word[group % 4] = exponent;
    if (group == groups - 1) {
      DPTAB_NO_UNROLL
      for (int byte = group % 4 + 1; byte < 4; ++byte) word[byte] = 0;
    }
    if (row == rows - 1 && group / 4 < (groups - 1) / 4) {
      DPTAB_NO_UNROLL
      for (int below = 1; below <= padded_rows - rows; ++below) word[4 * below + group % 4] = 0;
    }
  }
};

/// Each group is a "row" of the grid.
template <class T, int N>
class GroupQuantizeKernel {
  using Real = Arithmetic<T>;
  using Values = Pack<Real, N>;

 public:
  static constexpr int pack = N;
  static constexpr int max_team_size = 1024;

  GroupQuantizeKernel(const GroupProblem<T>& problem, const RowGrid& grid, ScratchLayout& scratch,
                      int waves)
      : problem_(problem), grid_(grid), slot_(scratch.add_reduction<Magnitude<Real>>(waves)) {}

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const GroupProblem<T>& p = problem_;
    const RowTeam<Team, N> item(team, grid_);
    const Index row = item.index() / p.groups;
    const auto group = static_cast<int>(item.index() - row * p.groups);
    const T* x = p.x[row] + group * p.group_size;
    auto held = item.fetch_wide(x);
    const auto reload = [&](Column column) { return load_wide<N>(team, x + column); };

    Magnitude<Real> largest = 0;
    item.pass(held, reload, [&](const Values& values, Column) {
      DPTAB_UNROLL
      for (int j = 0; j < N; ++j) largest = larger_magnitude(largest, values[j]);
    });
    largest = item.reduce(slot_, largest, Max{});

    const Divider divide(p.settle_scale(row, group, largest, item.leads()));
    std::uint8_t* q = p.quantizer.q[row] + group * p.group_size;
    item.pass(held, reload, [&](const Values& values, Column column) {
      p.quantizer.store(team, q + column, values, divide);
    });
  }

 private:
  GroupProblem<T> problem_;
  RowGrid grid_;
  ReduceSlot<Magnitude<Real>> slot_;
};

template <class T>
struct GroupQuantizeOnHost {
  GroupProblem<T> p;

  void operator()(Index first_row, Index end_row) const {
    for (Index row = first_row; row < end_row; ++row) {
      for (int group = 0; group < p.groups; ++group) {
        const T* x = p.x[row] + group * p.group_size;
        std::uint8_t* q = p.quantizer.q[row] + group * p.group_size;
        const float scale = p.settle_scale(row, group, largest_magnitude(0, x, p.group_size), true);
        for_each_chunk(p.group_size, [&](int begin, int count) {
          p.quantizer.store_chunk(q + begin, x + begin, count, scale);
        });
      }
    }
  }
};

template <class T, class Memory>
GroupProblem<T> checked_groups(const char* name, const ArrayRef<const T, 2, Memory>& x,
                               const GroupQuantized<Memory>& out,
                               const GroupQuantOptions& options) {
  const Index rows = x.extent(0);
  const int width = checked_width(name, x.extent(1));
  if (options.group_size <= 0 || width % options.group_size != 0) {
    fail(name, "group_size must be positive and divide the row length ", width, ", got ",
         options.group_size);
  }
  const Index groups = width / options.group_size;
  if (out.scale.given() == out.packed_scale.given() && x.size() != 0) {
    fail(name, "give exactly one of scale and packed_scale");
  }
  ArgumentCheck check(name);
  check.input("x", x, {rows, width}, strided);
  check.output("q", out.q.bytes(), {rows, width}, strided);
  if (out.scale.given()) check.output("scale", out.scale, {rows, groups}, strided);
  if (out.packed_scale.given()) {
    check.output("packed_scale", out.packed_scale, {packed_scale_words(rows, groups)});
  }
  return {rows_of(x),
          Quantizer::into(out.q, options.rounding),
          rows_of(out.scale),
          reinterpret_cast<std::uint8_t*>(out.packed_scale.data()),
          rows,
          static_cast<int>(groups),
          static_cast<int>(options.group_size),
          checked_eps<Arithmetic<T>>(name, options.eps)};
}

}  // namespace detail

template <class T, class Space>
void group_quantize(const Space& space, const In<T, 2, Space>& x,
                    const GroupQuantized<typename Space::memory_space>& outputs,
                    const GroupQuantOptions& options, [[maybe_unused]] const LaunchParams& params) {
  const char* name = "dptab::group_quantize";
  const detail::Region region(name);
  const detail::GroupProblem<T> p = detail::checked_groups(name, x, outputs, options);
  if (x.size() == 0) return;
  if constexpr (SpaceTraits<Space>::uses_teams) {
    const bool packed =
        detail::rows_are_packed<T>(p.group_size, p.x) && p.quantizer.q.aligned_to(pack_size<T>);
    const detail::CallKind kind{detail::Operation::group_quantize, detail::scalar_of<T>,
                                detail::Variant::plain, packed};
    detail::launch_rows<detail::GroupQuantizeKernel, T>(space, name, kind, p, p.rows * p.groups,
                                                        p.group_size, params);
  } else {
    detail::for_each_block(space, name, p.rows, x.extent(1), detail::GroupQuantizeOnHost<T>{p});
  }
}

#define DPTAB_GROUP_QUANTIZE(Space, T)                                        \
  template void group_quantize<T>(const Space&, const In<T, 2, Space>&,       \
                                  const GroupQuantized<Space::memory_space>&, \
                                  const GroupQuantOptions&, const LaunchParams&);
#define DPTAB_INSTANTIATE(Space) DPTAB_FOR_EACH_ROW_TYPE(DPTAB_GROUP_QUANTIZE, Space)
DPTAB_FOR_EACH_SPACE(DPTAB_INSTANTIATE)

}  // namespace dptab
