#include "io/frames/system_store.hpp"

#include <dptab/io/writer.hpp>
#include <dptab/version.hpp>
#include <fstream>

#include "io/text.hpp"
#include "util/replacement.hpp"

namespace dptab::io::detail {
namespace {

namespace fs = std::filesystem;
using dptab::detail::concat;

/// Version 1 of NumPy's format, for doubles in this machine's byte order.
std::string npy_header(const Extents& shape) {
  const char order = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>';
  std::string text = concat("{'descr': '", order, "f8', 'fortran_order': False, 'shape': (",
                            joined(shape), shape.size() == 1 ? "," : "", "), }");
  // With its first 10 bytes, the header takes 128, so that the values are aligned.
  constexpr char length = 118;
  text.resize(length - 1, ' ');
  return std::string("\x93NUMPY\x01\0", 8) + length + '\0' + text + '\n';
}

class FolderStore : public SystemStore {
 public:
  explicit FolderStore(std::string path) : path_(std::move(path)) {
    std::error_code error;
    target_ = fs::weakly_canonical(fs::absolute(path_, error), error);
    check(error);
    if (!target_.has_filename()) target_ = target_.parent_path();
    existed_ = fs::exists(fs::symlink_status(target_, error));
    if (existed_ && !(fs::is_directory(target_, error) && fs::is_empty(target_, error))) {
      throw Error(path_ + ": exists and is not an empty folder; remove it, or choose another name");
    }
    // A folder that exists is filled, not replaced: it may be a mount point or a shell's own.
    temporary_ = dptab::detail::temporary_beside(existed_ ? target_ / "" : target_);
    make_folder("");
  }
  ~FolderStore() override {
    std::error_code ignored;
    fs::remove_all(temporary_, ignored);
  }
  FolderStore(const FolderStore&) = delete;
  FolderStore& operator=(const FolderStore&) = delete;

  void add_system(const std::string& system, const std::vector<std::int64_t>& types,
                  const std::vector<std::string>& type_map, bool is_cluster) override {
    make_folder(system);
    save(system + "/type.raw", joined(types, "\n"), "\n");
    save(system + "/type_map.raw", joined(type_map, "\n"), "\n");
    if (is_cluster) save(system + "/nopbc", "", "");
  }

  void add_array(const std::string& path, const Array<double>& array) override {
    make_folder(fs::path(path).parent_path());
    save(
        path, npy_header(array.shape),
        {reinterpret_cast<const char*>(array.values.data()), array.values.size() * sizeof(double)});
  }

  void commit(const std::string& only_system, const std::string& instead) override {
    std::error_code error;
    const fs::path whole = fs::path(temporary_) / only_system;
    if (!existed_ || !instead.empty()) {
      fs::rename(whole, instead.empty() ? target_ : fs::path(instead), error);
      return check(error);
    }
    for (const fs::path& entry : std::vector<fs::path>(fs::directory_iterator(whole), {})) {
      fs::rename(entry, target_ / entry.filename(), error);
      check(error);
    }
  }

  const std::string& temporary_path() const override { return temporary_; }

 private:
  void check(const std::error_code& error) const {
    if (error) throw Error(path_ + ": cannot write: " + error.message());
  }

  void make_folder(const fs::path& name) const {
    std::error_code error;
    fs::create_directory(temporary_ / name, error);
    check(error);
  }

  void save(const std::string& name, std::string_view head, std::string_view body) const {
    std::ofstream file(fs::path(temporary_) / name, std::ios::binary);
    file << head << body;
    file.close();
    if (!file) check({errno == 0 ? EIO : errno, std::generic_category()});
  }

  std::string path_;
  fs::path target_;
  bool existed_ = false;
  std::string temporary_;
};

class Hdf5Store : public SystemStore {
 public:
  explicit Hdf5Store(const std::string& path) : writer_(path) {
    writer_.set_text("/", "dptab_version", version);
  }

  void add_system(const std::string& system, const std::vector<std::int64_t>& types,
                  const std::vector<std::string>& type_map, bool is_cluster) override {
    const auto atoms = static_cast<std::int64_t>(types.size());
    writer_.write("/" + system + "/type.raw", Array<std::int64_t>{{atoms}, types});
    writer_.write("/" + system + "/type_map.raw", type_map);
    if (is_cluster) writer_.write("/" + system + "/nopbc", Array<std::uint8_t>{{}, {1}});
  }

  void add_array(const std::string& path, const Array<double>& array) override {
    writer_.write("/" + path, array);
  }

  void commit(const std::string& only_system, const std::string& instead) override {
    if (!only_system.empty()) writer_.hoist("/" + only_system);
    writer_.commit(instead);
  }

  const std::string& temporary_path() const override { return writer_.temporary_path(); }

 private:
  Writer writer_;
};

}  // namespace

std::unique_ptr<SystemStore> open_folder_store(const std::string& path) {
  return std::make_unique<FolderStore>(path);
}

std::unique_ptr<SystemStore> open_hdf5_store(const std::string& path) {
  return std::make_unique<Hdf5Store>(path);
}

}  // namespace dptab::io::detail
