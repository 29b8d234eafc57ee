#include <optional>

#include "blocks/arrays.hpp"

namespace dptab::test {
namespace {

using detail::concat;

struct Variant {
  bool centered = false;
  bool beta = false;
  bool residual = false;
  bool smooth = false;
  std::optional<Element> quant;
  bool truncates = false;
  bool in_place = false;
};

constexpr int variant_count = 16 * 3;

Variant variant(int number) {
  const std::optional<Element> quants[] = {std::nullopt, Element::int8, Element::fp8};
  const auto bit = [&](int position) { return (number >> position & 1) != 0; };
  return {bit(0), bit(1), bit(2), bit(3), quants[number % 3], number % 5 == 1, number % 7 < 3};
}

reference::Norm random_inputs(Element element, const RowCase& c, const Variant& v) {
  reference::Norm in;
  in.centered = v.centered;
  in.format = format_of(element);
  in.x = random_values(element, c.rows * c.width, 1, 0.5, 2);
  in.gamma = random_values(element, c.width, 2, 0.5);
  if (v.beta) in.beta = random_values(element, c.width, 3);
  if (v.residual) in.residual = random_values(element, c.rows * c.width, 4);
  if (v.smooth) in.smooth_scale = random_values(arithmetic_of(element), c.width, 5, 1, 0.5);
  return in;
}

/// Each code must be the rounding of a quotient that is right to the arithmetic's precision.
void expect_quantized(const Values& q, const Values& scale, const Values& y, Element element,
                      const Variant& v) {
  if (scale.empty()) return;
  const auto width = static_cast<Count>(y.size() / scale.size());
  const reference::Format format = format_of(*v.quant);
  const double largest = reference::round_to(format, infinity);
  EXPECT_TRUE(
      close(scale, reference::quantize_rows(y, width, {format}).scale, Element::f32, 1 / largest));
  for (std::size_t i = 0; i < q.size(); ++i) {
    const double quotient = y[i] / scale[i / width];
    const double slack = arithmetic_error(element) * (largest + 1 / scale[i / width]);
    const double low = reference::round_to(format, quotient - slack, v.truncates);
    const double high = reference::round_to(format, quotient + slack, v.truncates);
    if ((low <= q[i] && q[i] <= high) || (std::isnan(low) && std::isnan(q[i]))) continue;
    FAIL() << "code " << i << " is " << q[i] << " for the quotient " << quotient;
  }
}

void expect_norm(const Backend& backend, Element element, const RowCase& c, const Variant& v,
                 const reference::Norm& in) {
  const std::vector<Count> shape{c.rows, c.width};
  std::vector<Array> parameters;
  const auto optional = [&](Element type, const Values& values) {
    if (values.empty()) return Operand{};
    return Operand(parameters.emplace_back(backend, type, std::vector<Count>{c.width}, values));
  };
  const Array x(backend, element, shape, in.x, c.place);
  const Array residual(backend, element, shape, v.residual ? in.residual : in.x, c.place);
  const Array own_out(backend, v.quant.value_or(element), shape, c.place);
  const Array own_residual_out(backend, element, shape);
  const Array& out = v.in_place && !v.quant ? x : own_out;
  const Array& residual_out = v.in_place ? residual : own_residual_out;
  const Array scale(backend, Element::f32, {c.rows});

  NormCall call;
  call.centered = v.centered;
  call.x = x;
  call.gamma = optional(element, in.gamma);
  call.beta = optional(element, in.beta);
  call.smooth_scale = optional(arithmetic_of(element), in.smooth_scale);
  if (v.residual) {
    call.residual = residual;
    call.residual_out = residual_out;
  }
  (v.quant ? call.q : call.out) = out;
  if (v.quant) call.scale = scale;
  call.eps = in.eps;
  call.truncates = v.truncates;
  backend.norm(call, c.params);

  const reference::Normalized expected = reference::norm(in);
  if (v.residual) {
    EXPECT_TRUE(same(residual_out.values(), expected.residual_out));
  }
  if (v.quant) {
    expect_quantized(out.values(), scale.values(), expected.out, element, v);
  } else {
    EXPECT_TRUE(close(out.values(), expected.out, element));
  }
}

void expect_variant(const Backend& backend, Element element, const RowCase& c, int number) {
  SCOPED_TRACE(concat("variant ", number));
  const Variant v = variant(number);
  expect_norm(backend, element, c, v, random_inputs(element, c, v));
}

TEST(Norm, MatchesTheReferenceOnEveryShape) {
  int next = 0;
  for_each_row_case([&](const Backend& backend, Element element, const RowCase& c) {
    // The variant with everything, and others in turn.
    expect_variant(backend, element, c, variant_count - 1);
    expect_variant(backend, element, c, (next += 5) % variant_count);
  });
}

TEST(Norm, MatchesTheReferenceInEveryCombination) {
  for_each_row_type([](const Backend& backend, Element element) {
    // Two lanes a row leave part of it outside the registers.
    const LaunchParams two_lanes{Shape::automatic, 64, 2};
    for (int number = 0; number < variant_count; ++number) {
      expect_variant(backend, element, {3, 72, {}, two_lanes}, number);
      expect_variant(backend, element, {3, 19, {}, two_lanes}, number);
    }
  });
}

TEST(Norm, TheLargestTeamReducesSumAndMaximumInARow) {
  for_each_backend([](const Backend& backend) {
    expect_variant(backend, Element::f64, {1, 8200}, variant_count - 1);
  });
}

TEST(Norm, LayerNormKeepsSmallNoiseOnALargeOffset) {
  for_each_backend([](const Backend& backend) {
    for (const Element element : {Element::f32, Element::f64}) {
      const RowCase c{2, 3000};
      Variant v;
      v.centered = true;
      reference::Norm in = random_inputs(element, c, v);
      in.x = random_values(element, c.rows * c.width, 6, 1000, element == Element::f32 ? 0.01 : 10);
      in.eps = 1e-12;
      expect_norm(backend, element, c, v, in);
    }
  });
}

TEST(Norm, ZeroAndNonFiniteRowsStayInTheirRow) {
  for_each_row_type([](const Backend& backend, Element element) {
    for (const int number : {0, 1, 16, 17, 32, 33}) {
      const RowCase c{4, 16};
      const Variant v = variant(number);
      reference::Norm in = random_inputs(element, c, v);
      std::fill_n(in.x.begin(), c.width, 0.0);
      in.x[c.width + 3] = not_a_number;
      in.x[2 * c.width + 9] = infinity;
      expect_norm(backend, element, c, v, in);
    }
  });
}

TEST(Norm, SquaresThatOverflowGiveNanAndNotZero) {
  for_each_backend([](const Backend& backend) {
    const Array x(backend, Element::f32, {1, 2}, Values{1e30, 1});
    const Array gamma(backend, Element::f32, {2}, Values{1, 1});
    NormCall call;
    call.x = call.out = x;
    call.gamma = gamma;
    backend.norm(call, {});
    EXPECT_TRUE(same(x.values(), {not_a_number, not_a_number}));
  });
}

TEST(Norm, QuantizesRowsWhoseScaleIsSubnormalOrZero) {
  for_each_backend([](const Backend& backend) {
    const Array x(backend, Element::f32, {2, 4}, Values{1, -1, 1, -1, 0, 0, 0, 0});
    const Array gamma(backend, Element::f32, {4},
                      Values{127 * 0x1p-140, 64 * 0x1p-140, 2.5 * 0x1p-140, 0});
    const Array q(backend, Element::int8, {2, 4});
    const Array scale(backend, Element::f32, {2});
    NormCall call;
    call.x = x;
    call.gamma = gamma;
    call.q = q;
    call.scale = scale;
    call.eps = 1e-20;
    backend.norm(call, {});
    EXPECT_TRUE(same(q.values(), {127, -64, 2, 0, 0, 0, 0, 0}));
    EXPECT_TRUE(same(scale.values(), {0x1p-140, 1}));
  });
}

TEST(Norm, WritesOneBlockOfColumnsFromAnother) {
  for_each_backend([](const Backend& backend) {
    const Array both(backend, Element::f64, {2, 4}, Values{3, 3, 0, 0, -2, 2, 0, 0});
    const Array gamma(backend, Element::f64, {2}, Values{1, 2});
    NormCall call;
    call.x = both;
    call.x.width = 2;
    call.out = call.x;
    call.gamma = gamma;
    call.eps = 0;
    call.out.data = static_cast<double*>(call.x.data) + 1;
    DPTAB_EXPECT_ERROR(backend.norm(call, {}), "out overlaps x");
    call.out.data = static_cast<double*>(call.x.data) + 2;
    backend.norm(call, {});
    EXPECT_TRUE(close(both.values(), {3, 3, 1, 2, -2, 2, -1, 2}, Element::f64));
  });
}

TEST(Norm, RefusesBadArguments) {
  for_each_backend([](const Backend& backend) {
    const Array x(backend, Element::f32, {3, 8});
    const Array out(backend, Element::f32, {3, 8});
    const Array q(backend, Element::int8, {3, 8});
    const Array eight(backend, Element::f32, {8});
    const Array three(backend, Element::f32, {3});
    const auto with = [&](const std::function<void(NormCall&)>& change, LaunchParams params = {}) {
      NormCall call;
      call.x = x;
      call.gamma = eight;
      call.out = out;
      change(call);
      return error_of([&] { backend.norm(call, params); });
    };
    using testing::HasSubstr;
    EXPECT_THAT(with([&](auto& c) { c.gamma = three; }),
                HasSubstr("dptab::rms_norm: gamma must have extents (8), got (3)"));
    EXPECT_THAT(with([&](auto& c) { c.beta = three; }), HasSubstr("beta must have"));
    EXPECT_THAT(with([&](auto& c) { c.smooth_scale = three; }), HasSubstr("smooth_scale must"));
    EXPECT_THAT(with([&](auto& c) { c.residual = x; }), HasSubstr("residual_out must have"));
    EXPECT_THAT(with([&](auto& c) { c.residual_out = x; }), HasSubstr("residual must have"));
    EXPECT_THAT(with([&](auto& c) { c.residual = x, c.residual_out = out; }),
                HasSubstr("out overlaps residual_out"));
    EXPECT_THAT(with([&](auto& c) { c.q = q; }), HasSubstr("either out, or q and scale"));
    EXPECT_THAT(with([&](auto& c) { c.q = q, c.out = {}; }), HasSubstr("scale must have"));
    EXPECT_THAT(with([&](auto& c) { c.out = {}; }), HasSubstr("out must have"));
    EXPECT_THAT(with([&](auto& c) { c.out.stride = 7; }), HasSubstr("rows that do not overlap"));
    EXPECT_THAT(with([&](auto& c) { c.eps = -1; }), HasSubstr("eps must be"));
    EXPECT_THAT(with([&](auto& c) { c.eps = not_a_number; }), HasSubstr("eps must be"));
    if (backend.wave_size == 0) return;
    EXPECT_THAT(with([](auto&) {}, {Shape::automatic, 0, 3}), HasSubstr("lanes_per_item"));
    EXPECT_THAT(with([](auto&) {}, {Shape::automatic, 2048}), HasSubstr("team_size"));
  });
}

void expect_backward(const Backend& backend, Element element, const RowCase& c, int number) {
  SCOPED_TRACE(concat("variant ", number));
  Variant v;
  v.centered = number % 2 == 0;
  const bool adds = number % 3 == 0;
  const bool in_place = number % 5 < 2;
  reference::Norm in = random_inputs(element, c, v);
  // Keeps a row whose few values nearly agree from magnifying rounding errors.
  in.eps = 0.25;
  const std::vector<Count> shape{c.rows, c.width};
  const Values dy_values = random_values(element, c.rows * c.width, 7);
  const Values added_values = random_values(element, c.rows * c.width, 8);
  const Element real = arithmetic_of(element);
  const Array x(backend, element, shape, in.x, c.place);
  const Array gamma(backend, element, {c.width}, in.gamma);
  const Array dy(backend, element, shape, dy_values, c.place);
  const Array added(backend, element, shape, added_values);
  const Array own_dx(backend, element, shape, c.place);
  const Array& dx = in_place ? dy : own_dx;
  const Array dgamma(backend, real, {c.width});
  const Array dbeta(backend, real, {c.width});
  const Array statistics(backend, real, {c.rows, 2});

  NormBackwardCall call{v.centered, x, gamma, dy, {}, dx, {}, {}, {}, in.eps};
  if (adds) call.d_residual_out = added;
  // A team per strip of columns makes wide rows slow on the checker.
  const bool parameters = !in_place && (!backend.is_checker || c.width <= 100);
  if (parameters) {
    call.dgamma = dgamma;
    call.dbeta = dbeta;
    call.statistics = statistics;
  }
  backend.norm_backward(call, c.params);

  const auto expected = reference::norm_backward(in, dy_values, adds ? added_values : Values{});
  EXPECT_TRUE(close(dx.values(), expected.dx, element, 1));
  if (!parameters) return;
  EXPECT_TRUE(close(dgamma.values(), expected.dgamma, real, 1));
  EXPECT_TRUE(close(dbeta.values(), expected.dbeta, real, 1));
  EXPECT_TRUE(close(statistics.values(), expected.statistics, real));
}

TEST(NormBackward, MatchesTheReferenceOnEveryShape) {
  int next = 0;
  for_each_row_case([&](const Backend& backend, Element element, const RowCase& c) {
    expect_backward(backend, element, c, next++);
    expect_backward(backend, element, c, next++);
  });
}

TEST(NormBackward, TheReferenceMatchesFiniteDifferences) {
  for (const int number : {2, 3}) {
    reference::Norm in = random_inputs(Element::f64, {3, 5}, variant(number));
    const Values dy = random_values(Element::f64, 15, 9);
    const auto derivatives = reference::norm_backward(in, dy, {});
    const auto expect_slopes = [&](Values& input, const Values& slopes) {
      for (std::size_t i = 0; i < input.size(); ++i) {
        constexpr double step = 1e-5;
        double slope = 0;
        for (const double side : {-1, 1}) {
          input[i] += side * step;
          const Values out = reference::norm(in).out;
          input[i] -= side * step;
          for (std::size_t j = 0; j < dy.size(); ++j) slope += side * dy[j] * out[j] / (2 * step);
        }
        EXPECT_NEAR(slopes[i], slope, 1e-8);
      }
    };
    expect_slopes(in.x, derivatives.dx);
    expect_slopes(in.gamma, derivatives.dgamma);
    expect_slopes(in.beta, derivatives.dbeta);
  }
}

TEST(NormBackward, ParameterGradientsNeedStatisticsAndTheirInputs) {
  for_each_backend([](const Backend& backend) {
    const Array x(backend, Element::f32, {3, 8});
    const Array dx(backend, Element::f32, {3, 8});
    const Array gamma(backend, Element::f32, {8});
    const Array dgamma(backend, Element::f32, {8});
    DPTAB_EXPECT_ERROR(backend.norm_backward({true, x, gamma, x, {}, dx, dgamma, {}, {}}, {}),
                       "statistics must have extents (3, 2)");
    DPTAB_EXPECT_ERROR(backend.norm_backward({true, x, gamma, x, {}, x, {}, dgamma, {}}, {}),
                       "dx overlaps x");
  });
}

}  // namespace
}  // namespace dptab::test
