// Finds the frames of an HDF5 file or a folder, and gives their atoms the model's types.

#include <algorithm>
#include <filesystem>
#include <utility>

#include "io/frames/frame_batch.hpp"
#include "io/frames/type_names.hpp"

namespace dptab::io::detail {
namespace {

using dptab::detail::concat;

/// Puts frame_2 before frame_10, by giving each run of digits its length as a prefix.
std::string sort_key(const std::string& path) {
  std::string key;
  for (std::size_t start = 0; start < path.size();) {
    const std::size_t end = std::min(path.find_first_not_of("0123456789", start), path.size());
    if (end == start) {
      key += path[start++];
      continue;
    }
    start = std::min(path.find_first_not_of('0', start), end);
    key += '0';
    key += static_cast<char>(std::min<std::size_t>(end - start, 127));
    key += path.substr(start, end - start);
    start = end;
  }
  return key;
}

bool is_set(const std::string& path) { return path.compare(path.rfind('/') + 1, 4, "set.") == 0; }

class TreeFrames : public FrameSource {
 public:
  TreeFrames(const std::string& path, const std::string& root,
             const std::vector<std::string>& type_map, const FrameOptions& options)
      : options_(options), type_names_(type_map, options.type_names, warnings) {
    std::error_code ignored;
    tree_ = std::filesystem::is_directory(path, ignored) ? open_folder_tree(path, warnings)
                                                         : open_hdf5_tree(path, root);
    files = tree_->files;
    const bool is_alone = !options.inner_systems && tree_->open(root)->is_system();
    for (const std::string& name : tree_->groups) {
      if (!is_alone || name == root || (is_set(name) && parent_of(name) == root)) {
        survey(tree_->open(name));
      }
    }
    for (std::string& name : std::exchange(tree_->frames, {})) {
      if (!is_alone) add_frame(std::move(name));
    }
    for (const auto& [name, system] : systems_) {
      if (system.mixed_types) continue;
      // Text beside sets is what they were made from, and DeePMD-kit reads only the sets.
      const std::shared_ptr<const ArrayGroup> group = tree_->open(name);
      if (!group->stores("coord.raw")) {
        throw Error(group->where("") +
                    ": has type.raw, but no group set.* with coord.npy, and no coord.raw");
      }
      add_batch(group, ".raw");
    }
    if (total_ == 0)
      throw Error(path + (root == "/" ? "" : "#" + root) + ": " + tree_->lack_of_frames);
    const auto precedes = [](const Place& a, const Place& b) {
      return sort_key(a.path) < sort_key(b.path);
    };
    if (!std::is_sorted(places_.begin(), places_.end(), precedes)) {
      std::stable_sort(places_.begin(), places_.end(), precedes);
    }
  }

  std::optional<Frame> next() override {
    while (!batch_ || index_ == batch_->frames()) {
      if (opened_ == places_.size()) return std::nullopt;
      open(places_[opened_++]);
    }
    Frame frame = batch_->read(index_++);
    frame.name = batch_->fields().system().path;
    if (!batch_->fields().is_one_frame()) {
      const std::size_t number = systems_[frame.name].frames_read++;
      frame.name = (frame.name == "/" ? "" : frame.name) + numbered_name(number);
    }
    ++done_;
    translate_types(frame);
    return frame;
  }

  void skip_system() override {
    if (!batch_) return;
    done_ += static_cast<double>(batch_->frames() - index_);
    batch_.reset();
    const std::string system = places_[opened_ - 1].system();
    while (opened_ < places_.size() && places_[opened_].system() == system) {
      done_ += static_cast<double>(places_[opened_++].frames);
    }
  }

  std::optional<double> progress() const override { return done_ / total_; }

 private:
  struct Place {
    /// The path of the system, or "" for the single frames of a file, which form one.
    std::string system() const {
      const std::string_view kind = suffix;
      return kind.empty() ? "" : kind == ".npy" ? parent_of(path) : path;
    }

    std::string path;
    const char* suffix;  ///< as for `FrameFields`
    std::int64_t frames;
  };
  struct System {
    std::optional<bool> mixed_types;  ///< empty until a set is found
    std::size_t frames_read = 0;
  };

  void survey(const std::shared_ptr<const ArrayGroup>& group) {
    const std::string& path = group->path;
    if (group->is_system()) systems_[path];
    if (is_set(path) && (group->parent->is_system() || group->stores("coord.npy"))) {
      add_batch(group, ".npy");
    } else if (group->stores("coord.npy")) {
      throw Error(
          group->where("") +
          ": has coord.npy, but is no set.* below a type.raw; give the system that holds it");
    } else if (group->stores("coord.raw") && !group->is_system()) {
      throw Error(group->where("type.raw") + ": is missing");
    } else if (group->is_frame()) {
      add_frame(path);
    }
  }

  void add_frame(std::string path) {
    total_ += 1;
    places_.push_back({std::move(path), "", 1});
  }

  /// Checks every shape now, rather than after hours of work on the sets before.
  void add_batch(const std::shared_ptr<const ArrayGroup>& group, const char* suffix) {
    const FrameBatch batch({group, suffix}, options_, warnings);
    std::optional<bool>& mixed_types = systems_[batch.fields().system().path].mixed_types;
    if (batch.frames() == 0) return;
    if (mixed_types.value_or(batch.has_mixed_types()) != batch.has_mixed_types()) {
      throw Error(batch.fields().system().where("") +
                  ": only some of its sets have real_atom_types.npy");
    }
    mixed_types = batch.has_mixed_types();
    total_ += static_cast<double>(batch.frames());
    places_.push_back({group->path, suffix, batch.frames()});
  }

  void open(const Place& place) {
    index_ = 0;
    batch_.reset();
    batch_.emplace(FrameFields(tree_->open(place.path), place.suffix), options_, warnings);
    const FrameFields& fields = batch_->fields();
    names_ = fields.type_names();
    are_numbers_ = names_.empty();
    if (are_numbers_) {
      // Our own layout documents the model's order as its default, and dpdata's has none.
      if (!fields.is_one_frame()) type_names_.warn_of_order(fields.system().where(""));
      names_ = type_names_.of_numbers();
      if (type_names_.order_is_assumed()) fields.require_order(names_, batch_->types());
    }
    translation_.assign(names_.size(), std::nullopt);
  }

  /// A name that the model lacks matters only if an atom has it.
  void translate_types(Frame& frame) {
    for (std::size_t atom = 0; atom < frame.atoms(); ++atom) {
      std::int32_t& type = frame.types[atom];
      if (type == potential::no_type) continue;
      if (type < 0 || static_cast<std::size_t>(type) >= names_.size()) {
        return mark_fault(
            concat(frame.where, ": atom ", atom, " has type ", type, ", but there are ",
                   names_.size(), " types, counted from 0 ", listed_names(names_)),
            options_, frame);
      }
      std::optional<std::int32_t>& known = translation_[type];
      if (!known) {
        const TypeNames::Match match = are_numbers_
                                           ? type_names_.find(names_[type])
                                           : type_names_.of_name(frame.where, names_[type]);
        if (!match.type) {
          return mark_fault(concat(frame.where, ": atom ", atom, ": ", match.fault), options_,
                            frame);
        }
        known = match.type;
      }
      type = *known;
    }
  }

  FrameOptions options_;
  TypeNames type_names_;
  std::unique_ptr<ArrayTree> tree_;
  std::vector<Place> places_;
  std::map<std::string, System> systems_;
  std::size_t opened_ = 0;
  std::optional<FrameBatch> batch_;
  std::int64_t index_ = 0;
  std::vector<std::string> names_;
  bool are_numbers_ = false;  ///< so that `names_` are not the file's own
  std::vector<std::optional<std::int32_t>> translation_;
  double done_ = 0;
  double total_ = 0;
};

}  // namespace

std::unique_ptr<FrameSource> open_tree_frames(const std::string& path, const std::string& root,
                                              const std::vector<std::string>& type_map,
                                              const FrameOptions& options) {
  return std::make_unique<TreeFrames>(path, root, type_map, options);
}

}  // namespace dptab::io::detail
