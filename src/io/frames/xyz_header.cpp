#include "io/frames/xyz_header.hpp"

#include <algorithm>
#include <cmath>

#include "io/cases/case_format.hpp"
#include "io/frames/extras.hpp"
#include "io/frames/key_values.hpp"
#include "io/frames/xyz_comment.hpp"
#include "io/text.hpp"

namespace dptab::io::detail {
namespace {

using dptab::detail::concat;

/// A line with any of these is extended XYZ, and any other is a comment.
constexpr std::array<const char*, 3> structure_keys{"lattice", "properties", "pbc"};

/// A cell or columns that go unread would change the results without a sign.
void require_sound_keys(const KeyValues& pairs) {
  if (pairs.unclosed()) pairs.fail("a quote or bracket is not closed");
  for (const char* key : structure_keys) {
    if (pairs.is_stray(key)) pairs.fail("write ", key, "=\"...\" with a space before it");
  }
}

std::array<bool, 3> read_periodicity(const KeyValues& pairs, const std::string& text) {
  const std::vector<std::string_view> words = list_items(text);
  std::array<bool, 3> periodic{};
  bool good = words.size() == 1 || words.size() == 3;
  for (std::size_t axis = 0; good && axis < 3; ++axis) {
    const std::optional<bool> flag = parse_flag(words[axis % words.size()]);
    good = flag.has_value();
    periodic[axis] = flag.value_or(false);
  }
  if (!good) pairs.fail("pbc must be three of T and F in quotes, got '", printable(text), "'");
  return periodic;
}

std::array<double, 9> read_lattice(const KeyValues& pairs) {
  const std::vector<double> numbers = pairs.numbers("lattice", {3, 9}, "9 numbers in quotes");
  std::array<double, 9> vectors{};
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    vectors[numbers.size() == 3 ? 4 * i : i] = numbers[i];
  }
  return vectors;
}

/// The part of an extended line that is a comment: free words, and keys that speak of a cell.
std::string comment_of(const KeyValues& pairs) {
  std::string comment = pairs.prose();
  for (const auto& [key, value] : pairs.all()) {
    const auto has = [&name = key](const char* part) { return name.find(part) != name.npos; };
    const bool about_cell = has("cell") || has("box") || has("abc") || has("latt");
    if (key == "comment" || (about_cell && key != "lattice")) comment += value + ' ';
  }
  return comment;
}

/// The further values of an extended line that may name the positions' unit, as in length=bohr.
std::string remarks_of(const KeyValues& pairs) {
  std::string remarks;
  for (const auto& [key, value] : pairs.all()) {
    const bool is_text = key == "title" || key == "note" || key == "description" || key == "info";
    if (is_text || names_length(key)) remarks.append(key).append(" ").append(value).append(" ");
  }
  return remarks;
}

void read_columns(const KeyValues& pairs, const std::string& text, const FrameOptions& options,
                  XyzHeader& header, Warnings& warnings) {
  const std::vector<std::string_view> parts = split(text, ": \t");
  const auto refuse = [&](const auto&... cause) {
    pairs.fail("Properties ", cause..., ", got '", printable(text, 200), "'");
  };
  if (parts.size() % 3 != 0) refuse("must be triples such as species:S:1:pos:R:3");
  header.fields = 0;
  header.species = header.positions = {};
  std::map<std::string, XyzColumn> columns;
  for (std::size_t i = 0; i < parts.size(); i += 3) {
    const std::string name = lower_case(parts[i]);
    const double count = parse_number(parts[i + 2]).value_or(0);
    if (!(count >= 1 && count <= 1 << 20) || count != std::trunc(count)) {
      refuse("must give ", printable(name), " a number of columns");
    }
    const XyzColumn found{header.fields, static_cast<std::size_t>(count)};
    header.fields += found.count;
    columns.emplace(name, found);
    const auto take = [&](XyzColumn& column, std::size_t expected) {
      if (column.count != 0) refuse("must have ", name, " only once");
      if (found.count != expected) refuse("must give ", name, " ", expected, " columns");
      column = found;
    };
    if (name == "species") take(header.species, 1);
    if (name == "z" && lower_case(parts[i + 1]) == "i") take(header.atomic_number, 1);
    if (name == "pos" || name == "positions") take(header.positions, 3);
    if (name == "aparam") take(header.aparam, found.count);
    if (name != "species" && name != "pos" && name != "positions" && wants_extra(options, name)) {
      header.extras.push_back({std::string(parts[i]), found.count, parts[i + 1].front(), {}});
      header.extra_fields.push_back(found.first);
    }
  }
  if (header.positions.count == 0 || header.species.count + header.atomic_number.count == 0) {
    refuse("must have pos, and species or Z");
  }
  const auto has = [&](const std::string& name) { return columns.count(name) > 0; };
  header.force = find_label(Quantity::force, has, pairs.where(), warnings);
  if (header.force.name.empty()) return;
  if (const XyzColumn& found = columns[header.force.name]; found.count == 3) {
    header.forces = found;
  } else {
    skip_label(header.force, pairs.where(), header.force.name + " must have 3 columns", warnings);
  }
}

/// A comment with free words is kept whole.
void add_keys(const KeyValues& pairs, std::string_view line, bool extended,
              const FrameOptions& options, std::vector<Extra>& extras) {
  if (!options.all_extras && options.extras.empty()) return;
  if (!extended && (!pairs.prose().empty() || pairs.unclosed())) {
    if (wants_extra(options, "comment")) extras.push_back(text_key("comment", line));
    return;
  }
  for (const auto& [key, value] : pairs.written()) {
    const std::string name = lower_case(key);
    const bool is_structure = std::count(structure_keys.begin(), structure_keys.end(), name) > 0;
    if (is_structure || name == format_attribute || !wants_extra(options, name)) continue;
    if (!value) {
      extras.push_back({key, 0, 'L', {}});
    } else if (value->find_first_of("\"'[{") == 0 || (extended && is_plain_word(*value))) {
      extras.push_back({key, 0, 'S', {std::string(*value)}});
    } else {
      extras.push_back(text_key(key, *value));
    }
  }
}

StoredLabel read_label(const KeyValues& pairs, Quantity quantity, Units& units,
                       Warnings& warnings) {
  const auto has = [&](const std::string& key) { return pairs.has(key); };
  StoredLabel label = find_label(quantity, has, pairs.where(), warnings);
  if (label.name.empty()) return label;
  const auto skip = [&](const std::string& fault) {
    skip_label(label, pairs.where(), label.name + fault, warnings);
    return label;
  };
  const auto [first, end] = pairs.all().equal_range(label.name);
  const std::string& text = first->second;
  if (std::any_of(first, end, [&](const auto& pair) { return pair.second != text; })) {
    return skip(" is given twice with different values");
  }
  std::vector<std::string_view> items = list_items(text);
  if (items.size() > 1 && unit_factor(label.quantity, items.back())) {
    units.state(pairs.where(), label.quantity, items.back());
    items.pop_back();
  }
  const bool is_energy = quantity == Quantity::energy;
  const bool fits = is_energy ? items.size() == 1 : items.size() == 6 || items.size() == 9;
  if (!fits || !std::all_of(items.begin(), items.end(), parse_number)) {
    return skip(concat(" must be ", is_energy ? "a number" : "9 or 6 numbers in quotes", ", got '",
                       printable(text), "'"));
  }
  // ASE writes a matrix column by column, unless it writes JSON.
  const bool by_columns = items.size() == 9 && text.rfind("_JSON", 0) != 0;
  for (std::size_t i = 0; i < items.size(); ++i) {
    label.values.push_back(parse_number(items[by_columns ? i % 3 * 3 + i / 3 : i]).value());
  }
  return label;
}

potential::Cell stated_cell(const XyzHeader& header, const std::vector<double>& cell_lines) {
  potential::Cell cell;
  if (header.lattice && !cell_lines.empty()) {
    throw Error(header.where + ": the frame has a cell both here and in VEC lines");
  }
  if (header.lattice) cell.vectors = *header.lattice;
  // QUIP gives a cluster a lattice of zeros.
  cell.periodic.fill(cell.vectors != std::array<double, 9>{});
  std::copy(cell_lines.begin(), cell_lines.end(), cell.vectors.begin());
  std::fill_n(cell.periodic.begin(), cell_lines.size() / 3, true);
  if (header.periodic) cell.periodic = *header.periodic;
  return cell;
}

/// Refuses a frame whose cell or unit the line leaves in doubt.
void require_clarity(const XyzHeader& header, bool has_cell) {
  std::vector<std::string> doubts;
  if (!has_cell && header.periodic.value_or(std::array<bool, 3>{}) != std::array<bool, 3>{}) {
    doubts.emplace_back("pbc says that the frame is periodic, but there is no Lattice or --cell");
  }
  if (!has_cell && !header.periodic && header.may_hide_cell) {
    doubts.emplace_back(
        "the comment holds three or more numbers, so the frame may be periodic; give its cell with "
        "--cell or as Lattice=\"ax ay az bx by bz cx cy cz\", or say --cluster");
  }
  if (!header.unit_in_prose.empty()) {
    doubts.push_back("the comment says '" + printable(header.unit_in_prose) +
                     "'; state the unit of the Cartesian positions there, as units=angstrom, "
                     "bohr, nm or pm");
  }
  if (!doubts.empty()) throw Error(header.where + ": " + joined(doubts, "; and "));
}

/// ASE's calculator takes the parameters of each atom, or one set for all.
void spread_aparam(const XyzHeader& header, Frame& frame) {
  const std::vector<double>& list = header.aparam_list;
  if (list.empty() || frame.atoms() == 0) return;
  if (!frame.aparam.empty() && frame.aparam != list) {
    throw Error(header.where + ": aparam is both a key and a column, with different values");
  }
  frame.aparam = list;
  if (list.size() % frame.atoms() == 0) return;
  const auto atoms = static_cast<std::int64_t>(frame.atoms());
  frame.aparam = repeated(header.where + ": aparam", list, atoms);
}

}  // namespace

XyzHeader parse_xyz_header(const std::string& where, std::string_view line,
                           const FrameOptions& options, Warnings& warnings) {
  const std::optional<potential::Cell>& given = options.cell;
  const KeyValues pairs(where, line);
  const bool extended = std::any_of(structure_keys.begin(), structure_keys.end(),
                                    [&](const char* key) { return pairs.has(key); });
  if (extended) require_sound_keys(pairs);
  for (const double version : pairs.numbers(format_attribute, {1}, "a number")) {
    require_frames_version(where, version);
  }

  XyzHeader header;
  header.where = where;
  for (const auto& [key, value] : pairs.all()) header.units.state(where, key, value);
  const bool has_lattice = pairs.has("lattice");
  // In our own output, a comment is the input's, and its cell and units have been applied.
  const bool is_ours = pairs.has(format_attribute);
  if (!is_ours) read_ipi_units(where, line, has_lattice, header.units);
  if (!has_lattice && !is_ours) header.lattice = read_ipi_cell(where, line, given, header.units);
  if (has_lattice && !given) header.lattice = read_lattice(pairs);
  if (const auto text = pairs.find("pbc")) header.periodic = read_periodicity(pairs, *text);

  const std::string comment = extended ? comment_of(pairs) : std::string(line);
  header.may_hide_cell = may_hold_cell(comment);
  if (!header.units.states(Quantity::position) && !is_ours) {
    header.unit_in_prose = unit_in_prose(extended ? comment + remarks_of(pairs) : comment);
  }

  if (const auto text = pairs.find("properties"))
    read_columns(pairs, *text, options, header, warnings);
  add_keys(pairs, line, extended, options, header.extras);
  header.fparam = pairs.numbers("fparam", {}, "numbers in quotes");
  header.aparam_list = pairs.numbers("aparam", {}, "numbers in quotes");
  if (!extended) return header;
  header.energy = read_label(pairs, Quantity::energy, header.units, warnings);
  header.virial = read_label(pairs, Quantity::virial, header.units, warnings);
  return header;
}

void finish_xyz_frame(XyzHeader header, const std::vector<double>& cell_lines,
                      const FrameOptions& options, Frame& frame, Warnings& warnings) {
  require_clarity(header, header.lattice || !cell_lines.empty() || options.cell);
  frame.cell = stated_cell(header, cell_lines);
  settle_lengths(header.units, options, frame);
  frame.fparam = std::move(header.fparam);
  spread_aparam(header, frame);
  for (StoredLabel* label : {&header.energy, &header.force, &header.virial}) {
    add_label(std::move(*label), header.units, frame, warnings);
  }
  frame.extras = std::move(header.extras);
  convert_extras(header.units, frame);
}

}  // namespace dptab::io::detail
