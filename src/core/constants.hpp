#pragma once

#include "core/buffer.hpp"
#include "core/uploader.hpp"

namespace dptab::detail {

/// The owner of what was uploaded to the memory of `Space`.
template <class Space>
class Constants final : public Uploader {
 public:
  explicit Constants(const Space& space) : space_(space) {}

  std::size_t bytes() const {
    std::size_t sum = 0;
    for (const auto& buffer : buffers_) sum += buffer.bytes();
    return sum;
  }

 private:
  void* allocate_bytes(const char* label, std::size_t count) override {
    return buffers_.emplace_back(label).reserve(static_cast<Index>(count));
  }

  void copy_bytes(void* to, const void* from, std::size_t count) override {
    const auto size = static_cast<Index>(count);
    copy_on(space_, as_bytes<typename Space::memory_space>(static_cast<char*>(to), size),
            as_bytes<Kokkos::HostSpace>(static_cast<const char*>(from), size));
    wait_for(space_);
  }

  Space space_;
  std::vector<Buffer<char, Space>> buffers_;
};

}  // namespace dptab::detail
