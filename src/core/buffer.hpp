#pragma once

#include <dptab/core/array_ref.hpp>
#include <dptab/core/error.hpp>
#include <dptab/core/space_traits.hpp>
#include <string>
#include <type_traits>

#include "core/shared_arrays.hpp"
#include "util/host_memory.hpp"

namespace dptab::detail {

/// Kokkos reports a failed wait or copy as a plain exception.
template <class Body>
void on_device(const Body& body) {
  try {
    body();
  } catch (const std::runtime_error& error) {
    throw DeviceError(concat("the device has failed: ", error.what()));
  }
}

template <class Space>
void wait_for(const Space& space) {
  on_device([&] { space.fence(); });
}

/// Makes Linux count a new allocation as taken, so that the next check sees it. All threads write,
/// since a page lands on the NUMA node of the first thread to do so.
template <class HostExecution>
void occupy_pages(char* data, std::size_t bytes) {
  constexpr std::size_t smallest_page = 4096;
  const HostExecution space;
  Kokkos::parallel_for("dptab::occupy_pages",
                       Kokkos::RangePolicy<HostExecution, Kokkos::IndexType<std::size_t>>(
                           space, 0, bytes / smallest_page),
                       [data](std::size_t page) { data[page * smallest_page] = 0; });
  space.fence();
}

/// Values seen as bytes. One kind of View then serves every type, which keeps compile times down.
template <class Memory, class T>
Kokkos::View<char*, Memory, Kokkos::MemoryUnmanaged> as_bytes(const T* values, Index count) {
  return Kokkos::View<char*, Memory, Kokkos::MemoryUnmanaged>(
      const_cast<char*>(reinterpret_cast<const char*>(values)), count * sizeof(T));
}

/// Uninitialised memory of `Space`. Throws `OutOfMemory`, naming `label`.
template <class Space>
Kokkos::View<char*, typename Space::memory_space> allocate(const char* label, std::size_t size) {
  using Memory = typename Space::memory_space;
  constexpr bool on_host = std::is_same_v<Memory, Kokkos::HostSpace>;
  const std::string what = std::string("the array ") + label;
  if (on_host) require_host_memory(what, static_cast<double>(size));
  Kokkos::View<char*, Memory> bytes;
  try {
    bytes = Kokkos::View<char*, Memory>(
        Kokkos::view_alloc(Kokkos::WithoutInitializing, std::string(label)), size);
  } catch (const std::exception&) {
    // A device that has failed refuses memory too.
    wait_for(typename Space::execution_space());
    fail_allocation(what, static_cast<double>(size), std::string(Memory::name()) + " memory");
  }
  if constexpr (on_host) {
    if (size > unchecked_bytes) occupy_pages<typename Space::execution_space>(bytes.data(), size);
  }
  return bytes;
}

/// `from` is a View or a value. Ordered on `space`.
template <class Space, class To, class From>
void copy_on(const Space& space, const To& to, const From& from) {
  on_device([&] { Kokkos::deep_copy(kokkos_instance(space), to, from); });
}

/// Copies from the memory of `space` to the host. Blocks.
template <class Space, class T>
void download(const Space& space, const T* from, Index count, T* to) {
  copy_on(space, as_bytes<Kokkos::HostSpace>(to, count),
          as_bytes<typename Space::memory_space>(from, count));
  wait_for(space);
}

template <class Space, class T>
T download_value(const Space& space, const T* from) {
  T value{};
  download(space, from, 1, &value);
  return value;
}

/// An array in the memory of `Space` that only grows, so that atom counts which drift cause few
/// allocations.
template <class T, class Space>
class Buffer {
  using Memory = typename Space::memory_space;
  using Bytes = Kokkos::View<char*, Memory>;

 public:
  /// `label` is a literal. It names the array to profiling tools and in an `OutOfMemory`.
  explicit Buffer(const char* label) : label_(label) {}

  /// Room for `count` values; what it held is lost if it has to grow. Nothing may be using it.
  T* reserve(Index count) {
    const std::size_t needed = count * sizeof(T);
    if (shared_ == nullptr && bytes() == 0) shared_ = SharedArrays<Memory>::Loan::array_for(label_);
    if (needed > bytes()) {
      const std::size_t size = bytes() == 0 ? needed : needed + needed / 16;
      Bytes& array = shared_ != nullptr ? *shared_ : own_;
      array = Bytes();
      array = allocate<Space>(label_, size);
    }
    return data();
  }

  T* data() const { return reinterpret_cast<T*>(array().data()); }
  std::size_t bytes() const { return array().size(); }

  T* zeros(const Space& space, Index count) {
    copy_on(space, as_bytes<Memory>(reserve(count), count), char{0});
    return data();
  }

  /// Takes values from the memory of `Space`.
  T* copy(const Space& space, const T* from, Index count) {
    copy_on(space, as_bytes<Memory>(reserve(count), count), as_bytes<Memory>(from, count));
    return data();
  }

  /// Takes values from the host; `from` must stay as it is until `space` is fenced.
  T* upload(const Space& space, const T* from, Index count) {
    copy_on(space, as_bytes<Memory>(reserve(count), count),
            as_bytes<Kokkos::HostSpace>(from, count));
    return data();
  }

 private:
  const Bytes& array() const { return shared_ != nullptr ? *shared_ : own_; }

  const char* label_;
  Bytes own_;
  Bytes* shared_ = nullptr;
};

template <class... Buffers>
std::size_t bytes_of(const Buffers&... buffers) {
  return (buffers.bytes() + ...);
}

}  // namespace dptab::detail
