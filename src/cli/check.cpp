#include <algorithm>
#include <cmath>
#include <iomanip>
#include <iostream>

#include "cli/case_file.hpp"
#include "cli/commands.hpp"
#include "cli/comparison.hpp"
#include "cli/console.hpp"
#include "cli/runtime.hpp"

namespace dptab::cli {
namespace {

using detail::concat;

/// No closer agreement can be asked of results that were computed or stored in this type.
double tolerance_of(io::Type stored) {
  if (stored == io::Type::f32) return Rule::f32_tolerance;
  if (stored == io::Type::f16) return 0x1p-11;
  if (stored == io::Type::bf16) return 0x1p-8;
  return 0;
}

std::string figure(double value) {
  return std::isnan(value) ? "NaN" : concat(std::setprecision(2), value);
}

/// The judgement of one array.
struct Verdict {
  double error = 0;
  double tolerance = 0;
  std::string place;

  bool passed() const { return error <= tolerance; }

  bool is_worse_than(const Verdict& other) const {
    if (passed() != other.passed()) return !passed();
    return !std::isnan(other.error) && !(error <= other.error);
  }
};

/// A line of the table: all arrays of one name in cases of one kind.
struct Row {
  std::string kind;
  std::string result;
  std::size_t arrays = 0;
  std::size_t failures = 0;
  Verdict worst;
};

class Judge : public ResultSink {
 public:
  explicit Judge(std::optional<double> tolerance) : chosen_tolerance_(tolerance) {}

  void take(const Case& source, const Result& result) override {
    const io::Group& group = source.group();
    if (!group.has(result.name)) {
      ++not_stored_;
      if (const auto index = find_nan(result)) {
        record(source, result, {std::nan(""), *index, "nan", "nothing"}, result.rule.tolerance);
      }
      return;
    }
    source.require_shape(result.name, result.shape);
    double tolerance = result.rule.tolerance;
    if (result.rule.measure == Rule::Measure::scaled) {
      tolerance = chosen_tolerance_.value_or(
          std::max(tolerance, tolerance_of(group.describe(result.name).type)));
    }
    values_ += result.count;
    record(source, result, compare(result, group), tolerance);
  }

  void cannot_compute(const Case& source, const std::string& result,
                      const std::string& input) override {
    throw Error(source.group().where(input) + ": the dataset is missing, so the stored " + result +
                " cannot be checked");
  }

  ExitCode report(const std::string& input, std::size_t cases, const std::string& engine) const {
    if (values_ == 0 && failures_ == 0) {
      std::cout << "FAILED: nothing to compare in " << input << ": "
                << (cases == 0 ? "no group has the attribute kind"
                               : "no case stores a result value")
                << ".\n";
      return mismatch;
    }
    print_rows();
    std::cout << '\n';
    print_table(listed_);
    if (failures_ > listed_.size()) std::cout << "and " << failures_ - listed_.size() << " more\n";
    const std::string scope =
        concat(counted(arrays_, "array"), " in ", counted(cases, "case"), " (", engine, ").");
    std::cout << (failures_ == 0 ? "PASSED: " : concat("FAILED: ", failures_, " of ")) << scope;
    if (not_stored_ > 0) std::cout << " Computed but not stored: " << not_stored_ << ".";
    std::cout << '\n';
    return failures_ == 0 ? success : mismatch;
  }

 private:
  static constexpr std::size_t max_listed = 10;

  Row& row_for(const std::string& kind, const std::string& result) {
    const auto found = std::find_if(rows_.begin(), rows_.end(), [&](const Row& row) {
      return row.kind == kind && row.result == result;
    });
    return found != rows_.end() ? *found : rows_.emplace_back(Row{kind, result, 0, 0, {}});
  }

  void record(const Case& source, const Result& result, const Deviation& deviation,
              double tolerance) {
    const std::string& group = source.group().path();
    const std::string dataset = (group == "/" ? group : group + "/") + result.name;
    const bool differs = deviation.error != 0;
    const Verdict verdict{deviation.error, tolerance,
                          differs ? dataset + position_text(deviation.index, result.shape) : "-"};
    Row& row = row_for(source.kind(), result.name);
    if (row.arrays++ == 0 || verdict.is_worse_than(row.worst)) row.worst = verdict;
    ++arrays_;
    if (verdict.passed()) return;
    ++row.failures;
    if (++failures_ <= max_listed) {
      listed_.push_back(
          {verdict.place, "computed " + deviation.computed, "stored " + deviation.stored});
    }
  }

  void print_rows() const {
    std::vector<Row> sorted = rows_;
    std::stable_sort(sorted.begin(), sorted.end(),
                     [](const Row& a, const Row& b) { return a.kind < b.kind; });
    std::vector<std::vector<std::string>> table{
        {"kind", "result", "arrays", "failed", "worst error", "tolerance", "where"}};
    for (const Row& row : sorted) {
      table.push_back({row.kind, row.result, concat(row.arrays), concat(row.failures),
                       figure(row.worst.error), figure(row.worst.tolerance), row.worst.place});
    }
    print_table(table);
  }

  std::optional<double> chosen_tolerance_;
  std::vector<Row> rows_;
  std::vector<std::vector<std::string>> listed_;
  std::size_t arrays_ = 0;
  std::size_t values_ = 0;
  std::size_t failures_ = 0;
  std::size_t not_stored_ = 0;
};

}  // namespace

ExitCode check_cases(const std::string& input, std::optional<double> tolerance,
                     const Settings& settings) {
  const CaseFile file(input);
  Judge judge(tolerance);
  file.compute(settings, judge);
  return judge.report(input, file.cases().size(), engine_name(settings));
}

}  // namespace dptab::cli
