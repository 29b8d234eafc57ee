#include <algorithm>
#include <dptab/io/writer.hpp>
#include <filesystem>
#include <functional>
#include <numeric>

#include "io/hdf5/hdf5.hpp"
#include "util/replacement.hpp"

namespace dptab::io {
namespace {

namespace fs = std::filesystem;
using detail::Calls;
using detail::Handle;

/// Leaves time stamps out, so that equal contents give equal files.
Handle timeless(const Calls& calls, hid_t property_class) {
  Handle list = calls.own(H5Pcreate(property_class));
  calls.check(H5Pset_obj_track_times(list.id(), false));
  return list;
}

Handle string_type(const Calls& calls, std::size_t length) {
  Handle type = calls.own(H5Tcopy(H5T_C_S1));
  calls.check(H5Tset_size(type.id(), length));
  calls.check(H5Tset_strpad(type.id(), H5T_STR_NULLPAD));
  return type;
}

}  // namespace

struct Writer::State {
  explicit State(const std::string& path) : replacement(path) {}

  Calls about(const std::string& object) const {
    if (!file.valid()) throw Error(replacement.path() + ": the file is already committed");
    return {replacement.path() + ": " + object, "cannot write"};
  }

  /// Creates what is missing of the path. The group stays open for the next call.
  hid_t require_group(const Calls& calls, const std::string& path) {
    if (last_group.valid() && path == last_path) return last_group.id();
    Handle group = calls.own(H5Gopen2(file.id(), "/", H5P_DEFAULT));
    for (const fs::path& name : fs::path(path).relative_path()) {
      group = calls.own(calls.check(H5Lexists(group.id(), name.c_str(), H5P_DEFAULT)) > 0
                            ? H5Gopen2(group.id(), name.c_str(), H5P_DEFAULT)
                            : H5Gcreate2(group.id(), name.c_str(), H5P_DEFAULT,
                                         timeless(calls, H5P_GROUP_CREATE).id(), H5P_DEFAULT));
    }
    last_path = path;
    last_group = std::move(group);
    return last_group.id();
  }

  void store(const Calls& calls, const fs::path& dataset, hid_t element,
             const std::vector<hsize_t>& extents, const void* values) {
    const hid_t group = require_group(calls, dataset.parent_path());
    const Handle space =
        calls.own(H5Screate_simple(static_cast<int>(extents.size()), extents.data(), nullptr));
    Handle stored = calls.own(H5Dcreate2(group, dataset.filename().c_str(), element, space.id(),
                                         H5P_DEFAULT, dataset_properties.id(), H5P_DEFAULT));
    if (std::count(extents.begin(), extents.end(), 0) == 0) {
      calls.check(H5Dwrite(stored.id(), element, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
    }
    // Small datasets reach the file only now.
    calls.check(H5Dclose(stored.release()));
  }

  void set(const Calls& calls, const std::string& group_path, const std::string& name, hid_t type,
           const void* value) {
    const hid_t group = require_group(calls, group_path);
    const Handle space = calls.own(H5Screate(H5S_SCALAR));
    const Handle attribute =
        calls.own(H5Acreate2(group, name.c_str(), type, space.id(), H5P_DEFAULT, H5P_DEFAULT));
    calls.check(H5Awrite(attribute.id(), type, value));
  }

  /// Builds of HDF5 with assertions abort when they close a file that they cannot write, so such a
  /// file is left open.
  void close(const Calls& calls) {
    last_group = Handle();
    const hid_t id = file.release();
    calls.check(H5Fflush(id, H5F_SCOPE_LOCAL));
    calls.check(H5Fclose(id));
  }

  dptab::detail::Replacement replacement;
  Handle file;
  Handle dataset_properties;
  std::string last_path;
  Handle last_group;
};

Writer::Writer(const std::string& path) : state_(std::make_unique<State>(path)) {
  const Calls calls(path, "cannot write");
  state_->replacement.reserve(1024);
  const Handle options = detail::access_without_locks(calls);
  detail::limit_metadata_cache(calls, options.id());
  // The 1.8 format has compact groups and checksummed metadata, and every reader knows it.
  calls.check(H5Pset_libver_bounds(options.id(), H5F_LIBVER_V18, H5F_LIBVER_V18));
  state_->dataset_properties = timeless(calls, H5P_DATASET_CREATE);
  state_->file = calls.own(H5Fcreate(temporary_path().c_str(), H5F_ACC_TRUNC,
                                     timeless(calls, H5P_FILE_CREATE).id(), options.id()));
}

Writer::~Writer() {
  try {
    if (state_->file.valid()) state_->close(state_->about("/"));
  } catch (const Error&) {
    // The file is being discarded.
  }
}

void Writer::write(const std::string& dataset, Type type, const Extents& shape, const void* values,
                   std::size_t count) {
  const Calls calls = state_->about(dataset);
  const std::vector<hsize_t> extents(shape.begin(), shape.end());
  if (std::accumulate(extents.begin(), extents.end(), hsize_t{1}, std::multiplies<>()) != count) {
    calls.fail("shape ", to_text(shape), " does not match ", count, " values");
  }
  state_->store(calls, dataset, detail::native_type(calls, type).id(), extents, values);
}

void Writer::write(const std::string& dataset, const std::vector<std::string>& strings) {
  const Calls calls = state_->about(dataset);
  std::size_t length = 1;
  for (const std::string& each : strings) length = std::max(length, each.size());
  std::string padded;
  for (const std::string& each : strings) padded.append(each).append(length - each.size(), '\0');
  state_->store(calls, dataset, string_type(calls, length).id(), {strings.size()}, padded.data());
}

void Writer::hoist(const std::string& group) {
  const Calls calls = state_->about(group);
  const hid_t from = state_->require_group(calls, group);
  const hid_t file = state_->file.id();
  for (const std::string& name : detail::link_names(calls, from)) {
    calls.check(H5Lmove(from, name.c_str(), file, name.c_str(), H5P_DEFAULT, H5P_DEFAULT));
  }
  state_->last_group = Handle();
  calls.check(H5Ldelete(file, group.c_str(), H5P_DEFAULT));
}

void Writer::link(const std::string& existing, const std::string& name) {
  const Calls calls = state_->about(name);
  state_->require_group(calls, fs::path(name).parent_path());
  const hid_t file = state_->file.id();
  calls.check(H5Lcreate_hard(file, existing.c_str(), file, name.c_str(), H5P_DEFAULT, H5P_DEFAULT));
}

void Writer::set_text(const std::string& group, const std::string& attribute,
                      const std::string& value) {
  const Calls calls = state_->about(group);
  const Handle type = string_type(calls, std::max<std::size_t>(value.size(), 1));
  state_->set(calls, group, attribute, type.id(), value.c_str());
}

void Writer::set_number(const std::string& group, const std::string& attribute, double value) {
  state_->set(state_->about(group), group, attribute, H5T_NATIVE_DOUBLE, &value);
}

void Writer::set_integer(const std::string& group, const std::string& attribute,
                         std::int64_t value) {
  state_->set(state_->about(group), group, attribute, H5T_NATIVE_INT64, &value);
}

void Writer::commit(const std::string& instead) {
  state_->close(state_->about("/"));
  state_->replacement.put_in_place(instead);
}

const std::string& Writer::temporary_path() const { return state_->replacement.temporary(); }

}  // namespace dptab::io
