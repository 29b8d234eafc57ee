#pragma once

// Runs library calls on the space that the user chose, with arrays that live on the host.

#include <cstring>
#include <dptab/io/descriptor_case.hpp>

#include "cli/runtime.hpp"
#include "core/instantiate.hpp"

namespace dptab::cli {

/// Kokkos' name for the space, in lower case.
std::string option_name(const char* kokkos_name);

/// Calls `body(space)` with an instance of the built space `name`.
template <class Body>
void on_space(const std::string& name, const Body& body) {
  start_kokkos();
#define DPTAB_CALL_IF_CHOSEN(Space) \
  if (name == option_name(Space::name())) body(Space());
  DPTAB_FOR_EACH_SPACE(DPTAB_CALL_IF_CHOSEN)
#undef DPTAB_CALL_IF_CHOSEN
}

/// Turns host arrays into arguments of calls on `Space`. They are copied only for a GPU, and must
/// outlive the stage.
template <class Space>
class Stage {
 public:
  using MemorySpace = typename Space::memory_space;

  explicit Stage(const Space& space) : space_(space) {}

  template <int Rank, class T>
  ArrayRef<const T, Rank, MemorySpace> in(const io::Array<T>& array) {
    return {static_cast<const T*>(place(array.values.data(), bytes_of(array), nullptr)),
            io::detail::fixed_rank<Rank>(array.shape)};
  }

  /// The array is first filled with ones in every bit, a NaN, so that a value that a kernel fails
  /// to write cannot pass for a zero.
  template <int Rank, class T>
  ArrayRef<T, Rank, MemorySpace> out(io::Array<T>& array) {
    void* values = array.values.data();
    if (!array.values.empty()) std::memset(values, 0xff, bytes_of(array));
    return {static_cast<T*>(place(values, bytes_of(array), values)),
            io::detail::fixed_rank<Rank>(array.shape)};
  }

  /// Waits for the calls and brings the outputs back.
  void finish() {
    if constexpr (!on_host) {
      for (const Copy& copy : copies_) {
        if (copy.destination == nullptr) continue;
        const HostBytes<char> host(static_cast<char*>(copy.destination), copy.device.size());
        Kokkos::deep_copy(space_, host, copy.device);
      }
    }
    space_.fence();
    copies_.clear();
  }

 private:
  static constexpr bool on_host = std::is_same_v<MemorySpace, Kokkos::HostSpace>;
  template <class Byte>
  using HostBytes = Kokkos::View<Byte*, Kokkos::HostSpace, Kokkos::MemoryUnmanaged>;

  struct Copy {
    Kokkos::View<char*, MemorySpace> device;
    void* destination;
  };

  template <class T>
  static std::size_t bytes_of(const io::Array<T>& array) {
    return array.values.size() * sizeof(T);
  }

  void* place(const void* values, [[maybe_unused]] std::size_t bytes,
              [[maybe_unused]] void* destination) {
    void* placed = const_cast<void*>(values);
    if constexpr (!on_host) {
      if (bytes == 0) return nullptr;
      const Kokkos::View<char*, MemorySpace> device(
          Kokkos::view_alloc(Kokkos::WithoutInitializing, std::string("dptab::cli::array")), bytes);
      Kokkos::deep_copy(space_, device,
                        HostBytes<const char>(static_cast<const char*>(values), bytes));
      copies_.push_back(Copy{device, destination});
      placed = device.data();
    }
    return placed;
  }

  Space space_;
  std::vector<Copy> copies_;
};

/// The same for the reference, which runs without starting Kokkos.
struct HostStage {
  using MemorySpace = Kokkos::HostSpace;

  template <int Rank, class T>
  ArrayRef<const T, Rank> in(const io::Array<T>& array) const {
    return io::ref<Rank>(array);
  }

  template <int Rank, class T>
  ArrayRef<T, Rank> out(io::Array<T>& array) const {
    return io::ref<Rank>(array);
  }
};

}  // namespace dptab::cli
