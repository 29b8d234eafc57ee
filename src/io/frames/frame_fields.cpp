#include "io/frames/frame_fields.hpp"

#include <algorithm>

#include "io/text.hpp"

namespace dptab::io::detail {
namespace {

/// Whether the array is a word such as "fcc", or the zeros that ASE gives a cluster.
bool holds_no_cell(const ArrayPlace& place) {
  if (const std::optional<std::string> text = place.text()) {
    return text->find_first_of("123456789") == text->npos;
  }
  try {
    if (count_of(place.group->shape(place.name)) > 9) return false;
    const std::vector<double> values = place.group->values(place.name);
    return std::all_of(values.begin(), values.end(), [](double value) { return value == 0; });
  } catch (const Error&) {
    return false;
  }
}

/// Skipping such an array would change the results without a sign.
void refuse_near_match(const ArrayGroup& group, Field field, const std::string& ours) {
  for (const std::string& name : group.resembling(field)) {
    if (field == Field::box && holds_no_cell({&group, name})) continue;
    throw Error(group.where(name) + ": is not read under this name or in this place; make it " +
                ours + ", or remove it");
  }
}

/// A list of strings, or one string that lists them.
std::vector<std::string> read_names(const ArrayPlace& place) {
  std::vector<std::string> names = place.group->words(place.name);
  if (names.size() != 1) return names;
  const std::vector<std::string_view> words = split(names.front(), " \t\r\n,[]\"'");
  return {words.begin(), words.end()};
}

std::array<bool, 3> read_flags(const ArrayPlace& place) {
  const Extents shape = squeezed(place.group->shape(place.name));
  if (!shape.empty() && shape != Extents{3}) {
    throw Error(place.where() + ": must be one flag or three, got shape " + to_text(shape));
  }
  const std::vector<double> flags = place.group->values(place.name);
  return {flags[0] != 0, flags[1 % flags.size()] != 0, flags.back() != 0};
}

bool is_false(const ArrayPlace& flag) {
  return count_of(flag.group->shape(flag.name)) == 1 && flag.group->values(flag.name).front() == 0;
}

}  // namespace

std::optional<std::string> ArrayPlace::text() const {
  try {
    return joined(group->words(name), " ");
  } catch (const Error&) {
    return std::nullopt;
  }
}

FrameFields::FrameFields(std::shared_ptr<const ArrayGroup> group, std::string suffix)
    : group_(std::move(group)), suffix_(std::move(suffix)) {}

std::vector<const ArrayGroup*> FrameFields::lineage() const {
  std::vector<const ArrayGroup*> groups;
  for (const ArrayGroup* each = group_.get(); each != nullptr; each = each->parent.get()) {
    groups.push_back(each);
  }
  return groups;
}

std::vector<const ArrayGroup*> FrameFields::holders() const {
  if (!is_one_frame()) return {group_.get(), &system()};
  std::vector<const ArrayGroup*> groups = lineage();
  // The arrays of an enclosing frame are its own.
  const auto is_taken = [](const ArrayGroup* each) {
    return each->is_frame() || each->is_system();
  };
  groups.erase(std::remove_if(groups.begin() + 1, groups.end(), is_taken), groups.end());
  return groups;
}

ArrayPlace FrameFields::find(const std::string& stem, Field field, bool is_needed) const {
  const std::string name = stem + suffix_;
  for (const ArrayGroup* holder : holders()) {
    if (holder->has(name) && (is_one_frame() || holder == group_.get())) return {holder, name};
    if (is_needed) refuse_near_match(*holder, field, name + " beside coord" + suffix_);
  }
  return {};
}

std::optional<std::array<bool, 3>> FrameFields::periodicity(bool is_needed) const {
  for (const ArrayGroup* holder : holders()) {
    if (is_one_frame() || holder == &system()) {
      if (holder->has("nopbc")) {
        if (!is_false({holder, "nopbc"})) return std::array<bool, 3>{};
        if (!is_one_frame()) {
          // DeePMD-kit heeds only that nopbc exists, so one that says "false" may mean either.
          throw Error(holder->where("nopbc") +
                      ": is false, but its presence marks clusters; remove it");
        }
      }
      for (const char* name : {"pbc", "periodic"}) {
        if (holder->has(name)) return read_flags({holder, name});
      }
      if (holder->has("nopbc")) return std::array<bool, 3>{true, true, true};
    }
    const bool is_settled = !is_one_frame() && system().has("nopbc");
    if (!is_needed || is_settled) continue;
    refuse_near_match(*holder, Field::periodicity,
                      is_one_frame() ? "pbc" : "nopbc beside type.raw for clusters");
  }
  if (is_one_frame()) return std::nullopt;
  return std::array<bool, 3>{true, true, true};
}

std::vector<std::string> FrameFields::type_names() const {
  for (const ArrayGroup* holder : lineage()) {
    for (const char* name : {"type_map.raw", "type_map"}) {
      if (holder->has(name)) return read_names({holder, name});
    }
  }
  return {};
}

void FrameFields::require_order(const std::vector<std::string>& assumed,
                                const std::vector<std::int32_t>& types) const {
  const auto is_name_of = [&](const std::string& name, std::int32_t type) {
    const auto index = static_cast<std::size_t>(type);
    return type < 0 || (index < assumed.size() && assumed[index] == name);
  };
  for (const ArrayGroup* holder : holders()) {
    for (const std::string& name : holder->resembling(Field::type_map)) {
      const ArrayPlace place{holder, name};
      // Numbers for each atom may be types or atomic numbers, and contradict nothing.
      if (!place.text() && count_of(holder->shape(name)) == static_cast<double>(types.size()))
        continue;
      const std::vector<std::string> names = read_names(place);
      const auto differs =
          std::mismatch(names.begin(), names.end(), assumed.begin(), assumed.end());
      if (differs.first == names.end()) continue;
      // A list that repeats a name, or has just one, may have an entry for each atom.
      const bool may_be_atoms =
          names.size() == 1 || std::set(names.begin(), names.end()).size() < names.size();
      if (may_be_atoms &&
          std::equal(names.begin(), names.end(), types.begin(), types.end(), is_name_of))
        continue;
      throw Error(holder->where(name) + ": may name the types in another order than the model's; " +
                  "make it " + (is_one_frame() ? "type_map" : "type_map.raw") +
                  ", or use --type-map");
    }
  }
}

Units FrameFields::units() const {
  Units units;
  for (const ArrayGroup* holder : lineage()) {
    for (const std::string& name : holder->resembling(Field::units)) {
      // Other values are unknown units, which matter only for a quantity that we read.
      const std::string text = ArrayPlace{holder, name}.text().value_or("(not text)");
      units.state(holder->where(name), lower_case(stem_of(name)), text);
    }
  }
  return units;
}

}  // namespace dptab::io::detail
