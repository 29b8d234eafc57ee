#pragma once

#include <cstddef>
#include <vector>

namespace dptab::detail {

/// Copies constants to a device and keeps them there. It hides the execution space, so that the
/// code which lays the constants out is compiled once.
class Uploader {
 public:
  virtual ~Uploader() = default;

  /// Returns where the copy is, or null for no values. `label` is a literal.
  template <class T>
  const T* put(const char* label, const std::vector<T>& values) {
    if (values.empty()) return nullptr;
    T* copy = make_room<T>(label, values.size());
    fill(copy, values);
    return copy;
  }

  /// Room on the device for an array that is too large to be held on the host as well.
  template <class T>
  T* make_room(const char* label, std::size_t count) {
    return static_cast<T*>(allocate_bytes(label, count * sizeof(T)));
  }

  /// Copies `values` into such room, and returns where they end.
  template <class T>
  T* fill(T* room, const std::vector<T>& values) {
    copy_bytes(room, values.data(), values.size() * sizeof(T));
    return room + values.size();
  }

  /// Puts `value(first, second)` for all pairs of numbers below `count`, the second fastest.
  template <class Value>
  auto put_pairs(const char* label, int count, const Value& value) {
    std::vector<decltype(value(0, 0))> values;
    for (int pair = 0; pair < count * count; ++pair)
      values.push_back(value(pair / count, pair % count));
    return put(label, values);
  }

 private:
  virtual void* allocate_bytes(const char* label, std::size_t count) = 0;
  virtual void copy_bytes(void* to, const void* from, std::size_t count) = 0;
};

}  // namespace dptab::detail
