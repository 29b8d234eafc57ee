#include <dptab/blocks/routing.hpp>

#include "blocks/move_rows_kernels.hpp"
#include "blocks/route_kernels.hpp"
#include "blocks/row_host.hpp"

namespace dptab {
namespace detail {

struct CountBucketsOnHost {
  RouteProblem p;

  void operator()(Index first_chunk, Index end_chunk) const {
    for (Index chunk = first_chunk; chunk < end_chunk; ++chunk) {
      for (Index bucket = 0; bucket <= p.buckets; ++bucket) p.count(bucket, chunk) = 0;
      const Index end = smaller(p.choices, (chunk + 1) * p.chunk_length);
      for (Index choice = chunk * p.chunk_length; choice < end; ++choice) {
        const int bucket = p.counted_as(choice);
        if (bucket >= 0) p.slot[choice] = p.count(bucket, chunk)++;
      }
    }
  }
};

template <class T>
struct CombineOnHost {
  using Real = Arithmetic<T>;
  CombineProblem<T> p;

  void operator()(Index first_row, Index end_row) const {
    for (Index row = first_row; row < end_row; ++row) {
      for_each_chunk(p.width, [&](int begin, int count) {
        Real sums[chunk_length];
        std::fill_n(sums, count, 0);
        for (Index choice = row * p.routes.k; choice < (row + 1) * p.routes.k; ++choice) {
          if (!p.routes.holds(p.routes.slot[choice])) continue;
          const T* source = p.grouped[p.routes.slot[choice]] + begin;
          const Real weight = p.weight_of(choice);
          DPTAB_SIMD
          for (int i = 0; i < count; ++i) sums[i] += weight * widen(source[i]);
        }
        T* out = p.out[row] + begin;
        DPTAB_SIMD
        for (int i = 0; i < count; ++i) out[i] = narrow<T>(sums[i]);
      });
    }
  }
};

template <class Space, class Step>
void for_each_index(const Space& space, const char* label, Index count, const Step& step,
                    [[maybe_unused]] int team_size) {
  if constexpr (SpaceTraits<Space>::uses_teams) {
    launch(space, label, {divide_up(count, team_size), team_size, 0},
           EachIndexKernel<Step>{step, count});
  } else {
    for_each_block(space, label, count, 1, [step](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) step(i);
    });
  }
}

template <class Memory>
RouteProblem checked_route(const char* name, const ArrayRef<const std::int32_t, 2, Memory>& bucket,
                           const Routes<Memory>& routes, Index workspace_length) {
  const Index rows = bucket.extent(0);
  const Index k = bucket.extent(1);
  const Index buckets = routes.offsets.extent(0) - 1;
  if (buckets < 0 || buckets > std::numeric_limits<std::int32_t>::max()) {
    fail(name, "offsets needs one entry per bucket and one more, at most 2^31, got ", buckets + 1);
  }
  if (!routes.out_of_range.given()) fail(name, "out_of_range is missing");
  ArgumentCheck check(name);
  check.input("bucket", bucket, {rows, k});
  check.output("offsets", routes.offsets, {buckets + 1});
  check.output("slot", routes.slot, {rows, k});
  check.output("source", routes.source, {rows * k});
  check.output("out_of_range", routes.out_of_range, {});
  if (workspace_length < route_workspace_length(rows, k, buckets)) {
    fail(name, "the workspace must be made for ", route_workspace_length(rows, k, buckets),
         " values, got one for ", workspace_length);
  }

  // Chunks at least as long as the list of buckets let the counts fit into `source`.
  constexpr Index shortest_chunk = 256;
  const Index choices = rows * k;
  const Index chunks = std::max<Index>(choices / std::max(buckets + 1, shortest_chunk), 1);
  return {bucket.data(),
          routes.offsets.data(),
          routes.slot.data(),
          routes.source.data(),
          routes.out_of_range.data(),
          chunks == 1 ? routes.offsets.data() : routes.source.data(),
          choices,
          k,
          chunks,
          divide_up(choices, chunks),
          static_cast<int>(buckets)};
}

template <class Memory>
RouteTables checked_tables(ArgumentCheck& check, const Routes<Memory>& routes, Index rows) {
  const Index k = routes.slot.extent(1);
  check.input("slot", routes.slot, {rows, k});
  check.input("source", routes.source, {rows * k});
  return {routes.slot.data(), routes.source.data(), k, rows * k};
}

/// Lets `ArgumentCheck` take an array whose element type is gone.
struct Untyped {
  const ArrayLayout& array;
  const ArrayLayout& layout() const { return array; }
};

template <class Space>
void dispatch_bytes(const Space& space, const Routes<typename Space::memory_space>& routes,
                    const ArrayLayout& x, const ArrayLayout& grouped, void* grouped_data,
                    [[maybe_unused]] const LaunchParams& params) {
  const char* name = "dptab::dispatch";
  const Region region(name);
  const Index rows = x.extents[0];
  const auto size = static_cast<Index>(x.element_bytes);
  ArgumentCheck check(name);
  check.input("x", Untyped{x}, {rows, x.extents[1]}, strided);
  const RouteTables tables = checked_tables(check, routes, rows);
  check.output("grouped", Untyped{grouped}, {tables.slots, x.extents[1]}, strided);
  const int bytes = checked_width(name, x.extents[1] * size);
  if (bytes == 0 || tables.slots == 0) return;

  const DispatchProblem p{tables,
                          {static_cast<const std::uint8_t*>(x.data), x.strides[0] * size},
                          {static_cast<std::uint8_t*>(grouped_data), grouped.strides[0] * size}};
  if constexpr (SpaceTraits<Space>::uses_teams) {
    const auto moves = [&](int word) {
      return bytes % word == 0 && p.x.aligned_to(word) && p.grouped.aligned_to(word);
    };
    const CallKind kind{Operation::dispatch, Scalar::other, Variant::plain, moves(16)};
    if (kind.aligned) {
      launch_rows<DispatchKernel<16>>(space, name, kind, p, rows, bytes, params);
    } else if (moves(4)) {
      launch_rows<DispatchKernel<4>>(space, name, kind, p, rows, bytes, params);
    } else {
      launch_rows<DispatchKernel<1>>(space, name, kind, p, rows, bytes, params);
    }
  } else {
    for_each_block(space, name, tables.slots, bytes / 4, [p, bytes](Index begin, Index end) {
      for (Index choice = begin; choice < end; ++choice) {
        const Index slot = p.routes.slot[choice];
        if (p.routes.holds(slot)) std::copy_n(p.x[choice / p.routes.k], bytes, p.grouped[slot]);
        if (p.routes.source[choice] < 0) std::fill_n(p.grouped[choice], bytes, 0);
      }
    });
  }
}

}  // namespace detail

template <class Space>
void route(const Space& space, const ScanWorkspaceOn<Index, Space>& workspace,
           const In<std::int32_t, 2, Space>& bucket,
           const Routes<typename Space::memory_space>& routes,
           [[maybe_unused]] const LaunchParams& params) {
  const char* name = "dptab::route";
  const detail::Region region(name);
  const detail::RouteProblem p =
      detail::checked_route(name, bucket, routes, workspace.max_length());
  int team_size = 0;
  if constexpr (SpaceTraits<Space>::uses_teams) {
    constexpr int wave_size = SpaceTraits<Space>::wave_size;
    const detail::Problem problem{{detail::Operation::route}};
    team_size = choose_launch(detail::tuning_of(space), name, problem, params).params.team_size;
    launch(space, "dptab::route::count",
           {detail::divide_up(p.chunks, team_size / wave_size), team_size, 0},
           detail::CountBucketsKernel{p});
  } else {
    detail::for_each_block(space, "dptab::route::count", p.chunks, p.chunk_length,
                           detail::CountBucketsOnHost{p});
  }
  const Index counted_buckets = Index{p.buckets} + 1;
  const Out<Index, 1, Space> counts(p.counts, {counted_buckets * p.chunks});
  exclusive_sum(space, workspace, counts, counts, routes.out_of_range);
  detail::for_each_index(space, "dptab::route::place", std::max(p.choices, counted_buckets),
                         detail::PlaceChoices{p}, team_size);
  detail::for_each_index(space, "dptab::route::invert", p.choices, detail::InvertSlots{p},
                         team_size);
}

template <class T, class Space>
void combine(const Space& space, const Routes<typename Space::memory_space>& routes,
             const In<T, 2, Space>& grouped, const In<Arithmetic<T>, 2, Space>& weight,
             const Out<T, 2, Space>& out, [[maybe_unused]] const LaunchParams& params) {
  const char* name = "dptab::combine";
  const detail::Region region(name);
  const Index rows = routes.slot.extent(0);
  const int width = detail::checked_width(name, grouped.extent(1));
  detail::ArgumentCheck check(name);
  const detail::RouteTables tables = detail::checked_tables(check, routes, rows);
  check.input("grouped", grouped, {tables.slots, width}, detail::strided);
  if (weight.given()) check.input("weight", weight, {rows, tables.k});
  check.output("out", out, {rows, width}, detail::strided);
  if (out.size() == 0) return;

  const detail::CombineProblem<T> p{tables, detail::rows_of(grouped), weight.data(),
                                    detail::rows_of(out), width};
  if constexpr (SpaceTraits<Space>::uses_teams) {
    const bool packed = detail::rows_are_packed<T>(width, p.grouped, p.out);
    const detail::CallKind kind{detail::Operation::combine, detail::scalar_of<T>,
                                detail::Variant::plain, packed};
    detail::launch_rows<detail::CombineKernel, T>(space, name, kind, p, rows, width, params);
  } else {
    detail::for_each_block(space, name, rows, width * tables.k, detail::CombineOnHost<T>{p});
  }
}

#define DPTAB_COMBINE(Space, T)                                                        \
  template void combine<T>(const Space&, const Routes<Space::memory_space>&,           \
                           const In<T, 2, Space>&, const In<Arithmetic<T>, 2, Space>&, \
                           const Out<T, 2, Space>&, const LaunchParams&);
#define DPTAB_INSTANTIATE(Space)                                                               \
  template void route(const Space&, const ScanWorkspaceOn<Index, Space>&,                      \
                      const In<std::int32_t, 2, Space>&, const Routes<Space::memory_space>&,   \
                      const LaunchParams&);                                                    \
  template void detail::dispatch_bytes(const Space&, const Routes<Space::memory_space>&,       \
                                       const detail::ArrayLayout&, const detail::ArrayLayout&, \
                                       void*, const LaunchParams&);                            \
  DPTAB_FOR_EACH_ROW_TYPE(DPTAB_COMBINE, Space)
DPTAB_FOR_EACH_SPACE(DPTAB_INSTANTIATE)

}  // namespace dptab
