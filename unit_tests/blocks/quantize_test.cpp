#include "blocks/arrays.hpp"

namespace dptab::test {
namespace {

struct Groups {
  Count size;
  Element format = Element::fp8;
  bool packed = false;
  bool truncates = false;
};

/// The specification fixes every bit, so nothing but equality passes.
void expect_groups(const Backend& backend, Element element, const RowCase& c, const Groups& g,
                   const Values& input) {
  SCOPED_TRACE(detail::concat(c.rows, " x ", c.width, " in groups of ", g.size, ", format ",
                              static_cast<int>(g.format), g.packed ? ", packed" : "",
                              g.truncates ? ", truncated" : ""));
  const auto expected = reference::quantize_groups(
      input, g.size, 1e-10, g.packed,
      {format_of(g.format), g.truncates, format_of(arithmetic_of(element))});
  const Count groups = c.width / g.size;
  Values scales = expected.scale;
  if (g.packed) {
    const auto words = reference::pack_scales(expected.scale, groups);
    scales.assign(words.begin(), words.end());
  }
  const Array x(backend, element, {c.rows, c.width}, input, c.place);
  const Array q(backend, g.format, {c.rows, c.width}, c.place);
  const Array scale = g.packed ? Array(backend, Element::i32, {static_cast<Count>(scales.size())})
                               : Array(backend, Element::f32, {c.rows, groups}, c.place);
  GroupCall call{x, q, {}, {}, g.size, 1e-10, g.truncates};
  (g.packed ? call.packed_scale : call.scale) = scale;
  backend.group_quantize(call, c.params);
  EXPECT_TRUE(same(scale.values(), scales));
  EXPECT_TRUE(same(q.values(), expected.q));
}

Groups variant(Count size, int number) {
  return {size, number % 2 == 0 ? Element::fp8 : Element::int8, number / 2 % 2 == 0,
          number / 4 % 2 == 1};
}

TEST(GroupQuantize, MatchesTheReferenceBitForBitOnEveryShape) {
  int next = 0;
  for_each_row_case([&](const Backend& backend, Element element, const RowCase& c) {
    const Values input = random_values(element, c.rows * c.width, 1, 0, 30);
    expect_groups(backend, element, c, variant(c.width, next += 3), input);
  });
}

TEST(GroupQuantize, PadsPackedScalesWithZerosInEveryVariant) {
  for_each_row_type([](const Backend& backend, Element element) {
    const Count shapes[][3] = {{1, 1, 128}, {4, 4, 32}, {5, 5, 128},
                               {7, 9, 8},   {2, 6, 3},  {6, 3, 1}};
    for (const auto& [rows, groups, size] : shapes) {
      const RowCase c{rows, groups * size, {0, rows == 5 ? 8 : 0}};
      Values input = random_values(element, c.rows * c.width, 2);
      // Reaches the subnormals of FP8.
      for (std::size_t i = 0; i < input.size(); ++i) {
        input[i] = reference::round_to(format_of(element),
                                       std::ldexp(input[i], 9 - static_cast<int>(i * 7 % 19)));
      }
      for (int number = 0; number < 8; ++number) {
        expect_groups(backend, element, c, variant(size, number), input);
      }
    }
  });
}

TEST(GroupQuantize, GivesTheExponentsOfTheSpecification) {
  for_each_backend([](const Backend& backend) {
    const Array x(backend, Element::f32, {1, 6}, Values{0, 0, 448, 1, -450, 1});
    const Array q(backend, Element::fp8, {1, 6});
    const Array words(backend, Element::i32, {1});
    backend.group_quantize({x, q, {}, words, 2}, {});
    EXPECT_EQ(words.bytes(), std::string({94, 127, '\x80', 0}));
    EXPECT_TRUE(same(q.values(), {0, 0, 448, 1, -224, 0.5}));
  });
}

TEST(GroupQuantize, RoundsTiesToEvenAndDoublesOnlyOnce) {
  for_each_backend([](const Backend& backend) {
    const double hair = 0x1p-40;
    const Array x(backend, Element::f64, {1, 6}, Values{127, 0.5, 1.5, -2.5, 2.5 + hair, 3 - hair});
    const Array q(backend, Element::int8, {1, 6});
    const Array scale(backend, Element::f32, {1, 1});
    backend.group_quantize({x, q, scale, {}, 6}, {});
    EXPECT_TRUE(same(q.values(), {127, 0, 2, -2, 3, 3}));
    backend.group_quantize({x, q, scale, {}, 6, 1e-10, true}, {});
    EXPECT_TRUE(same(q.values(), {127, 0, 1, -2, 2, 2}));
  });
}

TEST(GroupQuantize, NonFiniteAndExtremeValuesStayInTheirGroup) {
  for_each_row_type([](const Backend& backend, Element element) {
    Values input{1, not_a_number, 2, 3, -infinity, 1, 0, -0.0, 3e38, -1, 1e-30, 1e-38, 1e300, 1};
    for (double& value : input) value = reference::round_to(format_of(element), value);
    for (int number = 0; number < 8; ++number) {
      expect_groups(backend, element, {1, 14}, variant(2, number), input);
    }
  });
}

TEST(GroupQuantize, RefusesBadArguments) {
  for_each_backend([](const Backend& backend) {
    const Array x(backend, Element::f32, {5, 40});
    const Array q(backend, Element::fp8, {5, 40});
    const Array scale(backend, Element::f32, {5, 5});
    const Array words(backend, Element::i32, {16});
    const auto run = [&](const GroupCall& call) { backend.group_quantize(call, {}); };
    DPTAB_EXPECT_ERROR(run({x, q, scale, {}, 16}), "divide the row length 40, got 16");
    DPTAB_EXPECT_ERROR(run({x, q, scale, {}, 0}), "group_size must be positive");
    DPTAB_EXPECT_ERROR(run({x, q, scale, {}, 10}), "scale must have extents (5, 4)");
    DPTAB_EXPECT_ERROR(run({x, q, {}, words, 8}), "packed_scale must have extents (13)");
    DPTAB_EXPECT_ERROR(run({x, q, scale, words, 8}), "exactly one of scale and packed_scale");
    DPTAB_EXPECT_ERROR(run({x, q, {}, {}, 8}), "exactly one of scale and packed_scale");
    DPTAB_EXPECT_ERROR(run({x, q, scale, {}, 8, -1}), "eps must be");
  });
}

}  // namespace
}  // namespace dptab::test
