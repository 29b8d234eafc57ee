#pragma once

#include <algorithm>
#include <cmath>
#include <dptab/core/array_ref.hpp>
#include <dptab/core/error.hpp>
#include <dptab/core/narrow_float.hpp>
#include <dptab/reference/blocks.hpp>
#include <random>

namespace dptab::benchmark {

using reference::Values;

template <class T>
inline constexpr reference::Format format_of =
    std::is_same_v<T, double>     ? reference::Format::f64
    : std::is_same_v<T, BFloat16> ? reference::Format::bf16
                                  : reference::Format::f32;

/// Uniform in [-1, 1], and exact in T.
template <class T>
Values random_values(Index count, unsigned seed) {
  std::mt19937 engine(seed);
  Values values(count);
  for (double& value : values) value = reference::round_to(format_of<T>, engine() * 0x1p-31 - 1);
  return values;
}

/// A large array that repeats a short one, so that the serial reference can check it.
template <class T, class Space>
class PeriodicArray {
  using Memory = typename Space::memory_space;
  template <class Where>
  using Bytes = Kokkos::View<char*, Where, Kokkos::MemoryUnmanaged>;

 public:
  /// Without a `period`, all bits are ones.
  explicit PeriodicArray(Index size, const Values& period = {})
      : storage_(Kokkos::view_alloc(Kokkos::WithoutInitializing, std::string("benchmark")),
                 size * sizeof(T)),
        size_(size) {
    std::vector<T> stored;
    for (const double value : period) {
      if constexpr (std::is_arithmetic_v<T>) {
        stored.push_back(static_cast<T>(value));
      } else {
        stored.push_back(narrow<T>(static_cast<float>(value)));
      }
    }
    period.empty() ? poison() : repeat(stored.data(), stored.size() * sizeof(T));
  }

  T* data() const { return reinterpret_cast<T*>(storage_.data()); }
  ArrayRef<T, 1, Memory> vector() const { return {data(), {size_}}; }
  ArrayRef<T, 2, Memory> rows(Index width) const { return {data(), {size_ / width, width}}; }

  Values read(Index begin, Index count) const {
    std::vector<T> stored(count);
    Kokkos::deep_copy(
        Bytes<Kokkos::HostSpace>(reinterpret_cast<char*>(stored.data()), count * sizeof(T)),
        Bytes<Memory>(storage_.data() + begin * sizeof(T), count * sizeof(T)));
    Values values;
    for (const T value : stored) {
      if constexpr (std::is_arithmetic_v<T>) {
        values.push_back(static_cast<double>(value));
      } else {
        values.push_back(widen(value));
      }
    }
    return values;
  }

  /// Throws unless the values from `begin` on are within `tolerance` of the largest expected one.
  void expect_at(const std::string& name, Index begin, const Values& expected,
                 double tolerance) const {
    const Values got = read(begin, std::min<Index>(expected.size(), size_ - begin));
    double largest = 0;
    for (const double value : expected) largest = std::max(largest, std::abs(value));
    for (std::size_t i = 0; i < got.size(); ++i) {
      if (std::abs(got[i] - expected[i]) <= tolerance * largest) continue;
      detail::fail(name.c_str(), "value ", begin + i, " is ", got[i], ", not ", expected[i]);
    }
  }

  /// Checks the first, the middle and the last period, then spoils the array for the next launch.
  void expect(const std::string& name, const Values& period, double tolerance) const {
    const auto length = static_cast<Index>(period.size());
    for (const Index near : {Index{0}, size_ / 2, size_ - 1}) {
      expect_at(name, near / length * length, period, tolerance);
    }
    poison();
  }

  void poison() const { repeat(std::string(4096, '\xff').data(), 4096); }

 private:
  void repeat(const void* period, std::size_t bytes) const {
    char* all = storage_.data();
    std::size_t done = std::min(bytes, storage_.size());
    Kokkos::deep_copy(
        Bytes<Memory>(all, done),
        Bytes<Kokkos::HostSpace>(static_cast<char*>(const_cast<void*>(period)), done));
    while (done < storage_.size()) {
      const std::size_t more = std::min(done, storage_.size() - done);
      Kokkos::deep_copy(Bytes<Memory>(all + done, more), Bytes<Memory>(all, more));
      done += more;
    }
  }

  Kokkos::View<char*, Memory> storage_;
  Index size_;
};

}  // namespace dptab::benchmark
