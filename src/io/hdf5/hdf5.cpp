#include "io/hdf5/hdf5.hpp"

#include <algorithm>

namespace dptab::io::detail {
namespace {

/// A 16-bit IEEE-style format. HDF5 1.10 predefines none, but converts any that is described to it.
Handle short_float(const Calls& calls, std::size_t exponent_bits) {
  Handle type = calls.own(H5Tcopy(H5T_NATIVE_FLOAT));
  const std::size_t mantissa_bits = 15 - exponent_bits;
  calls.check(H5Tset_fields(type.id(), 15, mantissa_bits, exponent_bits, 0, mantissa_bits));
  calls.check(H5Tset_size(type.id(), 2));
  calls.check(H5Tset_ebias(type.id(), (1U << (exponent_bits - 1)) - 1));
  return type;
}

hid_t predefined_type(Type type) {
  switch (type) {
    case Type::f64:
      return H5T_NATIVE_DOUBLE;
    case Type::f32:
      return H5T_NATIVE_FLOAT;
    case Type::i64:
      return H5T_NATIVE_INT64;
    case Type::i32:
      return H5T_NATIVE_INT32;
    case Type::i16:
      return H5T_NATIVE_INT16;
    case Type::i8:
      return H5T_NATIVE_INT8;
    case Type::u64:
      return H5T_NATIVE_UINT64;
    case Type::u32:
      return H5T_NATIVE_UINT32;
    case Type::u16:
      return H5T_NATIVE_UINT16;
    case Type::u8:
      return H5T_NATIVE_UINT8;
    default:
      return -1;
  }
}

std::string unpadded(std::string value) {
  value = value.substr(0, value.find('\0'));
  // Fortran pads with spaces.
  return value.substr(0, value.find_last_not_of(' ') + 1);
}

}  // namespace

Handle::~Handle() {
  if (!valid()) return;
  // Where closing can lose data, the writer closes by hand and checks the status.
  H5E_BEGIN_TRY { H5Idec_ref(id_); }
  H5E_END_TRY;
}

Calls::Calls(std::string where, const char* action) : where_(std::move(where)), action_(action) {
  H5Eget_auto2(H5E_DEFAULT, &printer_, &printer_data_);
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

Calls::~Calls() { H5Eset_auto2(H5E_DEFAULT, printer_, printer_data_); }

std::string Calls::last_reason() {
  std::string reason;
  const auto keep_innermost = [](unsigned depth, const H5E_error2_t* error, void* text) -> herr_t {
    if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(text) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_innermost, &reason);
  // The system's message comes wrapped in a dump of times, buffers and offsets.
  const std::string opening = "error message = '";
  if (const std::size_t start = reason.find(opening); start != std::string::npos) {
    const std::string rest = reason.substr(start + opening.size());
    reason = reason.substr(0, reason.find_first_of(":,")) + ": " + rest.substr(0, rest.find('\''));
  }
  return reason.empty() ? "HDF5 gave no reason" : reason;
}

Handle native_type(const Calls& calls, Type type) {
  if (type == Type::f16) return short_float(calls, 5);
  if (type == Type::bf16) return short_float(calls, 8);
  return calls.own(H5Tcopy(predefined_type(type)));
}

Type classify(const Calls& calls, hid_t type) {
  const H5T_class_t family = calls.check(H5Tget_class(type));
  const std::size_t bytes = H5Tget_size(type);
  const auto of_size = [&](std::initializer_list<Type> candidates) {
    const auto* found = std::find_if(candidates.begin(), candidates.end(),
                                     [&](Type candidate) { return size_of(candidate) == bytes; });
    return found == candidates.end() ? Type::other : *found;
  };
  if (family == H5T_FLOAT) {
    if (bytes == 2) return H5Tget_ebias(type) == 127 ? Type::bf16 : Type::f16;
    return of_size({Type::f64, Type::f32});
  }
  // h5py stores booleans as an enumeration.
  if (family != H5T_INTEGER && family != H5T_ENUM) return Type::other;
  return calls.check(H5Tget_sign(type)) == H5T_SGN_NONE
             ? of_size({Type::u64, Type::u32, Type::u16, Type::u8})
             : of_size({Type::i64, Type::i32, Type::i16, Type::i8});
}

std::vector<std::string> link_names(const Calls& calls, hid_t group, bool* all_hard) {
  struct Links {
    std::vector<std::string> names;
    bool all_hard = true;
  } links;
  const auto append = [](hid_t, const char* name, const H5L_info_t* link, void* list) -> herr_t {
    Links& found = *static_cast<Links*>(list);
    found.names.emplace_back(name);
    found.all_hard = found.all_hard && link->type == H5L_TYPE_HARD;
    return 0;
  };
  calls.check(H5Literate(group, H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, append, &links));
  std::sort(links.names.begin(), links.names.end());
  if (all_hard != nullptr) *all_hard = links.all_hard;
  return std::move(links.names);
}

std::vector<std::string> read_strings(const Calls& calls, hid_t type, std::size_t count,
                                      const std::function<herr_t(void*)>& read) {
  std::vector<std::string> values;
  const std::size_t bytes = H5Tget_size(type);
  if (calls.check(H5Tis_variable_str(type)) > 0) {
    std::vector<char*> pointers(count);
    calls.check(read(static_cast<void*>(pointers.data())));
    for (char* characters : pointers) {
      values.emplace_back(characters == nullptr ? "" : characters);
      H5free_memory(characters);
    }
    return values;
  }
  std::string all(count * bytes, '\0');
  calls.check(read(all.data()));
  for (std::size_t i = 0; i < count; ++i) values.push_back(unpadded(all.substr(i * bytes, bytes)));
  return values;
}

Handle access_without_locks(const Calls& calls) {
  Handle access = calls.own(H5Pcreate(H5P_FILE_ACCESS));
#if H5_VERSION_GE(1, 12, 1) || (H5_VERSION_GE(1, 10, 7) && !H5_VERSION_GE(1, 11, 0))
  calls.check(H5Pset_file_locking(access.id(), false, true));
#endif
  return access;
}

void limit_metadata_cache(const Calls& calls, hid_t access) {
  H5AC_cache_config_t cache{};
  cache.version = H5AC__CURR_CACHE_CONFIG_VERSION;
  calls.check(H5Pget_mdc_config(access, &cache));
  cache.set_initial_size = true;
  cache.initial_size = cache.min_size = 1 << 18;
  cache.incr_mode = H5C_incr__off;
  cache.decr_mode = H5C_decr__off;
  // It still grows for one large entry, such as the names of a group in the old format.
  cache.flash_multiple = 2;
  calls.check(H5Pset_mdc_config(access, &cache));
}

hid_t links_without_locks(const Calls& calls) {
  // Making the list costs more than opening a dataset, so it is kept until HDF5 shuts down.
  static const hid_t access = [&] {
    Handle list = calls.own(H5Pcreate(H5P_GROUP_ACCESS));
    calls.check(H5Pset_elink_fapl(list.id(), access_without_locks(calls).id()));
    return list.release();
  }();
  return access;
}

Handle open_object(const Calls& calls, hid_t group, const std::string& name) {
  return Handle(H5Oopen(group, name.c_str(), links_without_locks(calls)));
}

std::string join(const std::string& group, const std::string& name) {
  return name.empty() || group == "/" ? group + name : group + "/" + name;
}

}  // namespace dptab::io::detail
