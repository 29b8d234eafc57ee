#pragma once

// What every call from a host program goes through: it waits for its turn, and no exception leaves.

#include <dptab/c_api/dptab.h>

#include <cstdint>
#include <dptab/core/error.hpp>
#include <functional>
#include <string>

namespace dptab::c_api {

/// Thrown by `work` once all the good frames of a batch have their results.
class BadFrames : public Error {
 public:
  using Error::Error;
};

/// Runs `work` while no other thread is in a call, and returns a code of dptab.h. The warning that
/// `work` returns, or the error that it throws, becomes this thread's `last_message`.
int guarded(const std::function<std::string()>& work) noexcept;
const char* last_message() noexcept;

// These three are for `work`.

bool kokkos_runs();
/// Starts Kokkos unless it runs; the arguments are those of `dptab_start`.
void start_kokkos(const char* call, int node_rank = -1, int threads = 0);
/// Throws `Error` if Kokkos has ended, or cannot serve this thread or process.
void require_kokkos(const char* call);

/// Calls `destroy(object)` in its turn. Where Kokkos could not free memory, it keeps the object.
void release(void* object, void (*destroy)(void*)) noexcept;

template <class T>
void release(T* object) noexcept {
  release(object, [](void* same) { delete static_cast<T*>(same); });
}

template <class T>
T& required(const char* call, const char* name, T* pointer) {
  if (pointer == nullptr) detail::fail(call, name, " is NULL");
  return *pointer;
}

inline std::size_t count(const char* call, const char* name, std::int64_t value,
                         std::int64_t most = INT32_MAX) {
  if (value < 0 || value > most) {
    detail::fail(call, name, " must be from 0 to ", most, ", got ", value);
  }
  return static_cast<std::size_t>(value);
}

}  // namespace dptab::c_api
