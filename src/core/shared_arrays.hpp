#pragma once

#include <algorithm>
#include <deque>
#include <dptab/core/kokkos_compat.hpp>
#include <string_view>
#include <vector>

namespace dptab::detail {

/// Memory for the `Buffer`s of several owners that never work at the same time. Buffers with the
/// same label get the same array, unless they have the same owner.
template <class Memory>
class SharedArrays {
 public:
  using Bytes = Kokkos::View<char*, Memory>;

  /// While it exists, a buffer that this thread reserves for the first time belongs to `owner` and
  /// takes its array from `arrays` for good. What it holds lasts until another owner works, and
  /// where it is until another owner reserves.
  class Loan {
   public:
    Loan(SharedArrays& arrays, const void* owner)
        : arrays_(arrays), owner_(owner), before_(current()) {
      current() = this;
    }
    ~Loan() { current() = before_; }
    Loan(const Loan&) = delete;
    Loan& operator=(const Loan&) = delete;

    /// The array for a buffer, or null outside a loan.
    static Bytes* array_for(std::string_view label) {
      return current() != nullptr ? current()->arrays_.assign(label, current()->owner_) : nullptr;
    }

   private:
    static Loan*& current() {
      thread_local Loan* loan = nullptr;
      return loan;
    }

    SharedArrays& arrays_;
    const void* owner_;
    Loan* before_;
  };

  /// Frees the arrays of an owner that is about to go, for the next one at its address.
  void forget(const void* owner) {
    for (Array& array : arrays_)
      array.owners.erase(std::remove(array.owners.begin(), array.owners.end(), owner),
                         array.owners.end());
  }

  std::size_t bytes() const {
    std::size_t sum = 0;
    for (const Array& array : arrays_) sum += array.bytes.size();
    return sum;
  }

 private:
  struct Array {
    std::string_view label;
    std::vector<const void*> owners;
    Bytes bytes;
  };

  Bytes* assign(std::string_view label, const void* owner) {
    const auto free = std::find_if(arrays_.begin(), arrays_.end(), [&](const Array& array) {
      return array.label == label &&
             std::count(array.owners.begin(), array.owners.end(), owner) == 0;
    });
    Array& array = free != arrays_.end() ? *free : arrays_.emplace_back(Array{label, {}, {}});
    array.owners.push_back(owner);
    return &array.bytes;
  }

  std::deque<Array> arrays_;
};

}  // namespace dptab::detail
