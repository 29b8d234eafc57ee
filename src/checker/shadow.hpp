#pragma once

// What the checker remembers of each memory location.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <dptab/checker/engine.hpp>
#include <unordered_map>
#include <vector>

namespace dptab::checker::detail {

/// A launch's clock, which advances at each synchronisation. 0 is before the launch.
using Time = std::uint64_t;

struct Visit {
  Time time = 0;
  const char* file = nullptr;
  int line = 0;
  int team = 0;
  std::int16_t rank = 0;
  std::int16_t wave = 0;
  Touch touch = Touch::read;

  bool happened() const { return time != 0; }
};

/// The last write, and two of the reads since then, chosen so that a write that races with any of
/// its team's reads races with one of the two.
struct Cell {
  Visit write;
  Visit read;
  Visit other_read;
};

/// The cells of a stretch of memory. A cell covers 16 bytes until a narrower access splits them
/// all, so wide accesses are cheap and neighbouring bytes are never confused.
class Shadow {
 public:
  void reset(int bytes) {
    shift_ = 4;
    cells_.assign((bytes + 15) / 16, Cell{});
  }

  template <class Action>
  void for_each_cell(int offset, int bytes, const Action& action) {
    const int widest = __builtin_ctz(offset | bytes);
    if (widest < shift_) split(widest);
    const int end = (offset + bytes) >> shift_;
    for (int cell = offset >> shift_; cell < end; ++cell) action(cells_[cell]);
  }

 private:
  void split(int shift) {
    const int finer = shift_ - shift;
    cells_.resize(cells_.size() << finer);
    for (std::size_t cell = cells_.size(); cell-- > 1;) cells_[cell] = cells_[cell >> finer];
    shift_ = shift;
  }

  std::vector<Cell> cells_;
  int shift_ = 4;
};

/// Shadows for the pages of global memory that a launch touches.
class GlobalShadow {
 public:
  /// The access is aligned to its size, so it lies within one page.
  template <class Action>
  void for_each_cell(std::uintptr_t address, int bytes, const Action& action) {
    page(address / page_bytes).for_each_cell(static_cast<int>(address % page_bytes), bytes, action);
  }

  void clear() {
    pages_ = {};
    recent_ = {};
  }

 private:
  static constexpr int page_bytes = 256;

  struct Recent {
    std::uintptr_t number = 0;
    Shadow* shadow = nullptr;
  };

  Shadow& page(std::uintptr_t number) {
    Recent& recent = recent_[number % recent_.size()];
    if (recent.shadow == nullptr || recent.number != number) {
      const auto [entry, is_new] = pages_.try_emplace(number);
      if (is_new) entry->second.reset(page_bytes);
      recent = {number, &entry->second};
    }
    return *recent.shadow;
  }

  std::unordered_map<std::uintptr_t, Shadow> pages_;
  std::array<Recent, 1024> recent_{};
};

}  // namespace dptab::checker::detail
