#include "core/buffer.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <vector>

#include "support/errors.hpp"

namespace dptab::test {
namespace {

using HostBuffer = detail::Buffer<char, Kokkos::DefaultHostExecutionSpace>;

TEST(HostBuffer, refuses_what_linux_would_grant_but_does_not_have) {
  const Index nearly_all = (sysconf(_SC_PHYS_PAGES) - 16) * sysconf(_SC_PAGESIZE);
  HostBuffer buffer("test");
  DPTAB_EXPECT_ERROR(buffer.reserve(nearly_all), "GB are free");
  EXPECT_EQ(buffer.bytes(), 0U);
  EXPECT_NE(buffer.reserve(100), nullptr);
}

TEST(HostBuffer, a_large_one_counts_as_taken_before_it_is_used) {
  constexpr Index bytes = 1 << 26;
  const Index page = sysconf(_SC_PAGESIZE);
  HostBuffer buffer("test");
  char* data = buffer.reserve(bytes);
  char* first_page = data - reinterpret_cast<std::uintptr_t>(data) % page;
  std::vector<unsigned char> resident(bytes / page);
  ASSERT_EQ(mincore(first_page, bytes, resident.data()), 0);
  EXPECT_EQ(std::count(resident.begin(), resident.end(), 0), 0);
}

TEST(Device, a_failed_wait_is_a_device_error) {
  struct Broken {
    void fence() const { throw std::runtime_error("uncorrectable ECC error"); }
  };
  EXPECT_THROW(detail::wait_for(Broken()), DeviceError);
  DPTAB_EXPECT_ERROR(detail::wait_for(Broken()), "uncorrectable ECC error");
}

}  // namespace
}  // namespace dptab::test
