#include <algorithm>
#include <cstring>
#include <dptab/io/model.hpp>

#include "io/models/torch/modules.hpp"

namespace dptab::io::detail {
namespace {

using Kind = PickleValue::Kind;

/// A pickle refers to a repeated name with two bytes, so its copy is some tens of times larger.
constexpr std::size_t max_growth = 256;
constexpr std::size_t bytes_per_value = 32;

/// These calls only tag or wrap their first argument.
constexpr std::string_view wrappers[] = {"build_intlist",    "build_doublelist",
                                         "build_boollist",   "build_tensorlist",
                                         "restore_type_tag", "_rebuild_parameter"};

/// Protocol 2 has no bytes; it calls `encode` with text that has a character for each byte.
std::string bytes_of(const PickleValue& value) {
  if (value.kind != Kind::call) return std::string(value.text.substr(0, 16));
  std::string bytes;
  if (value.arguments->items.empty()) return bytes;
  for (const char unit : value.arguments->items[0]->text.substr(0, 32)) {
    if ((unit & 0xc0) == 0x80 && !bytes.empty()) {
      bytes.back() = static_cast<char>((bytes.back() & 3) << 6 | (unit & 0x3f));
    } else {
      bytes += unit;
    }
  }
  return bytes;
}

/// NumPy's float64 and int64, which training leaves where Python's numbers were meant.
std::optional<Tree> numpy_scalar(const PickleValue& dtype, const PickleValue& content) {
  const std::string bytes = bytes_of(content);
  if (dtype.kind != Kind::call || dtype.arguments->items.empty() || bytes.size() != 8) return {};
  const std::string_view code = dtype.arguments->items[0]->text;
  if (code == "i8") return Tree(static_cast<std::int64_t>(little_endian(bytes)));
  if (code != "f8") return {};
  double value = 0;
  std::memcpy(&value, bytes.data(), sizeof value);
  return Tree(value);
}

}  // namespace

TreeMaker::TreeMaker(const Pickle& pickle)
    : bytes_left_(std::min(max_growth * pickle.bytes(), max_model_json_bytes)) {}

void TreeMaker::spend(std::size_t text_bytes) {
  if (bytes_per_value + text_bytes > bytes_left_) {
    throw Error(dptab::detail::concat("the pickle's values take more than ", max_growth,
                                      " times its size, or more than ", max_model_json_bytes,
                                      " bytes, which are the limits"));
  }
  bytes_left_ -= bytes_per_value + text_bytes;
}

Tree TreeMaker::copy(const PickleValue& value, int depth) {
  if (depth > max_model_json_depth) {
    throw Error(dptab::detail::concat("the pickle nests more than ", max_model_json_depth,
                                      " deep, or holds itself"));
  }
  spend(value.text.size());
  switch (value.kind) {
    case Kind::none:
      return nullptr;
    case Kind::flag:
      return value.number != 0;
    case Kind::integer:
      return static_cast<std::int64_t>(value.number);
    case Kind::real:
      return value.number;
    case Kind::text:
    case Kind::name:
      return std::string(value.text);
    case Kind::dictionary:
      return copy_members(value, depth);
    case Kind::call:
      return copy_call(value, depth);
    case Kind::list:
      break;
  }
  Tree list = Tree::array();
  for (const PickleValue* item : value.items) list.push_back(copy(*item, depth + 1));
  return list;
}

Tree TreeMaker::copy_members(const PickleValue& dictionary, int depth) {
  Tree object = Tree::object();
  for (std::size_t index = 0; index + 1 < dictionary.items.size(); index += 2) {
    const PickleValue& key = *dictionary.items[index];
    spend(key.text.size());
    const std::string name = key.kind == Kind::integer
                                 ? std::to_string(static_cast<std::int64_t>(key.number))
                                 : std::string(key.text);
    object[name] = copy(*dictionary.items[index + 1], depth + 1);
  }
  return object;
}

Tree TreeMaker::copy_call(const PickleValue& call, int depth) {
  const std::vector<const PickleValue*>& arguments = call.arguments->items;
  if (call.text == "OrderedDict") return copy_members(call, depth);
  if (!arguments.empty() && std::count(std::begin(wrappers), std::end(wrappers), call.text) > 0) {
    return copy(*arguments[0], depth + 1);
  }
  if (call.text == "scalar" && arguments.size() == 2) {
    if (std::optional<Tree> number = numpy_scalar(*arguments[0], *arguments[1])) return *number;
  }
  const bool has_attributes = call.state != nullptr && call.state->kind == Kind::dictionary;
  Tree object = has_attributes ? copy_members(*call.state, depth) : Tree::object();
  if (call.text == "_rebuild_tensor_v2" && arguments.size() >= 4) {
    std::size_t index = 0;
    for (const char* name : {"storage", "offset", "shape", "strides"}) {
      object[name] = copy(*arguments[index++], depth + 1);
    }
    return object;
  }
  // Every module has these two.
  object.erase("training");
  object.erase("_is_full_backward_hook");
  object["@class"] = std::string(call.text);
  return object;
}

Tree take(Tree& object, const std::string& key) {
  const auto found = object.find(key);
  if (found == object.end()) return nullptr;
  Tree value = std::move(*found);
  object.erase(found);
  return value;
}

Tree as_list(Tree modules) {
  drop(modules, {"@class"});
  Tree list = Tree::array();
  while (list.size() < modules.size())
    list.push_back(std::move(modules.at(std::to_string(list.size()))));
  return list;
}

void drop(Tree& object, std::initializer_list<const char*> keys) {
  for (const char* key : keys) take(object, key);
}

}  // namespace dptab::io::detail
