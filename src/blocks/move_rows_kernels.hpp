#pragma once

// Dispatch and combine. Both go by the original rows, so each of those is touched once.

#include "blocks/row_team.hpp"

namespace dptab::detail {

struct RouteTables {
  const Index* slot;
  const Index* source;
  Index k;
  Index slots;

  /// Also false for a value that `route` cannot have written.
  KOKKOS_FORCEINLINE_FUNCTION bool holds(Index at) const { return at >= 0 && at < slots; }
};

struct DispatchProblem {
  RouteTables routes;
  Rows<const std::uint8_t> x;
  Rows<std::uint8_t> grouped;
};

template <class T>
struct CombineProblem {
  RouteTables routes;
  Rows<const T> grouped;
  const Arithmetic<T>* weight;
  Rows<T> out;
  int width;

  KOKKOS_FORCEINLINE_FUNCTION Arithmetic<T> weight_of(Index choice) const {
    return weight != nullptr ? weight[choice] : 1;
  }
};

/// Moves N bytes per access.
template <int N>
class DispatchKernel {
 public:
  static constexpr int pack = N;
  static constexpr int max_team_size = 1024;

  DispatchKernel(const DispatchProblem& problem, const RowGrid& grid, ScratchLayout&, int)
      : problem_(problem), grid_(grid) {}

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    using Bytes = Stored<std::uint8_t, N>;
    const RouteTables& routes = problem_.routes;
    const RowTeam<Team, N> row(team, grid_);
    const std::uint8_t* x = problem_.x[row.index()];
    auto held = row.fetch(x);
    const auto reload = [&](Column column) { return team.template load<Bytes>(x + column); };
    for (Index choice = row.index() * routes.k; choice < (row.index() + 1) * routes.k; ++choice) {
      const Index slot = routes.slot[choice];
      const bool clears = routes.source[choice] < 0;
      if (routes.holds(slot)) {
        row.pass(held, reload, [&](const Bytes& bytes, Column column) {
          team.template store<Bytes, Access::streaming>(problem_.grouped[slot] + column, bytes);
        });
      }
      // There are as many slots as choices, so each row looks after k of them.
      if (clears) {
        row.each_from(0, [&](Column at) { team.store(problem_.grouped[choice] + at, Bytes{}); });
      }
    }
  }

 private:
  DispatchProblem problem_;
  RowGrid grid_;
};

template <class T, int N>
class CombineKernel {
  using Real = Arithmetic<T>;
  using Values = Pack<Real, N>;

 public:
  static constexpr int pack = N;
  static constexpr int max_team_size = 512;

  CombineKernel(const CombineProblem<T>& problem, const RowGrid& grid, ScratchLayout&, int)
      : problem_(problem), grid_(grid) {}

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const CombineProblem<T>& p = problem_;
    const RowTeam<Team, N> row(team, grid_);
    const auto each_source = [&](const auto& body) {
      const Index first = row.index() * p.routes.k;
      for (Index choice = first; choice < first + p.routes.k; ++choice) {
        const Index slot = p.routes.slot[choice];
        if (p.routes.holds(slot)) body(p.grouped[slot], p.weight_of(choice));
      }
    };
    Held<Values, N> sums{};
    each_source([&](const T* source, Real weight) {
      const auto held = row.fetch_wide(source);
      DPTAB_UNROLL
      for (int k = 0; k < held_packs<N>; ++k) accumulate(sums.at[k], weight, held.at[k]);
    });
    const auto sum_at = [&](Column column) {
      Values sum{};
      each_source([&](const T* source, Real weight) {
        accumulate(sum, weight, load_wide<N, Access::streaming>(team, source + column));
      });
      return sum;
    };
    row.pass(sums, sum_at, [&](const Values& sum, Column column) {
      store_narrow(team, p.out[row.index()] + column, sum);
    });
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION static void accumulate(Values& sum, Real weight, const Values& term) {
    DPTAB_UNROLL
    for (int j = 0; j < N; ++j) sum[j] += weight * term[j];
  }

  CombineProblem<T> problem_;
  RowGrid grid_;
};

}  // namespace dptab::detail
