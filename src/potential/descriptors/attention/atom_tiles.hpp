#pragma once

// What both passes on the matrix units do with a squad's 16 rows of an atom.

#include "core/integer_math.hpp"
#include "potential/descriptors/attention/pair.hpp"
#include "potential/descriptors/attention/strip.hpp"

namespace dptab::potential::detail {

/// The matrices that a team keeps as factors while it works on a layer. Each has the rows of an
/// atom: as `store_by_rows` leaves them, or as `store_by_columns` does.
enum class Factor : int {
  inputs,  ///< which are the keys and the values
  input_columns,
  queries,  ///< the inputs times `TileLayer::scores`
  query_columns,
  gradients,  ///< by the queries' sums of values
  gradient_columns,
  spare,
};
static_assert(static_cast<int>(Factor::spare) + 1 == TileWorkspace<float>::factors);

/// The powers of two by which a row's stored input and stored query were divided.
template <class Real>
struct RowScales {
  PerRow<Real> input;
  PerRow<Real> query;
};

/// The layer takes `Tiles` tiles of columns, and gives `Results`. Only a reduced input has fewer.
template <class Team, class Real, int Tiles, int Results>
class AtomTiles {
 public:
  using Input = Strip<Real, Tiles>;
  using Two = Pack<Real, 2>;
  static constexpr int steps = Input::steps;

  KOKKOS_FORCEINLINE_FUNCTION AtomTiles(const Team& team, const TileWork<Real>& work,
                                        const AtomRows<Real>& atom, int layer_index,
                                        const TileLayer<Real>& weights, int first_row)
      : squad{team, work.zero},
        rules(work.rows.rules),
        rows(atom),
        index(layer_index),
        layer(weights),
        first(first_row),
        own_{work.workspaces +
                 team.index() * TileWorkspace<Real>::values(atom.capacity, Results * tile_columns),
             atom.capacity} {}

  KOKKOS_FORCEINLINE_FUNCTION int row(int half) const { return first + squad.row(half); }
  KOKKOS_FORCEINLINE_FUNCTION RowNotes<Real>& notes(int half) const {
    return rows.notes_of(index)[row(half)];
  }

  /// One tile of a state or of the gradient. Those stream, to leave the L2 cache to the factors.
  KOKKOS_FORCEINLINE_FUNCTION Pack<Real, 4> load(const Real* array, int tile) const {
    const Two upper = load_pack<2, Access::streaming>(squad.team, array + place(0, tile));
    const Two lower = load_pack<2, Access::streaming>(squad.team, array + place(1, tile));
    return {{upper[0], upper[1], lower[0], lower[1]}};
  }
  template <int Count>
  KOKKOS_FORCEINLINE_FUNCTION Strip<Real, Count> load(const Real* array) const {
    Strip<Real, Count> strip;
    DPTAB_UNROLL
    for (int tile = 0; tile < Count; ++tile) strip.tiles[tile] = load(array, tile);
    return strip;
  }

  template <int Count>
  KOKKOS_FORCEINLINE_FUNCTION void store(const Strip<Real, Count>& strip, Real* array) const {
    DPTAB_UNROLL
    for (int i = 0; i < 2 * Count; ++i) {
      const int half = i % 2;
      const Two pair{{strip.tiles[i / 2][2 * half], strip.tiles[i / 2][2 * half + 1]}};
      store_pack<Access::streaming>(squad.team, array + place(half, i / 2), pair);
    }
  }

  /// The thread's two columns of a tile, from an array of constants.
  KOKKOS_FORCEINLINE_FUNCTION Two by_column(const Real* array, int tile) const {
    return load_pack<2>(squad.team, array + squad.column(0) + tile * tile_columns);
  }

  /// One tile of what the layer's skip passes on, unless the input is reduced.
  KOKKOS_FORCEINLINE_FUNCTION Pack<Real, 4> skipped(int tile) const {
    Pack<Real, 4> values = load(rows.state(index), tile);
    const Two scale = by_column(layer.skip_scale, tile);
    const Two shift = by_column(layer.skip_shift, tile);
    DPTAB_UNROLL
    for (int i = 0; i < 4; ++i) values[i] = values[i] * scale[i % 2] + shift[i % 2];
    return values;
  }

  /// Makes `strip` the squad's rows of a factor, and with `ByColumns` of the next one too. Returns
  /// what they were divided by.
  template <bool ByColumns, int Count>
  KOKKOS_FORCEINLINE_FUNCTION PerRow<Real> keep(Strip<Real, Count>& strip, Factor factor) const {
    const PerRow<Real> scales = squad.rescale(strip);
    squad.store_by_rows(strip, at<Count>(factor, first));
    if constexpr (ByColumns) squad.store_by_columns(strip, at(factor, rows.capacity + first));
    return scales;
  }

  /// Adds `scales` times the squad's rows of `left`, which has `Depth` tiles, times `weights` to
  /// `sums`.
  template <int Depth = Tiles, int Count>
  KOKKOS_FORCEINLINE_FUNCTION void add_product(Factor left, const PerRow<Real>& scales,
                                               const TileMatrix<Real>& weights,
                                               Strip<Real, Count>& sums) const {
    constexpr int depth = Strip<Real, Depth>::steps;
    const TileShare* own = at<Depth>(left, first);
    squad.team.wave_sync();
    own += squad.template touch<2 * depth * squad_size>(own) |
           squad.template touch<depth * Count * squad_size, sharing_squads, Access::constant>(
               weights.shares, first / tile_rows);
    squad.template multiply_add<depth, false>(
        [&](int step) { return squad.template load_left<depth>(own, step); },
        RightShares<Access::constant>{weights.shares, Count * squad_size, squad_size},
        {{scales[0] * weights.scale, scales[1] * weights.scale}}, sums);
  }

  /// As `Squad::touch`, for the squad's rows of a factor.
  KOKKOS_FORCEINLINE_FUNCTION std::uint32_t touch_own(Factor factor) const {
    return squad.template touch<tile_rows * shares_per_row>(at(factor, first));
  }
  /// The same for `Block` tiles of partners: for their records in one role, and for their rows of
  /// a factor and of the next one.
  template <int Block>
  KOKKOS_FORCEINLINE_FUNCTION std::uint32_t touch_records(bool of_keys, int first_partner) const {
    constexpr int shares = Block * tile_columns * per_record / pack_size<Real>;
    return of_keys ? squad.template touch<shares>(own_.keys() + first_partner)
                   : squad.template touch<shares>(own_.queries() + first_partner);
  }
  template <int Block>
  KOKKOS_FORCEINLINE_FUNCTION std::uint32_t touch_partners(Factor factor, int first_partner) const {
    return touch_shared<Block * tile_columns>(at(factor, first_partner)) |
           touch_shared<Block * tile_columns>(at(factor, rows.capacity + first_partner));
  }

  /// The products of the squad's rows of `left` with `Block` tiles of rows of `right`, as stored.
  template <int Block>
  KOKKOS_FORCEINLINE_FUNCTION Strip<Real, Block> products(Factor left, Factor right,
                                                          int first_partner,
                                                          std::uint32_t touched) const {
    return squad.template multiply<steps, Block>(
        at(left, first) + touched, {at(right, first_partner), squad_size, steps * squad_size});
  }

  /// Adds the rows of `right` from `first_partner` on to `sums`, each `weights` times `factor`
  /// times. The weights never leave the registers.
  template <int Block>
  KOKKOS_FORCEINLINE_FUNCTION void add_weighted(Strip<Real, Block>& weights,
                                                const PerRow<Real>& factor, Factor right,
                                                int first_partner, Input& sums) const {
    const PerRow<Real> scales = squad.rescale(weights);
    squad.template multiply_add<Strip<Real, Block>::steps, true>(
        [&](int step) { return squad.left_of(weights, step); },
        RightShares<Access::normal>{at(right, first_partner),
                                    tiles_per_step<Real> * tile_columns * shares_per_row,
                                    squad_size},
        {{scales[0] * factor[0], scales[1] * factor[1]}}, sums);
  }

  /// Keeps the layer's inputs and its queries.
  template <bool QueriesByColumns>
  KOKKOS_FORCEINLINE_FUNCTION RowScales<Real> keep_inputs_and_queries() const {
    Input strip = load<Tiles>(rows.state(index));
    const PerRow<Real> input = keep<true>(strip, Factor::inputs);
    strip = {};
    add_product(Factor::inputs, input, layer.scores, strip);
    return {input, keep<QueriesByColumns>(strip, Factor::queries)};
  }

  /// One of the thread's rows. Those beyond the atom's have no gate and no mass.
  KOKKOS_FORCEINLINE_FUNCTION RowRoles<Real> roles_of(int half, const RowScales<Real>& scales,
                                                      const Real* inverse_lengths) const {
    AttentionSlot slot{};
    if (row(half) < rows.count) slot = rows.slots[row(half)];
    RowRoles<Real> found(rules, slot);
    found.query.factor = layer.scaling * inverse_lengths[as_query] * scales.query[half];
    found.key.factor = inverse_lengths[as_key] * scales.input[half];
    found.key.value_factor = inverse_lengths[as_value] * scales.input[half];
    return found;
  }

  /// Tells the team of one of the thread's rows.
  KOKKOS_FORCEINLINE_FUNCTION void publish(int half, const RowRoles<Real>& found,
                                           const RowScales<Real>& scales) const {
    store_record(own_.queries() + row(half), found.query);
    store_record(own_.keys() + row(half), found.key);
    store_pack(squad.team, own_.scales() + 2 * row(half),
               Two{{scales.input[half], scales.query[half]}});
  }
  KOKKOS_FORCEINLINE_FUNCTION Query<Real> query(int j) const {
    return load_record(own_.queries() + j);
  }
  KOKKOS_FORCEINLINE_FUNCTION Key<Real> key(int k) const { return load_record(own_.keys() + k); }
  KOKKOS_FORCEINLINE_FUNCTION RowScales<Real> published_scales() const {
    const Two upper = load_pack<2>(squad.team, own_.scales() + 2 * row(0));
    const Two lower = load_pack<2>(squad.team, own_.scales() + 2 * row(1));
    return {{{upper[0], lower[0]}}, {{upper[1], lower[1]}}};
  }

  KOKKOS_FORCEINLINE_FUNCTION bool masks(int half, int partner) const {
    return rules.mask_diagonal && partner == row(half);
  }

  Squad<Team, Real> squad;
  const AttentionRules& rules;
  const AtomRows<Real>& rows;
  int index;  ///< of the layer
  const TileLayer<Real>& layer;
  int first;  ///< the squad's first row

 private:
  static constexpr int shares_per_row = steps * squad_size / half_tile;

  /// So many squads share the touching of what all of them read.
  static constexpr int sharing_squads = 4;
  template <int Rows>
  KOKKOS_FORCEINLINE_FUNCTION std::uint32_t touch_shared(const TileShare* shares) const {
    return squad.template touch<Rows * shares_per_row, sharing_squads>(shares, first / tile_rows);
  }

  KOKKOS_FORCEINLINE_FUNCTION Index place(int half, int tile) const {
    constexpr int width = Results * tile_columns;
    return Index{row(0) * width + squad.column(0)} +
           (half * half_tile * width + tile * tile_columns);
  }

  /// Only the spare factor, which is the last, may have more tiles than the input.
  template <int Count = Tiles>
  KOKKOS_FORCEINLINE_FUNCTION TileShare* at(Factor factor, int first_row) const {
    constexpr int per_row = Strip<Real, Count>::steps * squad_size / half_tile;
    return own_.shares() +
           (static_cast<int>(factor) * rows.capacity * shares_per_row + first_row * per_row);
  }

  template <class Record>
  using Pieces = Pack<TileShare, sizeof(Record) / sizeof(TileShare)>;

  template <class Record>
  KOKKOS_FORCEINLINE_FUNCTION Record load_record(const Record* from) const {
    Pieces<Record> pieces;
    DPTAB_UNROLL
    for (int i = 0; i < int{sizeof(Record) / sizeof(TileShare)}; ++i)
      pieces[i] = squad.team.template load<TileShare>(reinterpret_cast<const TileShare*>(from) + i);
    return bit_cast<Record>(pieces);
  }
  template <class Record>
  KOKKOS_FORCEINLINE_FUNCTION void store_record(Record* to, const Record& record) const {
    const auto pieces = bit_cast<Pieces<Record>>(record);
    DPTAB_UNROLL
    for (int i = 0; i < int{sizeof(Record) / sizeof(TileShare)}; ++i)
      squad.team.template store<TileShare>(reinterpret_cast<TileShare*>(to) + i, pieces[i]);
  }

  TileWorkspace<Real> own_;
};

}  // namespace dptab::potential::detail
