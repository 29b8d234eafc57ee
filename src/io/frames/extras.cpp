#include "io/frames/extras.hpp"

#include <cmath>

#include "io/frames/key_values.hpp"
#include "io/frames/labels.hpp"
#include "io/text.hpp"

namespace dptab::io {
namespace {

std::vector<std::string_view> items_of_key(const Extra& key) {
  if (key.words.empty()) return {};
  const std::vector<std::string_view> inside = detail::split(key.words.front(), "\"'");
  return inside.size() == 1 ? detail::list_items(inside.front()) : inside;
}

}  // namespace

std::vector<double> Extra::numbers() const {
  std::vector<double> values;
  const auto add = [&](const auto& items) {
    for (const auto& item : items) values.push_back(detail::parse_number(item).value_or(NAN));
  };
  columns > 0 ? add(words) : add(items_of_key(*this));
  return values;
}

namespace detail {
namespace {

/// Leaves the extra as it is unless it holds nothing but numbers, and perhaps its unit last.
void scale(Extra& extra, Quantity quantity, double factor) {
  const bool is_key = extra.columns == 0;
  const std::vector<std::string_view> items =
      is_key ? items_of_key(extra) : std::vector<std::string_view>();
  const bool ends_in_unit = items.size() > 1 && unit_factor(quantity, items.back());
  if (factor == 1 && !ends_in_unit) return;
  std::vector<double> values = extra.numbers();
  if (ends_in_unit) values.pop_back();
  if (values.empty()) return;
  for (double& value : values) {
    if (is_key && std::isnan(value)) return;
    value *= factor;
  }
  // JSON has a matrix row by row, and a plain list column by column.
  if (is_key && values.size() == 9 && extra.words.front().find("_JSON") != std::string::npos) {
    extra.words = virial_key(values.data()).words;
  } else {
    extra.type = 'R';
    set_numbers(extra, values);
  }
}

Extra matrix_key(const char* name, const double* matrix, double divisor) {
  std::vector<double> values;
  // ASE reads matrices column by column.
  for (const int entry : {0, 3, 6, 1, 4, 7, 2, 5, 8}) values.push_back(matrix[entry] / divisor);
  Extra key{name, 0, 'R', {}};
  set_numbers(key, values);
  return key;
}

}  // namespace

bool wants_extra(const FrameOptions& options, const std::string& lower_name) {
  const std::vector<std::string>& names = options.extras;
  return options.all_extras || std::find(names.begin(), names.end(), lower_name) != names.end();
}

bool is_plain_word(std::string_view text) {
  const auto is_special = [](unsigned char c) {
    return c <= ' ' ||
           std::string_view("\"'[]{}=\\").find(static_cast<char>(c)) != std::string::npos;
  };
  return !text.empty() && std::none_of(text.begin(), text.end(), is_special);
}

std::string in_quotes(std::string_view text) {
  std::string result = "\"";
  for (const char letter : text) {
    if (letter == '"' || letter == '\\') result += '\\';
    result += letter == '\n' || letter == '\r' ? ' ' : letter;
  }
  return result + '"';
}

Extra text_key(const std::string& name, std::string_view text) {
  return {name, 0, 'S', {in_quotes(text)}};
}

void set_numbers(Extra& extra, const std::vector<double>& values) {
  extra.words.assign(extra.columns > 0 ? values.size() : 1, "");
  for (std::size_t i = 0; i < values.size(); ++i) {
    std::string& word = extra.words[extra.columns > 0 ? i : 0];
    if (!word.empty()) word += ' ';
    append_number(word, values[i]);
  }
  if (extra.columns == 0 && values.size() != 1)
    extra.words.front() = in_quotes(extra.words.front());
}

void add_undeclared_columns(const std::vector<std::vector<std::string>>& words, std::size_t atoms,
                            std::vector<Extra>& extras) {
  if (words.empty() || words.size() != atoms) return;
  Extra extra{"undeclared", words.front().size(), 'R', {}};
  for (const std::vector<std::string>& row : words) {
    if (row.size() != extra.columns) return;
    extra.words.insert(extra.words.end(), row.begin(), row.end());
  }
  const auto is_number = [](const std::string& word) {
    return parse_number(word) && word.find_first_of("dD") == word.npos;
  };
  if (!std::all_of(extra.words.begin(), extra.words.end(), is_number)) extra.type = 'S';
  extras.push_back(std::move(extra));
}

void convert_extras(const Units& units, Frame& frame) {
  for (Extra& extra : frame.extras) {
    if (const std::optional<Quantity> quantity = quantity_of_label(lower_case(extra.name))) {
      scale(extra, *quantity, units.of_label(*quantity).value_or(1));
    }
  }
}

void replicate_extras(std::int64_t copies, Frame& supercell) {
  for (Extra& extra : supercell.extras) {
    const std::string name = lower_case(extra.name);
    const std::optional<Quantity> quantity = quantity_of_label(name);
    if (extra.columns > 0) {
      const std::vector<std::string> one = extra.words;
      for (std::int64_t i = 1; i < copies; ++i) {
        extra.words.insert(extra.words.end(), one.begin(), one.end());
      }
    } else if (quantity == Quantity::energy || quantity == Quantity::virial || name == "tensor" ||
               name == "dipole" || name == "polarizability") {
      scale(extra, Quantity::energy, static_cast<double>(copies));
    }
  }
}

Extra virial_key(const double* virial) { return matrix_key("virial", virial, 1); }

std::optional<Extra> stress_key(const double* virial, const potential::Cell& cell) {
  if (cell.periodic != std::array<bool, 3>{true, true, true}) return std::nullopt;
  return matrix_key("stress", virial, -volume_of(cell));
}

std::vector<Extra> labels_as_extras(const Frame& frame) {
  const Labels& labels = frame.labels;
  std::vector<Extra> extras;
  if (labels.energy)
    set_numbers(extras.emplace_back(Extra{"energy", 0, 'R', {}}), {*labels.energy});
  if (!labels.forces.empty()) {
    set_numbers(extras.emplace_back(Extra{"forces", 3, 'R', {}}), labels.forces);
  }
  if (labels.virial.size() != 9) return extras;
  extras.push_back(virial_key(labels.virial.data()));
  if (const auto stress = stress_key(labels.virial.data(), frame.cell)) extras.push_back(*stress);
  return extras;
}

}  // namespace detail
}  // namespace dptab::io
