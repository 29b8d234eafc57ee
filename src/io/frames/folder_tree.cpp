// A folder of deepmd/npy or deepmd/raw systems as a tree of arrays.

#include <algorithm>
#include <filesystem>

#include "io/frames/array_file.hpp"
#include "io/frames/array_group.hpp"
#include "io/text.hpp"

namespace dptab::io::detail {
namespace {

namespace fs = std::filesystem;
using dptab::detail::concat;

bool is_array(const std::string& name) {
  return stem_of(name) != name || lower_case(name) == "nopbc";
}

class Folder : public ArrayGroup {
 public:
  Folder(fs::path folder, const std::vector<std::string>& arrays) : folder_(std::move(folder)) {
    system_name = folder_.string();
    for (const std::string& name : arrays) add_array(name);
  }

  std::string where(const std::string& name) const override {
    return (name.empty() ? folder_ : folder_ / name).string();
  }
  Extents shape(const std::string& name) const override {
    // Only its presence counts, whatever it holds.
    return name == "nopbc" ? Extents{0} : file(name).shape;
  }
  std::vector<double> rows(const std::string& name, std::int64_t first,
                           std::int64_t count) const override {
    return count == 0 ? std::vector<double>() : file(name).rows(first, count);
  }
  std::vector<std::string> words(const std::string& name) const override {
    return read_words(where(name));
  }
  std::string unit_of(const std::string& /*name*/) const override { return ""; }

 private:
  ArrayFile& file(const std::string& name) const {
    std::unique_ptr<ArrayFile>& opened = files_[name];
    if (!opened) {
      const bool is_npy = lower_case(fs::path(name).extension().string()) == ".npy";
      opened = is_npy ? open_npy(where(name)) : open_raw(where(name), name == "type.raw");
    }
    return *opened;
  }

  fs::path folder_;
  mutable std::map<std::string, std::unique_ptr<ArrayFile>> files_;
};

class FolderTree : public ArrayTree {
 public:
  FolderTree(const std::string& root, Warnings& warnings) : root_(root) {
    visit("/", warnings);
    if (std::error_code ignored; fs::exists(root_ / "data.mdb", ignored)) {
      throw Error(root + ": LMDB is not read; dpdata converts it to deepmd/npy or deepmd/hdf5");
    }
    lack_of_frames =
        "holds no frames: no folder in it has the type.raw of a deepmd/npy or deepmd/raw system; "
        "dpdata converts other programs' folders to those or to deepmd/hdf5";
  }

 private:
  static constexpr std::size_t max_depth = 100;
  static constexpr std::size_t max_aliases = 20000;

  fs::path folder_of(const std::string& path) const {
    return path == "/" ? root_ : root_ / path.substr(1);
  }

  /// Follows symbolic links, with which people gather data sets, but not round a cycle.
  void visit(const std::string& path, Warnings& warnings) {
    const fs::path folder = folder_of(path);
    const auto fail = [&](const auto&... parts) {
      throw Error(concat(folder.string(), ": ", parts...));
    };
    std::error_code error;
    const fs::path identity = fs::canonical(folder, error);
    if (error) fail("cannot open: ", error.message());
    if (std::find(ancestors_.begin(), ancestors_.end(), identity) != ancestors_.end()) return;
    if (ancestors_.size() > max_depth) fail("folders nest more than ", max_depth, " deep");
    seen_.insert(identity);
    groups.push_back(path);
    if (groups.size() - seen_.size() > max_aliases) {
      fail("links give the folders more than ", max_aliases, " further names");
    }

    std::vector<std::string>& arrays = arrays_[path];
    std::set<std::string> children;
    for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
      const std::string name = entry->path().filename().string();
      // Editors, Jupyter and macOS keep copies under such names.
      if (name.front() == '.' || name == "__MACOSX") continue;
      std::error_code ignored;
      if (entry->is_directory(ignored)) {
        children.insert(name);
      } else if (is_array(name)) {
        arrays.push_back(name);
        files.push_back(entry->path().string());
      } else if (!entry->exists(ignored)) {
        warnings.add(entry->path().string(), "the link's target is missing, and may hold frames");
      }
    }
    if (error) fail("cannot list the folder: ", error.message());
    ancestors_.push_back(identity);
    for (const std::string& name : children) {
      visit(concat(path == "/" ? "" : path, '/', name), warnings);
    }
    ancestors_.pop_back();
  }

  std::shared_ptr<ArrayGroup> open_alone(const std::string& path) const override {
    return std::make_shared<Folder>(folder_of(path), arrays_.at(path));
  }

  fs::path root_;
  std::map<std::string, std::vector<std::string>> arrays_;
  std::vector<fs::path> ancestors_;
  std::set<fs::path> seen_;
};

}  // namespace

std::unique_ptr<ArrayTree> open_folder_tree(const std::string& path, Warnings& warnings) {
  return std::make_unique<FolderTree>(path, warnings);
}

}  // namespace dptab::io::detail
