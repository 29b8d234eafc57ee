#pragma once

// Reads atomic structures; docs/frames.md describes the formats. Every failure throws `Error`
// naming the file and the line or dataset.

#include <dptab/potential/types.hpp>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace dptab::io {
namespace detail {
class FrameSource;
}

/// Results that the file holds for a frame, usually from the method that a model was trained on.
struct Labels {
  std::optional<double> energy;
  std::vector<double> forces;  ///< (atoms, 3), or empty
  std::vector<double> virial;  ///< (3, 3), or empty
};

/// A key or column of XYZ, or an array or attribute beside a frame's coordinates, that the
/// evaluation does not read. Labels are among them, in eV and Å.
struct Extra {
  std::string name;
  std::size_t columns = 0;  ///< for each atom, or 0 for a key of the whole frame
  char type = 'R';          ///< of the columns, as in XYZ's `Properties`
  /// (atoms, columns). A key has one, spelled as in XYZ with its quotes, or none if it is a flag.
  std::vector<std::string> words;

  /// With NaN for whatever is no number.
  std::vector<double> numbers() const;
};

struct Frame {
  std::string name;   ///< unique in its file, and fit to be an HDF5 path: "/frame_000003"
  std::string where;  ///< starts a message: "water.xyz: line 583"
  std::vector<std::int32_t> types;  ///< indices into the reader's `type_map`, or `no_type`
  std::vector<double> positions;    ///< (atoms, 3)
  potential::Cell cell;
  std::vector<double> fparam;  ///< or empty
  std::vector<double> aparam;  ///< (atoms, count), or empty
  Labels labels;
  /// The folder of its dpdata system, "data.hdf5#/group" for one in HDF5, or else the file.
  std::string system;
  std::vector<Extra> extras;  ///< those that `FrameOptions` asks for
  /// With `FrameOptions::marks_faults`: why the frame cannot be evaluated, or empty.
  std::string fault;

  std::size_t atoms() const { return types.size(); }
};

/// What a file may leave unsaid. Messages call the first two --type-map, and --cell or --cluster.
struct FrameOptions {
  /// The element of each type, for frames that only number them.
  std::vector<std::string> type_names{};
  /// In place of the frames' own, in Å. `Cell{}` makes every frame a cluster.
  std::optional<potential::Cell> cell{};
  /// Whether parameters matter. If so, an array that is nearly named fparam or aparam is refused.
  bool needs_fparam = true;
  bool needs_aparam = true;
  /// Whether frames carry all their extras, or else those with these names, given in lower case.
  bool all_extras = false;
  std::vector<std::string> extras{};
  /// Whether a frame with an atom of unknown type comes with a `fault`, and is no error.
  bool marks_faults = false;
  /// Whether a dpdata system comes with those that lie inside it.
  bool inner_systems = true;
};

/// Reads XYZ, dpdata's deepmd/npy, deepmd/raw and deepmd/hdf5, or HDF5 with a group for each frame,
/// as the contents say. It holds one frame, or a few megabytes of them, at a time.
class FrameReader {
 public:
  /// Elements are matched by name to `type_map`, which is usually a model's. A path such as
  /// "data.hdf5#/water" means one group of a file.
  FrameReader(const std::string& path, const std::vector<std::string>& type_map,
              const FrameOptions& options = {});
  ~FrameReader();
  FrameReader(FrameReader&&) noexcept;
  FrameReader& operator=(FrameReader&&) noexcept;

  /// Empty after the last frame. A file without any frame is an error.
  std::optional<Frame> next();

  /// Passes over the remaining frames of the last frame's system.
  void skip_system();

  /// How much has been read, from 0 to 1; empty for a pipe.
  std::optional<double> progress() const;
  /// The file and those that it links to, or the arrays of a folder.
  const std::vector<std::string>& files() const;
  /// What the reader has had to assume since the last call; each kind is told once.
  std::vector<std::string> take_warnings();

 private:
  std::unique_ptr<detail::FrameSource> source_;
};

/// Whether readers and writers may work on several threads at once, which depends on HDF5's build.
bool is_thread_safe();

/// The first frame of a file.
Frame read_frame(const std::string& path, const std::vector<std::string>& type_map,
                 const FrameOptions& options = {});

/// The periodic cell of 3 edges, of 3 edges and the angles α, β and γ in degrees, or of 3 vectors.
/// With angles, a lies along x and b in the xy plane. Empty if the numbers enclose no volume.
std::optional<potential::Cell> cell_from_numbers(const std::vector<double>& numbers);

/// The supercell with `copies` along each lattice vector, and labels to match. Each copy holds
/// all atoms in their order, and the first is the frame itself.
Frame replicate(const Frame& frame, const std::array<int, 3>& copies);

}  // namespace dptab::io
