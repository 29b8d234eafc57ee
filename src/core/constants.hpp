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
  const void* put_bytes(const char* label, const void* bytes, std::size_t count) override {
    const char* copy = buffers_.emplace_back(label).upload(space_, static_cast<const char*>(bytes),
                                                           static_cast<Index>(count));
    wait_for(space_);
    return copy;
  }

  Space space_;
  std::vector<Buffer<char, Space>> buffers_;
};

}  // namespace dptab::detail
