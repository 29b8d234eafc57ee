#pragma once

#include <dptab/core/array_ref.hpp>
#include <dptab/core/error.hpp>
#include <dptab/core/space_traits.hpp>
#include <string>

namespace dptab::potential::detail {

/// Memory of `Space` that only grows, so that atom counts which drift cause few allocations.
template <class Space>
class Buffer {
  using Bytes = Kokkos::View<char*, typename Space::memory_space>;
  using HostBytes = Kokkos::View<char*, Kokkos::HostSpace, Kokkos::MemoryUnmanaged>;
  using Part = Kokkos::View<char*, typename Space::memory_space, Kokkos::MemoryUnmanaged>;

 public:
  /// Room for `count` values; what it held is lost if it has to grow. Nothing may be using it.
  template <class T>
  T* reserve(Index count) {
    const std::size_t needed = count * sizeof(T);
    if (needed > bytes_.size()) {
      const std::size_t size = bytes_.size() == 0 ? needed : needed + needed / 16;
      bytes_ = Bytes();
      try {
        bytes_ = Bytes(
            Kokkos::view_alloc(Kokkos::WithoutInitializing, std::string("dptab::potential")), size);
      } catch (const std::exception&) {
        dptab::detail::fail("dptab::potential", "out of memory: ", size,
                            " more bytes do not fit in ", Space::memory_space::name(), " memory");
      }
    }
    return data<T>();
  }

  template <class T>
  T* data() const {
    return reinterpret_cast<T*>(bytes_.data());
  }
  std::size_t bytes() const { return bytes_.size(); }

  template <class T>
  T* zeros(const Space& space, Index count) {
    T* values = reserve<T>(count);
    Kokkos::deep_copy(instance(space), part(values, count), char{0});
    return values;
  }

  /// From the memory of `Space`.
  template <class T>
  T* copy(const Space& space, const T* from, Index count) {
    T* values = reserve<T>(count);
    Kokkos::deep_copy(instance(space), part(values, count), part(from, count));
    return values;
  }

  /// From the host; `from` must stay as it is until `space` is fenced.
  template <class T>
  T* upload(const Space& space, const T* from, Index count) {
    T* values = reserve<T>(count);
    Kokkos::deep_copy(instance(space), part(values, count), host(from, count));
    return values;
  }

  /// Blocks.
  template <class T>
  static void download(const Space& space, const T* from, Index count, T* to) {
    Kokkos::deep_copy(instance(space), host(to, count), part(from, count));
    space.fence();
  }

  template <class T>
  static T read(const Space& space, const T* from) {
    T value{};
    download(space, from, 1, &value);
    return value;
  }

 private:
  static const auto& instance(const Space& space) { return dptab::detail::kokkos_instance(space); }

  template <class T>
  static char* raw(const T* values) {
    return const_cast<char*>(reinterpret_cast<const char*>(values));
  }
  template <class T>
  static Part part(const T* values, Index count) {
    return Part(raw(values), count * sizeof(T));
  }
  template <class T>
  static HostBytes host(const T* values, Index count) {
    return HostBytes(raw(values), count * sizeof(T));
  }

  Bytes bytes_;
};

}  // namespace dptab::potential::detail
