#pragma once

// What a kind of case sees of the command that runs it. A kind knows neither whether its results
// are written or compared, nor how the file is laid out beyond its own group.

#include <dptab/io/file.hpp>
#include <functional>

#include "cli/settings.hpp"

namespace dptab::cli {

/// How `check` judges a result.
struct Rule {
  enum class Measure {
    scaled,     ///< the difference over the stored array's largest magnitude
    integer,    ///< the difference of two integers
    fp8_codes,  ///< the steps between two E4M3FN values, stored as uint8
  };
  Measure measure = Measure::scaled;
  double tolerance = 0;

  static constexpr double f64_tolerance = 1e-12;
  static constexpr double f32_tolerance = 2e-5;

  /// `check` widens this to what the stored array's type can hold, and `--tolerance` overrides it.
  static Rule scaled(double tolerance) { return {Measure::scaled, tolerance}; }
  static Rule exact() { return {Measure::integer, 0}; }
  static Rule within_steps(int steps) { return {Measure::integer, static_cast<double>(steps)}; }
  static Rule fp8_within_steps(int steps) {
    return {Measure::fp8_codes, static_cast<double>(steps)};
  }
};

/// A computed array. It does not own its values.
struct Result {
  std::string name;
  io::Type type;
  io::Extents shape;
  const void* values;
  std::size_t count;
  Rule rule;
};

class Case;

/// What a command does with its cases' results.
class ResultSink {
 public:
  virtual ~ResultSink() = default;
  virtual void take(const Case& source, const Result& result) = 0;
  /// The case stores `result` but lacks `input`, which it depends on.
  virtual void cannot_compute(const Case& source, const std::string& result,
                              const std::string& input) = 0;
};

/// A group of the input file with a `kind` attribute.
class Case {
 public:
  using Names = std::vector<std::string>;

  Case(io::Group group, const Settings& settings, ResultSink& sink);

  const io::Group& group() const { return group_; }
  const std::string& kind() const { return kind_; }
  const Settings& settings() const { return settings_; }

  /// The shape of a dataset that must have `rank` axes, which `axes` names for the error message.
  io::Extents shape_of(const std::string& name, std::size_t rank, const std::string& axes) const;
  void require_shape(const std::string& name, const io::Extents& expected) const;

  template <class T>
  io::Array<T> input(const std::string& name, const io::Extents& expected) const {
    require_shape(name, expected);
    return group_.read<T>(name);
  }

  /// Zeroed room for a result.
  template <class T>
  io::Array<T> output(const std::string& name, const io::Extents& shape) const {
    return io::allocate<T>(group_.where(name), shape);
  }

  /// An optional attribute.
  bool flag(const std::string& attribute, bool otherwise) const;
  double number(const std::string& attribute, double otherwise) const;
  std::string text(const std::string& attribute, const std::string& otherwise) const;

  /// Whether an optional pass or feature is to run: true if all of its `inputs` are there. Throws
  /// if only some are. If none is, reports those of its `results` that the case stores.
  bool has_pass(const Names& inputs, const Names& results) const;

  /// Whether any of these datasets is there and holds floats of fewer than 64 bits.
  bool any_narrow(const Names& names) const;

  template <class T>
  void emit(const std::string& name, const io::Array<T>& array, const Rule& rule) const {
    const Result result{name, io::type_of<T>, array.shape, array.values.data(), array.values.size(),
                        rule};
    sink_.take(*this, result);
  }

 private:
  bool has_option(const std::string& attribute) const;

  io::Group group_;
  std::string kind_;
  const Settings& settings_;
  ResultSink& sink_;
};

/// A value of the `kind` attribute. `run` reads and checks the inputs, computes and emits results.
struct Kind {
  std::string name;
  /// A group with all these datasets and no `kind` is taken for a mistake, not passed over.
  Case::Names signature;
  std::function<void(const Case&)> run;
};

}  // namespace dptab::cli
