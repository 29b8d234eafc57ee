// The attributes of a group and of its members.

#include <cmath>
#include <dptab/io/file.hpp>

#include "io/hdf5/hdf5.hpp"

namespace dptab::io {
namespace {

using detail::Calls;
using detail::Handle;

struct Attribute {
  Attribute(hid_t object, const std::string& where, const std::string& name)
      : calls(where + ": attribute " + name, "cannot read") {
    if (calls.check(H5Aexists(object, name.c_str())) == 0) calls.fail("is missing");
    handle = calls.own(H5Aopen(object, name.c_str(), H5P_DEFAULT));
    type = calls.own(H5Aget_type(handle.id()));
    const Handle space = calls.own(H5Aget_space(handle.id()));
    count = calls.check(H5Sget_simple_extent_npoints(space.id()));
    std::vector<hsize_t> extents(calls.check(H5Sget_simple_extent_ndims(space.id())));
    calls.check(H5Sget_simple_extent_dims(space.id(), extents.data(), nullptr));
    shape = count == 0 ? Extents{0} : Extents(extents.begin(), extents.end());
  }

  void require_one() const {
    if (count != 1) calls.fail("must hold one value, got ", count);
  }

  std::vector<std::string> texts() const {
    if (count == 0) return {};
    if (H5Tget_class(type.id()) != H5T_STRING) calls.fail("must be a string");
    return detail::read_strings(calls, type.id(), count, [&](void* buffer) {
      return H5Aread(handle.id(), type.id(), buffer);
    });
  }

  Array<double> numbers(const std::string& where) const {
    if (detail::classify(calls, type.id()) == Type::other) {
      calls.fail("must be a number or a boolean");
    }
    Array<double> array = allocate<double>(where, shape);
    if (count > 0) calls.check(H5Aread(handle.id(), H5T_NATIVE_DOUBLE, array.values.data()));
    return array;
  }

  Calls calls;
  Handle handle;
  Handle type;
  hssize_t count = 0;
  Extents shape;
};

}  // namespace

bool Group::has_attribute(const std::string& name) const {
  const Calls calls(where(), "cannot read the attributes");
  return calls.check(H5Aexists(handle_->id(), name.c_str())) > 0;
}

std::vector<std::string> Group::attributes(const std::string& member) const {
  const Calls calls(where(member), "cannot read the attributes");
  std::vector<std::string> names;
  const auto append = [](hid_t, const char* name, const H5A_info_t*, void* list) -> herr_t {
    static_cast<std::vector<std::string>*>(list)->emplace_back(name);
    return 0;
  };
  calls.check(
      H5Aiterate2(object(member)->id(), H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, append, &names));
  return names;
}

std::string Group::text(const std::string& attribute) const {
  const Attribute stored(handle_->id(), where(), attribute);
  stored.require_one();
  return std::move(stored.texts().front());
}

std::vector<std::string> Group::texts(const std::string& attribute,
                                      const std::string& member) const {
  return Attribute(object(member)->id(), where(member), attribute).texts();
}

double Group::number(const std::string& attribute) const {
  const Attribute stored(handle_->id(), where(), attribute);
  stored.require_one();
  return stored.numbers(where()).values.front();
}

Array<double> Group::numbers(const std::string& attribute, const std::string& member) const {
  return Attribute(object(member)->id(), where(member), attribute).numbers(where(member));
}

std::int64_t Group::integer(const std::string& attribute) const {
  const double value = number(attribute);
  if (value != std::trunc(value) || std::abs(value) >= 0x1p53) {
    throw Error(detail::concat(where(), ": attribute ", attribute,
                               ": must be a whole number below 2^53, got ", value));
  }
  return static_cast<std::int64_t>(value);
}

bool Group::flag(const std::string& attribute) const { return integer(attribute) != 0; }

}  // namespace dptab::io
