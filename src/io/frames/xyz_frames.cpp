// Reads extended XYZ line by line.

#include <algorithm>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <map>
#include <utility>

#include "io/frames/extras.hpp"
#include "io/frames/spare_columns.hpp"
#include "io/frames/type_names.hpp"
#include "io/frames/xyz_header.hpp"
#include "io/text.hpp"

namespace dptab::io::detail {
namespace {

using dptab::detail::concat;
using Words = std::vector<std::string_view>;

constexpr std::string_view elements =
    "H He Li Be B C N O F Ne Na Mg Al Si P S Cl Ar K Ca Sc Ti V Cr Mn Fe Co Ni Cu Zn Ga Ge As Se "
    "Br Kr Rb Sr Y Zr Nb Mo Tc Ru Rh Pd Ag Cd In Sn Sb Te I Xe Cs Ba La Ce Pr Nd Pm Sm Eu Gd Tb Dy "
    "Ho Er Tm Yb Lu Hf Ta W Re Os Ir Pt Au Hg Tl Pb Bi Po At Rn Fr Ra Ac Th Pa U Np Pu Am Cm Bk Cf "
    "Es Fm Md No Lr Rf Db Sg Bh Hs Mt Ds Rg Cn Nh Fl Mc Lv Ts Og";

std::optional<std::int64_t> whole_number(std::string_view word, std::int64_t most) {
  const double value = parse_number(word).value_or(-1);
  if (!(value >= 0 && value <= static_cast<double>(most)) || value != std::trunc(value)) return {};
  return static_cast<std::int64_t>(value);
}

/// What to do with a file in a format that is not ours.
std::string conversion_advice(const std::string& path) {
  std::string quoted = "'";
  for (const char letter : path) quoted += letter == '\'' ? "'\\''" : std::string(1, letter);
  return "; dptab reads XYZ, HDF5 and the folder of a deepmd system, and ASE converts most other "
         "formats: ase convert " +
         quoted + "' frames.xyz";
}

class XyzFrames : public FrameSource {
 public:
  XyzFrames(const std::string& path, const std::vector<std::string>& type_map,
            const FrameOptions& options)
      : options_(options),
        names_(type_map, options.type_names, warnings),
        path_(path),
        stream_(path, std::ios::binary) {
    if (!stream_) throw Error(path + ": cannot open: " + std::strerror(errno));
    files.push_back(path);
    std::error_code no_size;
    const auto bytes = std::filesystem::file_size(path, no_size);
    if (!no_size) file_bytes_ = static_cast<double>(bytes);
    find_next_frame(nullptr);
    if (!atoms_) throw Error(path + ": holds no frames");
  }

  std::optional<Frame> next() override {
    if (!atoms_) return std::nullopt;
    const std::string start = where();
    const std::size_t first_line = line_number_;
    if (!read_line()) fail("the file ends before the frame's second line");
    XyzHeader header = parse_xyz_header(where(), line_, options_, warnings);
    Frame frame;
    frame.name = numbered_name(frames_);
    frame.where = start;
    frame.system = path_;
    SpareColumns spare;
    undeclared_.clear();
    // Nothing is reserved, as the count may be a lie.
    for (std::int64_t atom = 0; atom < *atoms_; ++atom) {
      if (!read_line()) {
        fail("the file ends after ", atom, " of the ", *atoms_, " atoms that line ", first_line,
             " announces");
      }
      read_atom(header, spare, frame);
    }
    if (spare.position_is_in_doubt()) {
      fail("the atoms have more columns than the ", header.fields,
           " that are declared, and the position may be in other ones; name them all in line ",
           first_line + 1, ", as in Properties=species:S:1:pos:R:3:charge:R:1");
    }
    add_undeclared_columns(undeclared_, frame.atoms(), header.extras);
    names_.require_count_from_zero(start);
    // Looking ahead finds a count that is too low before the frame is used.
    std::vector<double> cell_lines;
    find_next_frame(&cell_lines);
    ++frames_;
    finish_xyz_frame(std::move(header), cell_lines, options_, frame, warnings);
    return frame;
  }

  void skip_system() override { atoms_.reset(); }

  std::optional<double> progress() const override {
    if (file_bytes_ == 0) return std::nullopt;
    return std::min(bytes_read_ / file_bytes_, 1.0);
  }

 private:
  static constexpr std::size_t max_line_bytes = 1 << 24;

  std::string where() const { return concat(path_, ": line ", line_number_); }

  template <class... Parts>
  std::string message(const Parts&... parts) const {
    // Another format may start with a number too, as a POSCAR's title can.
    const std::string suffix = lower_case(std::filesystem::path(path_).extension().string());
    const bool foreign = frames_ == 0 && suffix.find("xyz") == suffix.npos;
    return concat(where(), ": ", parts..., foreign ? conversion_advice(path_) : "");
  }

  template <class... Parts>
  [[noreturn]] void fail(const Parts&... parts) const {
    throw Error(message(parts...));
  }

  bool read_line() {
    line_.clear();
    // In pieces, so that a huge file without line breaks does not fill the memory.
    for (bool more = true; more;) {
      stream_.getline(piece_.data(), static_cast<std::streamsize>(piece_.size()));
      if (stream_.bad()) throw Error(path_ + ": cannot read: " + std::strerror(errno));
      const auto taken = static_cast<std::size_t>(stream_.gcount());
      if (taken == 0 && line_.empty()) return false;
      bytes_read_ += static_cast<double>(taken);
      line_.append(piece_.data(), stream_.good() ? taken - 1 : taken);
      more = stream_.fail() && !stream_.eof() && line_.size() <= max_line_bytes;
      if (more) stream_.clear();
    }
    ++line_number_;
    if (line_.size() > max_line_bytes) fail("is longer than ", max_line_bytes, " bytes");
    while (!line_.empty() && line_.back() == '\r') line_.pop_back();
    // Windows editors start a file with this mark, and joining files leaves it inside.
    if (line_.substr(0, 3) == "\xEF\xBB\xBF") line_.erase(0, 3);
    return true;
  }

  /// ASE's `vec_cell` follows the atoms with a line "VEC1 x y z" for each periodic vector.
  void read_cell_line(const Words& words, std::vector<double>& vectors) const {
    const std::string expected = concat("VEC", vectors.size() / 3 + 1);
    if (words[0] != expected || words.size() != 4 || vectors.size() == 9) {
      fail("the cell's lines must be VEC1 to VEC3 in turn, with 3 numbers each, got '",
           printable(line_), "'");
    }
    append(words, {1, 3}, vectors);
  }

  /// `cell_lines` takes the vectors that end the frame before, if there is one.
  void find_next_frame(std::vector<double>* cell_lines) {
    const std::optional<std::int64_t> previous = std::exchange(atoms_, std::nullopt);
    Words words;
    while (words.empty()) {
      if (!read_line()) return;
      words = split(line_, " \t");
      if (words.empty() || cell_lines == nullptr || words[0].substr(0, 3) != "VEC") continue;
      read_cell_line(words, *cell_lines);
      words.clear();
    }
    // A further number would make it the line of an atom with a numeric type.
    if (words.size() == 1 || !parse_number(words[1])) atoms_ = whole_number(words[0], max_atoms);
    if (atoms_) return;
    const std::string found = "expected the number of atoms, got '" + printable(line_, 40) + "'";
    if (previous) fail(found, "; does the frame before have more than ", *previous, " atoms?");
    const std::string start = line_.substr(0, 2);
    std::string fault = found + conversion_advice(path_);
    if (line_.find('\r') != line_.npos && line_.find('\0') == line_.npos) {
      fault = "lines end in CR alone; save with LF or CRLF";
    }
    if (start == "\x1f\x8b") fault = "the file is compressed; unpack it with gunzip";
    if (start == "\xff\xfe" || start == "\xfe\xff") fault = "the file is UTF-16; save it as UTF-8";
    throw Error(where() + ": " + fault);
  }

  std::string_view element_of(const XyzHeader& header, const Words& words) const {
    if (header.species.count != 0) {
      const std::string_view name = words[header.species.first];
      const bool quoted = name.size() > 2 && name.front() == '"' && name.back() == '"';
      return quoted ? name.substr(1, name.size() - 2) : name;
    }
    static const Words symbols = split(elements, " ");
    const std::string_view word = words[header.atomic_number.first];
    const auto number = whole_number(word, static_cast<std::int64_t>(symbols.size())).value_or(0);
    if (number == 0) fail("'", printable(word), "' is not an atomic number");
    return symbols[number - 1];
  }

  void append(const Words& words, const XyzColumn& column, std::vector<double>& values) const {
    for (std::size_t i = column.first; i < column.first + column.count; ++i) {
      const std::optional<double> value = parse_number(words[i]);
      if (!value) fail("column ", i + 1, " must be a number, got '", printable(words[i]), "'");
      values.push_back(*value);
    }
  }

  std::int32_t type_of(std::string_view element, Frame& frame) {
    if (const auto known = types_.find(element); known != types_.end()) return known->second;
    const bool is_number = element.find_first_not_of("0123456789") == element.npos;
    const TypeNames::Match match =
        is_number ? names_.of_lammps_type(element) : names_.of_name(where(), element);
    if (!match.type) {
      if (frame.fault.empty()) mark_fault(message(match.fault), options_, frame);
      return potential::no_type;
    }
    return types_[std::string(element)] = *match.type;
  }

  void read_atom(XyzHeader& header, SpareColumns& spare, Frame& frame) {
    const Words words = split(line_, " \t");
    if (words.size() < header.fields) {
      fail("atom ", frame.atoms() + 1, " of ", *atoms_, " must have ", header.fields,
           " columns, got '", printable(line_), "'");
    }
    spare.add(header, words);
    frame.types.push_back(type_of(element_of(header, words), frame));
    append(words, header.positions, frame.positions);
    append(words, header.aparam, frame.aparam);
    for (std::size_t i = 0; i < header.forces.count; ++i) {
      header.force.values.push_back(parse_number(words[header.forces.first + i]).value_or(NAN));
    }
    for (std::size_t i = 0; i < header.extra_fields.size(); ++i) {
      Extra& extra = header.extras[i];
      const std::string_view* const first = &words[header.extra_fields[i]];
      extra.words.insert(extra.words.end(), first, first + extra.columns);
    }
    if (!options_.all_extras) return;
    for (std::size_t i = header.fields; i < words.size() && words[i].front() != '#'; ++i) {
      undeclared_.resize(frame.atoms());
      undeclared_.back().emplace_back(words[i]);
    }
  }

  FrameOptions options_;
  TypeNames names_;
  std::map<std::string, std::int32_t, std::less<>> types_;  ///< of the elements met so far
  std::vector<std::vector<std::string>> undeclared_;  ///< each atom's words beyond its columns
  std::string path_;
  std::ifstream stream_;
  std::array<char, 4096> piece_{};
  std::string line_;
  std::size_t line_number_ = 0;
  std::optional<std::int64_t> atoms_;  ///< of the frame whose first line has just been read
  std::size_t frames_ = 0;
  double bytes_read_ = 0;
  double file_bytes_ = 0;
};

}  // namespace

std::unique_ptr<FrameSource> open_xyz_frames(const std::string& path,
                                             const std::vector<std::string>& type_map,
                                             const FrameOptions& options) {
  return std::make_unique<XyzFrames>(path, type_map, options);
}

}  // namespace dptab::io::detail
