#include <random>

#include "blocks/arrays.hpp"

namespace dptab::test {
namespace {

template <class T>
Values as_values(const std::vector<T>& integers) {
  return {integers.begin(), integers.end()};
}

/// Random choices from `lowest` to `highest`, routed on a backend and by the reference.
struct Routed {
  Routed(const Backend& backend, Count rows, Count k, Count buckets, int lowest, int highest,
         const LaunchParams& params = {})
      : offsets(backend, Element::i64, {buckets + 1}),
        slot(backend, Element::i64, {rows, k}),
        source(backend, Element::i64, {rows * k}),
        out_of_range(backend, Element::i64, {}),
        operands{offsets, slot, source, out_of_range} {
    std::minstd_rand engine(rows + 1);
    std::vector<std::int32_t> choices(rows * k);
    for (auto& choice : choices) choice = std::uniform_int_distribution(lowest, highest)(engine);
    expected = reference::route(choices, k, buckets);
    const Array bucket(backend, Element::i32, {rows, k}, as_values(choices));
    backend.route(bucket, operands, std::max(rows * k, buckets + 1), params);
  }

  Array offsets, slot, source, out_of_range;
  RouteOperands operands;
  reference::Routing expected;
};

TEST(Route, SortsStablyAndCountsWhatItDrops) {
  struct Choices {
    Count rows, k, buckets;
    int lowest, highest;
    int team_size = 0;
  };
  constexpr int most = std::numeric_limits<int>::max();
  const Choices cases[] = {{0, 2, 3, 0, 2},
                           {1, 1, 1, 0, 0},
                           {5, 1, 0, -1, 1},
                           {40, 1, 2, -3, -1},
                           {1500, 1, 2, 0, 1},
                           {257, 8, 64, -1, 63, 64},
                           {300, 3, 4, -2, 6},
                           {9, 2, 1000, 0, 999},
                           {1100, 2, 700, 0, 699},
                           {600, 1, 5, 3, 3, 64},
                           {70, 1, 3, -most - 1, most}};
  for_each_backend([&](const Backend& backend) {
    std::vector<Choices> all(std::begin(cases), std::end(cases));
    if (!backend.is_checker) all.push_back({100003, 3, 64, -1, 64});
    for (const Choices& c : all) {
      SCOPED_TRACE(detail::concat(c.rows, " rows, ", c.k, " of ", c.buckets, " buckets"));
      const Routed routed(backend, c.rows, c.k, c.buckets, c.lowest, c.highest,
                          {Shape::automatic, c.team_size});
      EXPECT_TRUE(same(routed.offsets.values(), as_values(routed.expected.offsets)));
      EXPECT_TRUE(same(routed.slot.values(), as_values(routed.expected.slot)));
      EXPECT_TRUE(same(routed.source.values(), as_values(routed.expected.source)));
      EXPECT_EQ(routed.out_of_range.values().front(), routed.expected.out_of_range);
    }
  });
}

TEST(Route, TheReferenceGivesAWorkedExample) {
  const reference::Routing routing = reference::route({2, 0, -1, 2, 7, 0}, 2, 3);
  EXPECT_THAT(routing.offsets, testing::ElementsAre(0, 2, 2, 4));
  EXPECT_THAT(routing.slot, testing::ElementsAre(2, 0, -1, 3, -1, 1));
  EXPECT_THAT(routing.source, testing::ElementsAre(0, 2, 0, 1, -1, -1));
  EXPECT_EQ(routing.out_of_range, 1);
}

TEST(DispatchAndCombine, MatchTheReferenceOnEveryShape) {
  int calls = 0;
  for_each_row_case([&](const Backend& backend, Element element, const RowCase& c) {
    const Count k = c.width > 2000 ? 2 : 1 + ++calls % 3;
    const Routed routed(backend, c.rows, k, 4, -1, 3, {Shape::automatic, 64});
    const Values input = random_values(element, c.rows * c.width, 1);
    const Array x(backend, element, {c.rows, c.width}, input, c.place);
    const Array grouped(backend, element, {c.rows * k, c.width}, c.place);
    backend.dispatch(routed.operands, x, grouped, c.params);
    EXPECT_TRUE(same(grouped.values(), reference::dispatch(routed.expected, input, c.width)));

    // Unused slots hold NaN, which must not reach any sum.
    Values results = random_values(element, c.rows * k * c.width, 2);
    std::fill(results.begin() + routed.expected.offsets.back() * c.width, results.end(),
              not_a_number);
    const Array computed(backend, element, {c.rows * k, c.width}, results, c.place);
    const Values weights = random_values(arithmetic_of(element), c.rows * k, 3);
    const Array weight(backend, arithmetic_of(element), {c.rows, k}, weights);
    const bool weighted = calls % 2 == 0;
    backend.combine(routed.operands, computed, weighted ? weight : Operand{}, x, c.params);
    EXPECT_TRUE(
        close(x.values(),
              reference::combine(routed.expected, results, weighted ? weights : Values{}, c.width),
              element));
  });
}

TEST(DispatchAndCombine, PassOverSlotsThatRouteCannotHaveWritten) {
  for_each_backend([](const Backend& backend) {
    const Array slot(backend, Element::i64, {2, 1}, Values{1e15, 0});
    const Array source(backend, Element::i64, {2}, Values{1, -1});
    const Array x(backend, Element::f32, {2, 1}, Values{3, 4});
    const Array grouped(backend, Element::f32, {2, 1});
    backend.dispatch({{}, slot, source, {}}, x, grouped, {});
    EXPECT_TRUE(same(grouped.values(), {4, 0}));
    backend.combine({{}, slot, source, {}}, grouped, {}, x, {});
    EXPECT_TRUE(same(x.values(), {0, 4}));
  });
}

TEST(DispatchAndCombine, RefuseBadArguments) {
  for_each_backend([](const Backend& backend) {
    const Routed routed(backend, 4, 1, 3, 0, 2);
    const RouteOperands& routes = routed.operands;
    const Array bucket(backend, Element::i32, {4, 1});
    const Array x(backend, Element::f32, {4, 6});
    const Array out(backend, Element::f32, {4, 6});
    const Array other(backend, Element::f32, {5, 6});
    DPTAB_EXPECT_ERROR(backend.route(bucket, routes, 3, {}), "must be made for 4 values");
    DPTAB_EXPECT_ERROR(backend.route(bucket, {{}, routes.slot, routes.source, {}}, 9, {}),
                       "offsets needs one entry per bucket");
    DPTAB_EXPECT_ERROR(
        backend.route(bucket, {routes.offsets, routes.slot, routes.source, {}}, 9, {}),
        "out_of_range is missing");
    DPTAB_EXPECT_ERROR(backend.dispatch(routes, x, other, {}), "grouped must have extents (4, 6)");
    DPTAB_EXPECT_ERROR(backend.dispatch(routes, other, x, {}), "slot must have extents (5, 1)");
    DPTAB_EXPECT_ERROR(backend.dispatch(routes, x, x, {}), "grouped overlaps x");
    DPTAB_EXPECT_ERROR(backend.combine(routes, x, {}, x, {}), "out overlaps grouped");
    DPTAB_EXPECT_ERROR(backend.combine(routes, x, other, out, {}), "weight must have extents");
  });
}

}  // namespace
}  // namespace dptab::test
