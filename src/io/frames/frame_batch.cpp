#include "io/frames/frame_batch.hpp"

#include <algorithm>
#include <cmath>

#include "io/frames/extras.hpp"
#include "io/text.hpp"

namespace dptab::io::detail {
namespace {

using dptab::detail::concat;

std::int64_t count_atoms(const ArrayPlace& types) {
  const Extents shape = types.group->shape(types.name);
  if (squeezed(shape).size() > 1 || count_of(shape) > max_atoms) {
    throw Error(concat(types.where(), ": must be a list of at most ", max_atoms,
                       " types, got shape ", to_text(shape)));
  }
  return static_cast<std::int64_t>(count_of(shape));
}

std::vector<std::int32_t> to_types(const std::string& where, const std::vector<double>& values) {
  std::vector<std::int32_t> types;
  types.reserve(values.size());
  for (const double value : values) {
    if (value != std::trunc(value) || std::abs(value) > max_atoms) {
      throw Error(concat(where, ": holds ", value, " for atom ", types.size(),
                         ", which is not a type, since int32 cannot represent it"));
    }
    types.push_back(static_cast<std::int32_t>(value));
  }
  return types;
}

}  // namespace

FrameBatch::FrameBatch(FrameFields fields, const FrameOptions& options, Warnings& warnings)
    : fields_(std::move(fields)),
      options_(options),
      warnings_(warnings),
      units_(fields_.units()),
      periodic_(fields_.periodicity(!options.cell)) {
  const ArrayGroup* const group = &fields_.group();
  const ArrayPlace types{&fields_.system(), fields_.is_one_frame() ? "type" : "type.raw"};
  const ArrayPlace coord{group, "coord" + fields_.suffix()};
  const std::int64_t atoms = count_atoms(types);
  if (!fields_.is_one_frame()) {
    if (atoms == 0) throw Error(types.where() + ": is empty");
    frames_ = count_frames(coord, atoms);
    if (frames_ == 0) return;
    mixed_types_ = column(fields_.find("real_atom_types", Field::real_atom_types, true), {atoms});
  }
  coord_ = column(coord, {atoms, 3});
  state_unit(coord_, Quantity::position);
  if (!options.cell) {
    const bool is_cluster = periodic_ == std::array<bool, 3>{};
    ArrayPlace box = fields_.find("box", Field::box, !is_cluster);
    if (!box && periodic_ && !is_cluster) {
      throw Error(group->where("box" + fields_.suffix()) +
                  ": is missing, but the frames are periodic; or use --cell or --cluster");
    }
    box_ = column(box, {3, 3});
    state_unit(box_, Quantity::cell);
  }
  fparam_ = open_column(fields_.find("fparam", Field::fparam, options.needs_fparam), 1);
  aparam_ = open_column(fields_.find("aparam", Field::aparam, options.needs_aparam), atoms);
  labels_ = {label_column(Quantity::energy, {}), label_column(Quantity::force, {atoms, 3}),
             label_column(Quantity::virial, {3, 3})};
  types_ = to_types(types.where(), types.group->values(types.name));
  if (!options.all_extras && options.extras.empty()) return;
  for (const std::string& name : group->names()) add_extra(name, atoms);
}

std::int64_t FrameBatch::count_frames(const ArrayPlace& coord, std::int64_t atoms) const {
  const Extents shape = coord.group->shape(coord.name);
  constexpr double max_frames = 0x1p32;
  const double frames = count_of(shape) / static_cast<double>(3 * atoms);
  if (frames != std::trunc(frames) || frames > max_frames) {
    throw Error(concat(coord.where(), ": must have a row of 3 values for each of type.raw's ",
                       atoms, " atoms, for at most ", max_frames, " frames, got shape ",
                       to_text(shape)));
  }
  return static_cast<std::int64_t>(frames);
}

/// A frame may take one row or several, as in (frames, atoms * 3) and (frames * atoms, 3).
FrameBatch::Column FrameBatch::column(const ArrayPlace& place, const Extents& shape) const {
  if (!place) return {};
  const Extents stored = place.group->shape(place.name);
  Extents each = stored.empty() ? Extents{1} : stored;
  if (each[0] % frames_ != 0) {
    throw Error(concat(place.where(), ": must have ", frames_, " rows like coord", fields_.suffix(),
                       ", got shape ", to_text(stored)));
  }
  each[0] /= frames_;
  const auto width = static_cast<std::int64_t>(count_of(shape));
  if (squeezed(each) != squeezed(shape) && squeezed(each) != squeezed({width})) {
    throw Error(concat(place.where(), ": must have shape ", to_text(shape),
                       shape.size() > 1 ? concat(" or (", width, ")") : "",
                       fields_.is_one_frame() ? "" : concat(" for each of ", frames_, " frames"),
                       ", got ", to_text(stored)));
  }
  return {place, width, each[0], {}};
}

/// A column whose width only the model knows: `multiple_of` rows of any one length.
FrameBatch::Column FrameBatch::open_column(const ArrayPlace& place,
                                           std::int64_t multiple_of) const {
  if (!place || multiple_of == 0) return {};
  constexpr double max_parameters = 1 << 20;
  const double per_frame = count_of(place.group->shape(place.name)) / static_cast<double>(frames_);
  const double each = std::ceil(per_frame / static_cast<double>(multiple_of));
  return column(place, {multiple_of, static_cast<std::int64_t>(std::min(max_parameters, each))});
}

FrameBatch::LabelColumn FrameBatch::label_column(Quantity quantity, const Extents& shape) {
  const ArrayGroup& group = fields_.group();
  const auto spelling = [&](const std::string& stem) {
    return group.spelling_of(stem + fields_.suffix());
  };
  const auto has = [&](const std::string& stem) { return !spelling(stem).empty(); };
  LabelColumn found{find_label(quantity, has, group.where(""), warnings_), {}};
  if (found.label.name.empty()) return found;
  const ArrayPlace place{&group, spelling(found.label.name)};
  try {
    const bool is_voigt = quantity == Quantity::virial &&
                          count_of(group.shape(place.name)) == 6 * static_cast<double>(frames_);
    found.column = column(place, is_voigt ? Extents{6} : shape);
    state_unit(found.column, found.label.quantity);
  } catch (const Error& error) {
    drop(found, error);
  }
  return found;
}

void FrameBatch::add_extra(const std::string& name, std::int64_t atoms) {
  const ArrayPlace place{&fields_.group(), name};
  const std::string stem = stem_of(name);
  const std::string lower = lower_case(stem);
  const auto is_this = [&](const LabelColumn& each) { return each.label.name == lower; };
  if (name != stem + fields_.suffix() || lower == "coord" || lower == "type" ||
      lower.rfind("dptab_", 0) == 0 || field_resembling(name) ||
      std::any_of(labels_.begin(), labels_.end(), is_this) || !wants_extra(options_, lower)) {
    return;
  }
  if (const std::optional<std::string> text =
          fields_.is_one_frame() ? place.text() : std::nullopt) {
    extras_.push_back({text_key(stem, *text), {}});
    return;
  }
  try {
    Extents shape = place.group->shape(name);
    if (shape.empty()) shape = {1};
    const double values = count_of(shape) / static_cast<double>(frames_);
    if (shape[0] % frames_ != 0 || values > max_atoms) {
      throw Error(concat(place.where(), ": must have ", frames_, " rows of at most ", max_atoms,
                         " values, got shape ", to_text(shape)));
    }
    const auto width = static_cast<std::int64_t>(values);
    // A frame's vector or matrix may by chance have as many values as there are atoms.
    const bool per_atom =
        atoms > 0 && width % atoms == 0 &&
        (lower.rfind("atom", 0) == 0 || (width != 1 && width != 3 && width != 6 && width != 9));
    extras_.push_back({{stem, per_atom ? static_cast<std::size_t>(width / atoms) : 0, 'R', {}},
                       {place, width, shape[0] / frames_, {}}});
  } catch (const Error& error) {
    skip_extra(place, error);
  }
}

void FrameBatch::skip_extra(const ArrayPlace& place, const Error& error) {
  warnings_.add(error.what(), "such arrays are left out", "extra " + place.name);
}

void FrameBatch::drop(LabelColumn& label, const Error& error) {
  // The message starts with the array's place.
  const std::string message = error.what();
  const std::size_t colon = std::min(message.find(": "), message.size() - 2);
  skip_label(label.label, message.substr(0, colon), message.substr(colon + 2), warnings_);
  label.column = {};
}

void FrameBatch::state_unit(const Column& column, Quantity quantity) {
  if (!column.place) return;
  const std::string unit = column.place.group->unit_of(column.place.name);
  if (!unit.empty()) units_.state(column.place.where(), quantity, unit);
}

void FrameBatch::load(std::int64_t first) {
  const std::array<Column*, 5> inputs{&coord_, &box_, &fparam_, &aparam_, &mixed_types_};
  std::int64_t width = 1;
  for (const Column* each : inputs) width += each->width;
  for (const LabelColumn& each : labels_) width += each.column.width;
  for (const ExtraColumn& each : extras_) width += each.column.width;
  constexpr std::int64_t values_ahead = 1 << 20;
  const std::int64_t count = std::clamp<std::int64_t>(values_ahead / width, 1, frames_ - first);
  const auto fill = [&](Column& column) {
    if (column.width == 0) return;
    const std::int64_t rows = column.rows_per_frame;
    column.loaded = column.place.group->rows(column.place.name, first * rows, count * rows);
  };
  end_loaded_ = first_loaded_ = first;
  for (Column* each : inputs) fill(*each);
  for (LabelColumn& each : labels_) {
    try {
      fill(each.column);
    } catch (const Error& error) {
      drop(each, error);
    }
  }
  for (ExtraColumn& each : extras_) {
    try {
      fill(each.column);
    } catch (const Error& error) {
      skip_extra(each.column.place, error);
      each.column = {};
    }
  }
  end_loaded_ = first + count;
}

std::vector<double> FrameBatch::row(const Column& column, std::int64_t index) const {
  const auto first = column.loaded.begin() + (index - first_loaded_) * column.width;
  return {first, first + column.width};
}

Frame FrameBatch::read(std::int64_t index) {
  if (index < first_loaded_ || index >= end_loaded_) load(index);
  Frame frame;
  frame.where = fields_.group().where("");
  if (!fields_.is_one_frame()) frame.where += concat(": frame ", index);
  frame.system = fields_.system().system_name;
  frame.types = has_mixed_types() ? to_types(frame.where + ": " + mixed_types_.place.name,
                                             row(mixed_types_, index))
                                  : types_;
  frame.positions = row(coord_, index);
  const std::vector<double> box = row(box_, index);
  std::copy(box.begin(), box.end(), frame.cell.vectors.begin());
  const bool has_box = frame.cell.vectors != std::array<double, 9>{};
  frame.cell.periodic = periodic_.value_or(std::array<bool, 3>{has_box, has_box, has_box});
  settle_lengths(units_, options_, frame);
  frame.fparam = row(fparam_, index);
  frame.aparam = row(aparam_, index);
  for (const LabelColumn& each : labels_) {
    add_label({each.label.quantity, each.label.name, row(each.column, index)}, units_, frame,
              warnings_);
  }
  for (const auto& [extra, column] : extras_) {
    if (column.width == 0 && extra.words.empty()) continue;
    frame.extras.push_back(extra);
    if (column.width > 0) set_numbers(frame.extras.back(), row(column, index));
  }
  convert_extras(units_, frame);
  if (options_.all_extras) {
    for (Extra& label : labels_as_extras(frame)) frame.extras.push_back(std::move(label));
  }
  return frame;
}

}  // namespace dptab::io::detail
