#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <dptab/io/file.hpp>
#include <filesystem>
#include <set>

#include "io/hdf5/hdf5.hpp"

namespace dptab::io {
namespace {

using detail::Calls;
using detail::Handle;

/// Tells objects apart whichever link leads to them.
using Identity = std::pair<unsigned long, std::string>;

Identity identity_of(const Calls& calls, hid_t object) {
#if H5_VERSION_GE(1, 12, 0)
  H5O_info2_t info{};
  calls.check(H5Oget_info3(object, &info, H5O_INFO_BASIC));
  return {info.fileno, std::string(reinterpret_cast<const char*>(&info.token), sizeof info.token)};
#else
  H5O_info_t info{};
  calls.check(H5Oget_info2(object, &info, H5O_INFO_BASIC));
  return {info.fileno, std::to_string(info.addr)};
#endif
}

class Walk {
 public:
  Walk(std::string file, File::LeafTest is_leaf)
      : file_(std::move(file)), is_leaf_(std::move(is_leaf)) {}

  void visit(hid_t group, const std::string& path) {
    const Calls calls(file_ + ": " + path, "cannot list the group");
    const Identity identity = identity_of(calls, group);
    if (std::find(ancestors_.begin(), ancestors_.end(), identity) != ancestors_.end()) return;
    if (ancestors_.size() > max_depth) calls.fail("groups nest more than ", max_depth, " deep");
    seen_.insert(identity);
    // A few groups that link to each other twice have more paths than could ever be listed.
    if (++visits_ - seen_.size() > max_aliases) {
      calls.fail("links give the groups more than ", max_aliases, " further names");
    }
    bool all_hard = false;
    const std::vector<std::string> names = detail::link_names(calls, group, &all_hard);
    if (all_hard && is_leaf_ && is_leaf_(path, names)) return;
    contents.groups.push_back(path);
    ancestors_.push_back(identity);
    for (const std::string& name : names) follow(group, path, name);
    ancestors_.pop_back();
  }

  Contents contents;

 private:
  static constexpr std::size_t max_depth = 100;
  static constexpr std::size_t max_aliases = 20000;

  void follow(hid_t group, const std::string& parent, const std::string& name) {
    const std::string path = detail::join(parent, name);
    const Calls calls(file_ + ": " + path, "cannot open");
    H5L_info_t link{};
    calls.check(H5Lget_info(group, name.c_str(), &link, H5P_DEFAULT));
    const Handle object = detail::open_object(calls, group, name);
    if (link.type == H5L_TYPE_HARD) {
      calls.check(object.id());
    } else if (object.valid()) {
      note_file(calls, object.id());
    } else {
      contents.broken_links.push_back(path);
      return;
    }
    if (H5Iget_type(object.id()) == H5I_GROUP) visit(object.id(), path);
  }

  void note_file(const Calls& calls, hid_t object) {
    std::string name(calls.check(H5Fget_name(object, nullptr, 0)), '\0');
    calls.check(H5Fget_name(object, name.data(), name.size() + 1));
    std::vector<std::string>& files = contents.files;
    if (std::find(files.begin(), files.end(), name) == files.end()) files.push_back(name);
  }

  std::string file_;
  File::LeafTest is_leaf_;
  std::size_t visits_ = 0;
  std::vector<Identity> ancestors_;
  std::set<Identity> seen_;
};

}  // namespace

File::File(const std::string& path) : path_(path) {
  const Calls calls(path, "cannot open as HDF5");
  if (access(path.c_str(), R_OK) != 0) calls.fail("cannot open: ", std::strerror(errno));
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) calls.fail("not a regular file");
  if (H5Fis_hdf5(path.c_str()) == 0) calls.fail("not an HDF5 file");
  detail::register_lzf(calls);
  const Handle options = detail::access_without_locks(calls);
  detail::limit_metadata_cache(calls, options.id());
  handle_ =
      std::make_shared<Handle>(calls.own(H5Fopen(path.c_str(), H5F_ACC_RDONLY, options.id())));
}

File::File(const std::string& name, std::string_view image) : path_(name) {
  const Calls calls(name, "cannot open as HDF5");
  detail::register_lzf(calls);
  const Handle access = calls.own(H5Pcreate(H5P_FILE_ACCESS));
  calls.check(H5Pset_fapl_core(access.id(), 1 << 20, false));
  calls.check(H5Pset_file_image(access.id(), const_cast<char*>(image.data()), image.size()));
  // HDF5 wants a name that no file has, and takes open images of one name to be the same.
  static std::atomic<unsigned long> images = 0;
  const std::string label = detail::concat("/dev/null/image ", ++images);
  handle_ =
      std::make_shared<Handle>(calls.own(H5Fopen(label.c_str(), H5F_ACC_RDONLY, access.id())));
}

Group File::group(const std::string& path) const {
  const std::string absolute = path.rfind('/', 0) == 0 ? path : "/" + path;
  const Calls calls(path_ + ": " + absolute, "cannot open the group");
  Handle group =
      calls.own(H5Gopen2(handle_->id(), absolute.c_str(), detail::links_without_locks(calls)));
  return {path_, absolute, std::make_shared<Handle>(std::move(group))};
}

Contents File::contents(const std::string& root, const LeafTest& is_leaf) const {
  Walk walk(path_, is_leaf);
  walk.contents.files.push_back(path_);
  walk.visit(group(root).handle_->id(), root);
  return std::move(walk.contents);
}

std::vector<std::string> File::cases() const {
  std::vector<std::string> paths;
  for (const std::string& path : contents().groups) {
    if (group(path).has_attribute("kind")) paths.push_back(path);
  }
  return paths;
}

}  // namespace dptab::io
