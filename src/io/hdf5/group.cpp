#include <algorithm>
#include <array>
#include <cmath>
#include <dptab/io/file.hpp>
#include <limits>

#include "io/hdf5/hdf5.hpp"

namespace dptab::io {
namespace {

using detail::Calls;
using detail::Handle;

Handle open_dataset(const Calls& calls, hid_t group, const std::string& name) {
  Handle object = detail::open_object(calls, group, name);
  if (!object.valid()) {
    if (calls.check(H5Lexists(group, name.c_str(), H5P_DEFAULT)) == 0) {
      calls.fail("the dataset is missing");
    }
    H5L_info_t link{};
    calls.check(H5Lget_info(group, name.c_str(), &link, H5P_DEFAULT));
    if (link.type != H5L_TYPE_HARD) calls.fail("the link's target is missing");
    // The questions above have erased HDF5's reason.
    object = detail::open_object(calls, group, name);
  }
  if (H5Iget_type(calls.check(object.id())) != H5I_DATASET) calls.fail("not a dataset");
  return object;
}

Extents shape_of(const Calls& calls, hid_t dataset) {
  const Handle space = calls.own(H5Dget_space(dataset));
  if (H5Sget_simple_extent_type(space.id()) == H5S_NULL) {
    calls.fail("the dataset has no shape (a null dataspace); an empty array needs an extent of 0");
  }
  std::vector<hsize_t> extents(calls.check(H5Sget_simple_extent_ndims(space.id())));
  calls.check(H5Sget_simple_extent_dims(space.id(), extents.data(), nullptr));
  for (const hsize_t extent : extents) {
    if (extent > std::numeric_limits<std::int64_t>::max()) {
      calls.fail("an extent of ", extent, " is out of range");
    }
  }
  return {extents.begin(), extents.end()};
}

void require_readable_storage(const Calls& calls, hid_t dataset) {
  // Only values in one stretch of this file have an offset, and asking for it is cheap. For other
  // storage HDF5 answers -1 plus the size of the user block, which is 0 or a power of two.
  if (const haddr_t offset = H5Dget_offset(dataset); (offset & (offset + 1)) != 0) return;
  const Handle layout = calls.own(H5Dget_create_plist(dataset));
  // HDF5 reads such a dataset as zeros where the other files fall short.
  if (H5Pget_layout(layout.id()) == H5D_VIRTUAL || H5Pget_external_count(layout.id()) > 0) {
    calls.fail("virtual datasets and external raw storage are not read; store the values here");
  }
  if (H5Pget_layout(layout.id()) != H5D_CHUNKED) return;
  // HDF5 1.10 reads beyond its buffers if a chunk's shape is damaged. A sound chunk exceeds its
  // dataset only along an axis that began empty, for which h5py chooses up to 1024.
  std::array<hsize_t, H5S_MAX_RANK> chunk{};
  std::array<hsize_t, H5S_MAX_RANK> limit{};
  calls.check(H5Pget_chunk(layout.id(), H5S_MAX_RANK, chunk.data()));
  const Handle space = calls.own(H5Dget_space(dataset));
  calls.check(H5Sget_simple_extent_dims(space.id(), nullptr, limit.data()));
  const auto fits = [](hsize_t extent, hsize_t most) { return extent <= most || extent <= 1024; };
  if (!std::equal(chunk.begin(), chunk.end(), limit.begin(), fits)) {
    calls.fail("the file is damaged: a chunk is larger than the dataset");
  }
}

/// After a failed read, names the filter that may be to blame.
void blame_missing_filter(const Calls& calls, hid_t dataset) {
  const Handle layout = calls.own(H5Dget_create_plist(dataset));
  const int count = calls.check(H5Pget_nfilters(layout.id()));
  for (int i = 0; i < count; ++i) {
    const H5Z_filter_t filter =
        calls.check(H5Pget_filter2(layout.id(), i, nullptr, nullptr, nullptr, 0, nullptr, nullptr));
    if (H5Zfilter_avail(filter) <= 0) {
      calls.fail("needs HDF5 filter ", filter,
                 ", which is not installed; set HDF5_PLUGIN_PATH or save with gzip");
    }
  }
}

/// HDF5 would clamp or truncate a value that does not fit.
H5T_conv_ret_t refuse_loss(H5T_conv_except_t exception, hid_t /*from*/, hid_t to, void* /*value*/,
                           void* /*result*/, void* lost) {
  const bool out_of_range =
      exception == H5T_CONV_EXCEPT_RANGE_HI || exception == H5T_CONV_EXCEPT_RANGE_LOW;
  if (!out_of_range && H5Tget_class(to) == H5T_FLOAT) return H5T_CONV_UNHANDLED;
  *static_cast<bool*>(lost) = true;
  return H5T_CONV_ABORT;
}

Handle new_transfer(const Calls& calls) {
  Handle transfer = calls.own(H5Pcreate(H5P_DATASET_XFER));
  // To convert even one value, HDF5 would clear a buffer of 1 MB.
  calls.check(H5Pset_buffer(transfer.id(), 1 << 14, nullptr, nullptr));
  return transfer;
}

void read_values(const Calls& calls, hid_t dataset, Type type, void* values,
                 hid_t memory_space = H5S_ALL, hid_t selection = H5S_ALL) {
  bool lost = false;
  // Making the list costs as much as reading a small dataset, and a double holds any value.
  static const hid_t to_double = new_transfer(calls).release();
  Handle transfer;
  Handle memory;
  if (type != Type::f64) {
    transfer = new_transfer(calls);
    calls.check(H5Pset_type_conv_cb(transfer.id(), refuse_loss, &lost));
    memory = detail::native_type(calls, type);
  }
  try {
    calls.check(H5Dread(dataset, memory.valid() ? memory.id() : H5T_NATIVE_DOUBLE, memory_space,
                        selection, transfer.valid() ? transfer.id() : to_double, values));
  } catch (const Error&) {
    if (lost) calls.fail("holds a value that ", name_of(type), " cannot represent");
    blame_missing_filter(calls, dataset);
    throw;
  }
}

}  // namespace

Group::Group(std::string file, std::string path, std::shared_ptr<const Handle> handle)
    : file_(std::move(file)), path_(std::move(path)), handle_(std::move(handle)) {}

std::string Group::where(const std::string& name) const {
  return file_ + ": " + detail::join(path_, name);
}

bool Group::has(const std::string& name) const {
  const Calls calls(where(name), "cannot look up");
  return calls.check(H5Lexists(handle_->id(), name.c_str(), H5P_DEFAULT)) > 0;
}

std::vector<std::string> Group::members() const {
  return detail::link_names(Calls(where(), "cannot list the group"), handle_->id());
}

std::vector<std::string> Group::datasets() const {
  const Calls calls(where(), "cannot list the group");
  std::vector<std::string> names;
  for (const std::string& name : detail::link_names(calls, handle_->id())) {
    const Handle object = detail::open_object(calls, handle_->id(), name);
    if (object.valid() && H5Iget_type(object.id()) == H5I_DATASET) names.push_back(name);
  }
  return names;
}

std::shared_ptr<const Handle> Group::dataset(const std::string& name) const {
  if (const auto open = datasets_.find(name); open != datasets_.end()) return open->second;
  constexpr std::size_t most_open = 16;
  if (datasets_.size() == most_open) datasets_.clear();
  const Calls calls(where(name), "cannot open");
  auto opened = std::make_shared<const Handle>(open_dataset(calls, handle_->id(), name));
  return datasets_[name] = std::move(opened);
}

std::shared_ptr<const Handle> Group::object(const std::string& member) const {
  if (member.empty()) return handle_;
  if (const auto open = datasets_.find(member); open != datasets_.end()) return open->second;
  const Calls calls(where(member), "cannot open");
  Handle opened = detail::open_object(calls, handle_->id(), member);
  const bool is_dataset = H5Iget_type(calls.check(opened.id())) == H5I_DATASET;
  auto shared = std::make_shared<const Handle>(std::move(opened));
  if (is_dataset) datasets_[member] = shared;
  return shared;
}

DatasetInfo Group::describe(const std::string& name) const {
  const Calls calls(where(name), "cannot open");
  const hid_t id = dataset(name)->id();
  const Handle type = calls.own(H5Dget_type(id));
  return {detail::classify(calls, type.id()), shape_of(calls, id)};
}

void Group::read_into(const std::string& name, Type type, void* values) const {
  const Calls calls(where(name), "cannot read");
  const hid_t id = dataset(name)->id();
  const Type stored = detail::classify(calls, calls.own(H5Dget_type(id)).id());
  if (stored == Type::other) calls.fail("must hold real numbers or integers of up to 64 bits");
  if (values == nullptr) return;
  require_readable_storage(calls, id);
  if (type != Type::f32 || stored != Type::f64) {
    read_values(calls, id, type, values);
    return;
  }
  // HDF5's own rounding depends on the byte order of the file.
  auto* next = static_cast<float*>(values);
  for (const double value : read<double>(name).values) {
    *next = static_cast<float>(value);
    if (std::isinf(*next++) && !std::isinf(value)) {
      calls.fail("holds ", value, ", which float32 cannot represent");
    }
  }
}

Array<double> Group::read_rows(const std::string& name, std::int64_t first,
                               std::int64_t count) const {
  auto [type, shape] = describe(name);
  const Calls calls(where(name), "cannot read");
  if (type == Type::other) calls.fail("must hold real numbers or integers of up to 64 bits");
  if (shape.empty() || first < 0 || count < 0 || count > shape[0] - first) {
    calls.fail("shape ", to_text(shape), " has no ", count, " rows from row ", first);
  }
  shape[0] = count;
  Array<double> array = allocate<double>(where(name), shape);
  if (array.values.empty()) return array;
  const hid_t id = dataset(name)->id();
  require_readable_storage(calls, id);
  const std::vector<hsize_t> extents(shape.begin(), shape.end());
  std::vector<hsize_t> start(shape.size());
  start[0] = first;
  const Handle selection = calls.own(H5Dget_space(id));
  calls.check(H5Sselect_hyperslab(selection.id(), H5S_SELECT_SET, start.data(), nullptr,
                                  extents.data(), nullptr));
  const Handle memory =
      calls.own(H5Screate_simple(static_cast<int>(extents.size()), extents.data(), nullptr));
  read_values(calls, id, Type::f64, array.values.data(), memory.id(), selection.id());
  return array;
}

std::vector<std::string> Group::strings(const std::string& name) const {
  const Calls calls(where(name), "cannot read");
  const hid_t id = dataset(name)->id();
  const Handle type = calls.own(H5Dget_type(id));
  const Extents shape = detail::squeezed(shape_of(calls, id));
  const std::size_t count = shape.empty() ? 1 : shape[0];
  const std::size_t bytes = H5Tget_size(type.id());
  if (H5Tget_class(type.id()) != H5T_STRING || shape.size() > 1 || count > 1 << 16 ||
      bytes > 1024) {
    calls.fail("must be a list of at most 65536 short strings");
  }
  if (count == 0) return {};
  require_readable_storage(calls, id);
  return detail::read_strings(calls, type.id(), count, [&](void* buffer) {
    return H5Dread(id, type.id(), H5S_ALL, H5S_ALL, H5P_DEFAULT, buffer);
  });
}

}  // namespace dptab::io
