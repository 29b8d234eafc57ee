#include "blocks/arrays.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <random>

namespace dptab::test {
namespace {

using detail::concat;

constexpr std::size_t guard_bytes = 64;
constexpr char untouched = '\xff';

struct ElementFacts {
  const char* name;
  std::size_t bytes;
  double rounding = 0;  ///< the largest relative error
  double finest = 0;    ///< the smallest step
};

const ElementFacts& facts_of(Element element) {
  static const ElementFacts facts[] = {{"f64", 8, 0x1p-53, 0x1p-1022},
                                       {"f32", 4, 0x1p-24, 0x1p-126},
                                       {"f16", 2, 0x1p-11, 0x1p-24},
                                       {"bf16", 2, 0x1p-8, 0x1p-126},
                                       {"fp8", 1},
                                       {"int8", 1},
                                       {"i32", 4},
                                       {"i64", 8},
                                       {"affine", sizeof(Affine)},
                                       {"triangle", sizeof(Triangle)}};
  return facts[static_cast<int>(element)];
}

testing::AssertionResult within(const Values& got, const Values& expected, double relative,
                                double absolute) {
  if (got.size() != expected.size()) {
    return testing::AssertionFailure() << got.size() << " values, not " << expected.size();
  }
  for (std::size_t i = 0; i < got.size(); ++i) {
    const double a = got[i];
    const double b = expected[i];
    if (a == b || (std::isnan(a) && std::isnan(b))) continue;
    if (std::isfinite(b) && std::abs(a - b) <= relative * std::abs(b) + absolute) continue;
    return testing::AssertionFailure() << concat("value ", i, " is ", a, ", not ", b);
  }
  return testing::AssertionSuccess();
}

}  // namespace

reference::Format format_of(Element element) {
  using reference::Format;
  static const std::map<Element, Format> formats{
      {Element::f64, Format::f64},   {Element::f32, Format::f32}, {Element::f16, Format::f16},
      {Element::bf16, Format::bf16}, {Element::fp8, Format::fp8}, {Element::int8, Format::int8}};
  return formats.at(element);
}

Element arithmetic_of(Element element) { return element == Element::f64 ? element : Element::f32; }

Array::Array(const Backend& backend, Element element, std::vector<Count> shape, Placement place)
    : backend_(backend),
      element_bytes_(facts_of(element).bytes),
      begin_(guard_bytes + place.offset * element_bytes_) {
  const Count rows = shape.size() == 2 ? shape.front() : 1;
  const Count width = shape.empty() ? 1 : shape.back();
  const Count stride = width + place.gap;
  size_ = begin_ + rows * stride * element_bytes_ + guard_bytes;
  memory_ = backend.allocate(size_);
  backend.upload(memory_.get(), std::string(size_, untouched).data(), size_);
  operand_ = {memory_.get() + begin_, static_cast<int>(shape.size()), rows, width, stride, element};
}

Array::Array(const Backend& backend, Element element, std::vector<Count> shape,
             const Values& values, Placement place)
    : Array(backend, element, std::move(shape), place) {
  const Count count = operand_.rows * operand_.width;
  if (static_cast<Count>(values.size()) != count) throw std::logic_error("wrong number of values");
  std::vector<double> stored(count);
  encode(element, values.data(), count, stored.data());
  write_bytes(stored.data());
}

void Array::write_bytes(const void* rows) const {
  std::string image(size_, untouched);
  const std::size_t row_bytes = operand_.width * element_bytes_;
  for (Count row = 0; row < operand_.rows && row_bytes > 0; ++row) {
    std::memcpy(&image[begin_ + row * operand_.stride * element_bytes_],
                static_cast<const char*>(rows) + row * row_bytes, row_bytes);
  }
  backend_.upload(memory_.get(), image.data(), size_);
}

std::string Array::bytes() const {
  std::string image(size_, 0);
  backend_.download(image.data(), memory_.get(), size_);
  std::string rows;
  const std::size_t row_bytes = operand_.width * element_bytes_;
  for (Count row = 0; row < operand_.rows; ++row) {
    char* first = &image[begin_ + row * operand_.stride * element_bytes_];
    rows.append(first, row_bytes);
    std::memset(first, untouched, row_bytes);
  }
  EXPECT_TRUE(image == std::string(size_, untouched)) << "a byte outside the array was written";
  return rows;
}

Values Array::values() const {
  const std::string rows = bytes();
  Values values(operand_.rows * operand_.width);
  Values aligned(values.size() + 1);
  std::memcpy(aligned.data(), rows.data(), rows.size());
  decode(operand_.element, aligned.data(), static_cast<Count>(values.size()), values.data());
  return values;
}

Values random_values(Element element, Count count, unsigned seed, double center, double radius) {
  std::minstd_rand engine(seed * 7919 + 1);
  Values values(count);
  for (double& value : values) {
    const double unit = 2.0 * static_cast<double>(engine()) / std::minstd_rand::max() - 1;
    value = reference::round_to(format_of(element), center + radius * unit);
  }
  return values;
}

double arithmetic_error(Element element) { return 32 * facts_of(arithmetic_of(element)).rounding; }

testing::AssertionResult close(const Values& got, const Values& expected, Element element,
                               double scale) {
  for (const double value : expected) {
    if (std::isfinite(value) && std::abs(value) > scale) scale = std::abs(value);
  }
  const ElementFacts& facts = facts_of(element);
  return within(got, expected, facts.rounding, arithmetic_error(element) * scale + facts.finest);
}

testing::AssertionResult same(const Values& got, const Values& expected) {
  return within(got, expected, 0, 0);
}

std::vector<RowCase> row_cases(const Backend& backend) {
  const auto launch = [](int team_size, int lanes, int items = 0) {
    return LaunchParams{Shape::automatic, team_size, lanes, items};
  };
  std::vector<RowCase> cases{{0, 8},
                             {70, 1},
                             {5, 2},
                             {5, 7},
                             {37, 8},
                             {11, 100},
                             {3, 127},
                             {3, 1000},
                             {2, 1031},
                             {2, 2880},
                             {3, 64, {0, 8}},
                             {3, 64, {0, 3}},
                             {3, 64, {1, 0}},
                             {9, 200, {}, launch(64, 1)},
                             {9, 201, {}, launch(192, 8)},
                             {2, 136, {}, launch(0, 0, 1)},
                             {2, 4600, {8, 16}, launch(128, 0)},
                             {2, 1201, {}, launch(128, 0)}};
  if (!backend.is_checker) {
    cases.insert(cases.end(), {{300, 100}, {3, 7168}, {2, 32771}, {2, 131072}});
  }
  return cases;
}

void for_each_backend(const std::function<void(const Backend&)>& body) {
  for (const auto& backend : all_backends()) {
    SCOPED_TRACE(backend->name);
    if (!testing::Test::HasFailure()) body(*backend);
  }
}

void for_each_row_type(const std::function<void(const Backend&, Element)>& body) {
  for_each_backend([&](const Backend& backend) {
    for (const Element element : row_elements) {
      SCOPED_TRACE(facts_of(element).name);
      if (!testing::Test::HasFailure()) body(backend, element);
    }
  });
}

void for_each_row_case(const std::function<void(const Backend&, Element, const RowCase&)>& body) {
  for_each_row_type([&](const Backend& backend, Element element) {
    for (const RowCase& c : row_cases(backend)) {
      SCOPED_TRACE(concat(c.rows, " x ", c.width, ", offset ", c.place.offset, ", gap ",
                          c.place.gap, ", team size ", c.params.team_size));
      if (!testing::Test::HasFailure()) body(backend, element, c);
    }
  });
}

}  // namespace dptab::test
