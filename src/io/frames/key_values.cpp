#include "io/frames/key_values.hpp"

#include <algorithm>

#include "io/frames/frame_source.hpp"
#include "io/frames/units.hpp"
#include "io/text.hpp"

namespace dptab::io::detail {
namespace {

constexpr std::string_view openings = "\"'[{";

/// Whether `word` belongs to the unquoted value of `key` before it. People forget the quotes, and
/// pbc=T T F must not read as pbc=T, nor energy=-76.4 Ha as an energy in eV.
bool continues(const std::string& key, const std::string& word) {
  if (parse_flag(word) || parse_number(word)) return true;
  return key.find("energy") != key.npos && unit_factor(Quantity::energy, word);
}

}  // namespace

std::optional<bool> parse_flag(std::string_view text) {
  const std::string word = lower_case(text);
  if (word == "t" || word == "true" || word == "1") return true;
  if (word == "f" || word == "false" || word == "0") return false;
  return std::nullopt;
}

std::vector<std::string_view> list_items(std::string_view text) {
  constexpr std::string_view json_mark = "_JSON ";
  if (text.substr(0, json_mark.size()) == json_mark) text.remove_prefix(json_mark.size());
  return split(text, " \t,[]{}");
}

KeyValues::KeyValues(const std::string& where, std::string_view line) : where_(where), rest_(line) {
  auto open_list = pairs_.end();
  while (skip_blanks()) {
    const std::string word = take_word(" \t=");
    if (skip_blanks() && rest_.front() == '=') {
      rest_.remove_prefix(1);
      const bool empty = value_is_empty();
      const bool bare = !empty && openings.find(rest_.front()) == std::string_view::npos;
      const char* const start = rest_.data();
      const auto pair = pairs_.emplace(lower_case(word), empty ? "" : take_word(" \t"));
      written_.push_back({word, since(start)});
      open_list = bare ? pair : pairs_.end();
    } else if (open_list != pairs_.end() && continues(open_list->first, word)) {
      open_list->second.append(" " + word);
      written_.back().value = since(written_.back().value.value_or("").data());
    } else {
      open_list = pairs_.end();
      written_.push_back({word, std::nullopt});
      prose_.append(word).append(" ");
    }
  }
}

bool KeyValues::is_stray(const std::string& key) const {
  const std::vector<std::string_view> words = split(unquoted_, " ,;:=#\"'");
  return !has(key) && std::count(words.begin(), words.end(), key) > 0;
}

std::optional<std::string> KeyValues::find(const std::string& key) const {
  const auto [first, end] = pairs_.equal_range(key);
  if (first == end) return std::nullopt;
  for (auto pair = first; pair != end; ++pair) {
    if (pair->second != first->second) fail(key, " is given twice with different values");
  }
  return first->second;
}

std::vector<double> KeyValues::numbers(const std::string& key,
                                       std::initializer_list<std::size_t> counts,
                                       const char* expected) const {
  std::vector<double> values;
  const std::optional<std::string> text = find(key);
  if (!text) return values;
  bool good = true;
  for (const std::string_view word : list_items(*text)) {
    const std::optional<double> value = parse_number(word);
    good = good && value.has_value();
    values.push_back(value.value_or(0));
  }
  if (!good ||
      (counts.size() > 0 && std::count(counts.begin(), counts.end(), values.size()) == 0)) {
    fail(key, " must be ", expected, ", got '", printable(*text), "'");
  }
  return values;
}

std::string_view KeyValues::since(const char* start) const {
  const std::string_view part(start, rest_.data() - start);
  return part.substr(0, part.find_last_not_of(" \t") + 1);
}

bool KeyValues::skip_blanks() {
  rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t"), rest_.size()));
  return !rest_.empty();
}

/// Skips to the value after an equals sign. ASE writes an empty one as `key= next=1`.
bool KeyValues::value_is_empty() {
  const std::size_t before = rest_.size();
  if (!skip_blanks()) return true;
  const std::size_t end = rest_.find_first_of(" \t=\"'[{");
  return rest_.size() < before && end != std::string_view::npos && rest_[end] == '=';
}

std::string KeyValues::take_word(const char* ends) {
  const std::size_t kind = openings.find(rest_.front());
  if (kind == std::string_view::npos) {
    const std::string word(rest_.substr(0, rest_.find_first_of(ends)));
    rest_.remove_prefix(word.size());
    unquoted_ += lower_case(word) + ' ';
    return word;
  }
  const char opening = rest_.front();
  const char closing = "\"']}"[kind];
  std::size_t depth = 1;
  std::size_t end = 1;
  for (; end < rest_.size(); ++end) {
    if (rest_[end] == '\\') {
      ++end;
    } else if (rest_[end] == closing) {
      if (--depth == 0) break;
    } else if (rest_[end] == opening) {
      ++depth;
    }
  }
  unclosed_ = unclosed_ || depth > 0;
  const std::string word(rest_.substr(1, end - 1));
  rest_.remove_prefix(std::min(end + 1, rest_.size()));
  return word;
}

}  // namespace dptab::io::detail
