#include "blocks/arrays.hpp"

namespace dptab::test {
namespace {

TEST(Softmax, MatchesTheReferenceOnEveryShape) {
  int calls = 0;
  for_each_row_case([&](const Backend& backend, Element element, const RowCase& c) {
    Values input = random_values(element, c.rows * c.width, 1, -20, 8);
    for (std::size_t i = 2; i < input.size(); i += 5) input[i] = -infinity;
    const Array x(backend, element, {c.rows, c.width}, input, c.place);
    const Array separate(backend, element, {c.rows, c.width}, c.place);
    const Array& out = ++calls % 5 < 2 ? x : separate;
    backend.softmax(x, out, c.params);
    EXPECT_TRUE(close(out.values(), reference::softmax(input, c.width), element));
  });
}

TEST(Softmax, IsSafeForLargeValuesMasksAndNan) {
  for_each_row_type([](const Backend& backend, Element element) {
    const double huge = element == Element::f16 ? 60000 : 0x1p127;
    const double masked = -infinity;
    const std::vector<std::pair<Values, Values>> rows{
        {{huge, huge, -huge}, {0.5, 0.5, 0}},
        {{-huge, masked, -huge}, {0.5, 0, 0.5}},
        {{masked, masked, masked}, {0, 0, 0}},
        {{masked, not_a_number, masked}, Values(3, not_a_number)},
        {{1, 2, -not_a_number}, Values(3, not_a_number)},
        {{1, infinity, 2}, Values(3, not_a_number)}};
    for (const auto& [input, expected] : rows) {
      const Array x(backend, element, {1, 3}, input);
      backend.softmax(x, x, {});
      EXPECT_TRUE(same(x.values(), expected)) << "for a row that starts with " << input[0];
    }
  });
}

TEST(Softmax, SmallProbabilitiesKeepTheirRelativeAccuracy) {
  for_each_backend([](const Backend& backend) {
    for (const Element element : {Element::f32, Element::f64}) {
      const double depth = element == Element::f32 ? 40 : 340;
      Values input = random_values(element, 2000, 1, -depth, depth);
      input[0] = 0;
      const Array x(backend, element, {1, 2000}, input);
      backend.softmax(x, x, {});
      Values ratios = x.values();
      const Values expected = reference::softmax(input, 2000);
      for (std::size_t i = 0; i < ratios.size(); ++i) ratios[i] /= expected[i];
      EXPECT_TRUE(close(ratios, Values(2000, 1.0), element));
    }
  });
}

TEST(Softmax, RefusesAnOutputOfAnotherShape) {
  for_each_backend([](const Backend& backend) {
    const Array x(backend, Element::f32, {2, 3});
    const Array other(backend, Element::f32, {3, 2});
    DPTAB_EXPECT_ERROR(backend.softmax(x, other, {}), "out must have extents (2, 3), got (3, 2)");
    DPTAB_EXPECT_ERROR(backend.softmax_backward(x, other, x, {}), "dy must have extents (2, 3)");
  });
}

TEST(SoftmaxBackward, MatchesTheReferenceOnEveryShape) {
  int calls = 0;
  for_each_row_case([&](const Backend& backend, Element element, const RowCase& c) {
    const Count count = c.rows * c.width;
    const double share = 1 / static_cast<double>(c.width);
    const Values y_values = random_values(element, count, 1, share, share);
    const Values dy_values = random_values(element, count, 2, 0.5);
    const Array y(backend, element, {c.rows, c.width}, y_values, c.place);
    const Array dy(backend, element, {c.rows, c.width}, dy_values);
    const Array separate(backend, element, {c.rows, c.width}, c.place);
    const Array& dx = ++calls % 5 < 2 ? dy : separate;
    backend.softmax_backward(y, dy, dx, c.params);
    EXPECT_TRUE(close(dx.values(), reference::softmax_backward(y_values, dy_values, c.width),
                      element, share));
  });
}

TEST(SoftmaxBackward, TheReferenceMatchesFiniteDifferences) {
  const Values x = random_values(Element::f64, 6, 1, 0, 2);
  const Values dy = random_values(Element::f64, 6, 2);
  const Values dx = reference::softmax_backward(reference::softmax(x, 6), dy, 6);
  for (std::size_t i = 0; i < x.size(); ++i) {
    constexpr double step = 1e-5;
    double slope = 0;
    for (const double side : {-1, 1}) {
      Values moved = x;
      moved[i] += side * step;
      const Values y = reference::softmax(moved, 6);
      for (std::size_t j = 0; j < y.size(); ++j) slope += side * dy[j] * y[j] / (2 * step);
    }
    EXPECT_NEAR(dx[i], slope, 1e-9);
  }
}

}  // namespace
}  // namespace dptab::test
