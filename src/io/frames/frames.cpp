#include <algorithm>
#include <charconv>
#include <cmath>
#include <dptab/io/array.hpp>
#include <filesystem>

#include "io/cases/case_format.hpp"
#include "io/frames/extras.hpp"
#include "io/frames/frame_source.hpp"
#include "io/frames/units.hpp"
#include "io/hdf5/hdf5.hpp"
#include "io/text.hpp"

namespace dptab::io {
namespace detail {

void mark_fault(const std::string& message, const FrameOptions& options, Frame& frame) {
  if (!options.marks_faults) throw Error(message);
  if (frame.fault.empty()) frame.fault = message;
}

std::string numbered_name(std::size_t index) {
  const std::string digits = std::to_string(index);
  return "/frame_" + std::string(6 - std::min<std::size_t>(digits.size(), 6), '0') + digits;
}

void require_frames_version(const std::string& where, double version) {
  if (version <= frames_version) return;
  throw Error(concat(where, ": ", format_attribute, " is ", version,
                     ", but this dptab reads only up to ", frames_version));
}

std::optional<double> parse_number(std::string_view word) {
  if (word.size() > 1 && word[0] == '+' && word[1] != '-') word.remove_prefix(1);
  const char* const end = word.data() + word.size();
  double value = 0;
  const auto [stop, error] = std::from_chars(word.data(), end, value);
  if (error != std::errc()) return std::nullopt;
  if (stop == end) return value;
  if (*stop != 'd' && *stop != 'D') return std::nullopt;
  std::string standard(word);
  standard[stop - word.data()] = 'e';
  return parse_number(standard);
}

void append_number(std::string& text, double value) {
  std::array<char, 32> buffer{};
  char* const end = std::to_chars(buffer.data(), buffer.data() + buffer.size(), value).ptr;
  text.append(buffer.data(), end - buffer.data());
  const auto is_of_integer = [](char c) { return c == '-' || (c >= '0' && c <= '9'); };
  if (std::all_of(buffer.data(), end, is_of_integer)) text += ".0";
}

double volume_of(const potential::Cell& cell) {
  const std::array<double, 9>& v = cell.vectors;
  return std::abs(v[0] * (v[4] * v[8] - v[5] * v[7]) - v[1] * (v[3] * v[8] - v[5] * v[6]) +
                  v[2] * (v[3] * v[7] - v[4] * v[6]));
}

void settle_lengths(const Units& units, const FrameOptions& options, Frame& frame) {
  potential::Cell& cell = frame.cell;
  if (!options.cell && cell.vectors != std::array<double, 9>{}) {
    units.require_both_lengths(frame.where);
  }
  const double factor = units.of_length(Quantity::position);
  for (double& value : frame.positions) value *= factor;
  for (double& value : cell.vectors) value *= units.of_length(Quantity::cell);
  if (!options.cell) return;
  const auto axes = [](const potential::Cell& of) {
    return std::count(of.periodic.begin(), of.periodic.end(), true);
  };
  // A slab or a wire stays one in its new cell.
  if (axes(cell) % 3 == 0 || axes(*options.cell) < 3) cell.periodic = options.cell->periodic;
  cell.vectors = options.cell->vectors;
}

}  // namespace detail

namespace {

bool is_hdf5(const std::string& path) {
  std::error_code ignored;
  // Looking into a pipe would use up its start.
  if (!std::filesystem::is_regular_file(path, ignored)) return false;
  const detail::Calls quiet(path, "cannot open");
  return H5Fis_hdf5(path.c_str()) > 0;
}

std::int64_t count_copies(const Frame& frame, const std::array<int, 3>& copies) {
  const std::string start = frame.where + ": cannot replicate: ";
  double count = 1;
  for (int axis = 0; axis < 3; ++axis) {
    if (copies[axis] < 1) throw Error(detail::concat(start, copies[axis], " is not a count"));
    if (copies[axis] > 1 && !frame.cell.periodic[axis]) {
      throw Error(start + "the frame is not periodic along " + "abc"[axis]);
    }
    count *= copies[axis];
  }
  const double atoms = count * static_cast<double>(std::max<std::size_t>(frame.atoms(), 1));
  if (atoms > detail::max_atoms) {
    throw Error(
        detail::concat(start, "that gives ", atoms, " atoms; the limit is ", detail::max_atoms));
  }
  if (frame.positions.size() != 3 * frame.atoms()) {
    throw Error(detail::concat(start, frame.atoms(), " atoms have ", frame.positions.size(),
                               " coordinates"));
  }
  return static_cast<std::int64_t>(count);
}

}  // namespace

FrameReader::FrameReader(const std::string& path, const std::vector<std::string>& type_map,
                         const FrameOptions& options) {
  std::error_code ignored;
  const std::size_t mark = std::filesystem::exists(path, ignored) ? path.npos : path.rfind('#');
  const std::string file = path.substr(0, mark);
  if (is_hdf5(file) || std::filesystem::is_directory(path, ignored)) {
    const std::string group = mark == path.npos ? "" : path.substr(mark + 1);
    const std::string root = "/" + detail::joined(detail::split(group, "/"), "/");
    source_ = detail::open_tree_frames(file, root, type_map, options);
  } else {
    source_ = detail::open_xyz_frames(path, type_map, options);
  }
}

FrameReader::~FrameReader() = default;
FrameReader::FrameReader(FrameReader&&) noexcept = default;
FrameReader& FrameReader::operator=(FrameReader&&) noexcept = default;

std::optional<Frame> FrameReader::next() { return source_->next(); }
void FrameReader::skip_system() { source_->skip_system(); }
std::optional<double> FrameReader::progress() const { return source_->progress(); }
const std::vector<std::string>& FrameReader::files() const { return source_->files; }
std::vector<std::string> FrameReader::take_warnings() {
  return std::exchange(source_->warnings.lines, {});
}

bool is_thread_safe() {
  hbool_t safe = false;
  return H5is_library_threadsafe(&safe) >= 0 && safe;
}

Frame read_frame(const std::string& path, const std::vector<std::string>& type_map,
                 const FrameOptions& options) {
  return FrameReader(path, type_map, options).next().value();
}

std::optional<potential::Cell> cell_from_numbers(const std::vector<double>& numbers) {
  const std::size_t count = numbers.size();
  if (count != 3 && count != 6 && count != 9) return std::nullopt;
  potential::Cell cell{{}, {true, true, true}};
  if (count == 9) {
    std::copy(numbers.begin(), numbers.end(), cell.vectors.begin());
  } else {
    if (*std::min_element(numbers.begin(), numbers.end()) <= 0) return std::nullopt;
    std::array<double, 3> cosines{};
    for (std::size_t i = 3; i < count; ++i) {
      if (numbers[i] >= 180) return std::nullopt;
      // In this form a right angle gives exactly 0.
      cosines[i - 3] = std::sin((90 - numbers[i]) * M_PI / 180);
    }
    const auto [cos_alpha, cos_beta, cos_gamma] = cosines;
    const double sin_gamma = std::sqrt(1 - cos_gamma * cos_gamma);
    const double cy = (cos_alpha - cos_beta * cos_gamma) / sin_gamma;
    const double cz = std::sqrt(1 - cos_beta * cos_beta - cy * cy);
    cell.vectors = {1, 0, 0, cos_gamma, sin_gamma, 0, cos_beta, cy, cz};
    for (std::size_t i = 0; i < 9; ++i) cell.vectors[i] *= numbers[i / 3];
  }
  const double volume = detail::volume_of(cell);
  return std::isfinite(volume) && volume > 0 ? std::optional(cell) : std::nullopt;
}

Frame replicate(const Frame& frame, const std::array<int, 3>& copies) {
  const std::int64_t count = count_copies(frame, copies);
  const std::string where = frame.where + ": the replicated frame";
  Frame large = frame;
  large.positions = detail::repeated(where, frame.positions, count);
  large.types = detail::repeated(where, frame.types, count);
  large.aparam = detail::repeated(where, frame.aparam, count);
  large.labels.forces = detail::repeated(where, frame.labels.forces, count);
  if (large.labels.energy) *large.labels.energy *= static_cast<double>(count);
  for (double& entry : large.labels.virial) entry *= static_cast<double>(count);
  detail::replicate_extras(count, large);

  std::int64_t stride = 1;
  for (int axis = 0; axis < 3; stride *= copies[axis++]) {
    if (copies[axis] == 1) continue;
    const double* vector = &frame.cell.vectors[3 * axis];
    for (std::size_t atom = 0; atom < large.atoms(); ++atom) {
      const std::size_t steps = atom / frame.atoms() / stride % copies[axis];
      for (int c = 0; c < 3; ++c) {
        large.positions[3 * atom + c] += static_cast<double>(steps) * vector[c];
      }
    }
    for (int c = 0; c < 3; ++c) large.cell.vectors[3 * axis + c] *= copies[axis];
  }
  return large;
}

}  // namespace dptab::io
