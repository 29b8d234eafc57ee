#pragma once

// HDF5's C API with scoped handles and checked status codes.

#include <hdf5.h>

#include <dptab/core/error.hpp>
#include <dptab/io/array.hpp>
#include <functional>
#include <utility>

namespace dptab::io::detail {

using dptab::detail::concat;

/// Owns an identifier of any kind. A negative one stands for a failed call.
class Handle {
 public:
  explicit Handle(hid_t id = -1) : id_(id) {}
  Handle(Handle&& other) noexcept : id_(other.release()) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Handle();

  hid_t id() const { return id_; }
  bool valid() const { return id_ >= 0; }
  hid_t release() { return std::exchange(id_, -1); }

 private:
  hid_t id_;
};

/// A stretch of HDF5 calls about one object. While it lives, HDF5 prints no error stack; a failed
/// call throws "<where>: <action>: <HDF5's reason>".
class Calls {
 public:
  Calls(std::string where, const char* action);
  ~Calls();
  Calls(const Calls&) = delete;
  Calls& operator=(const Calls&) = delete;

  template <class Status>
  Status check(Status status) const {
    if (status < 0) fail(action_, ": ", last_reason());
    return status;
  }
  Handle own(hid_t id) const { return Handle(check(id)); }

  template <class... Parts>
  [[noreturn]] void fail(const Parts&... parts) const {
    throw Error(concat(where_, ": ", parts...));
  }

 private:
  static std::string last_reason();

  std::string where_;
  const char* action_;
  H5E_auto2_t printer_ = nullptr;
  void* printer_data_ = nullptr;
};

/// `type` in this machine's byte order.
Handle native_type(const Calls& calls, Type type);
Type classify(const Calls& calls, hid_t type);

/// The names of a group's links, sorted. `all_hard` learns whether none is soft or external.
std::vector<std::string> link_names(const Calls& calls, hid_t group, bool* all_hard = nullptr);
std::string join(const std::string& group, const std::string& name);

/// The object behind a link, or an invalid handle.
Handle open_object(const Calls& calls, hid_t group, const std::string& name);

/// `read` fills its buffer with `count` strings of `type`, whose length is fixed or variable.
std::vector<std::string> read_strings(const Calls& calls, hid_t type, std::size_t count,
                                      const std::function<herr_t(void*)>& read);

/// Properties that open a file without locking it, which some cluster file systems refuse. We need
/// no lock: inputs are only read, and an output has a name of its own until it is complete.
Handle access_without_locks(const Calls& calls);
/// The same for the files behind external links, as properties of access to a link or a group.
hid_t links_without_locks(const Calls& calls);

/// Objects that are visited once each would make HDF5 grow its cache of them to hundreds of MB.
void limit_metadata_cache(const Calls& calls, hid_t access);

/// Lets HDF5 read h5py's own compression, unless a plugin already does.
void register_lzf(const Calls& calls);

}  // namespace dptab::io::detail
