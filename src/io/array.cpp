#include <unistd.h>

#include <algorithm>
#include <array>
#include <dptab/core/error.hpp>
#include <dptab/io/array.hpp>
#include <fstream>
#include <iomanip>
#include <limits>
#include <optional>

#include "core/joined.hpp"

namespace dptab::io {
namespace {

struct TypeFacts {
  const char* name;
  std::size_t bytes;
};

// In the order of `Type`.
constexpr std::array<TypeFacts, 13> type_facts{{{"float64", 8},
                                                {"float32", 4},
                                                {"float16", 2},
                                                {"bfloat16", 2},
                                                {"int64", 8},
                                                {"int32", 4},
                                                {"int16", 2},
                                                {"int8", 1},
                                                {"uint64", 8},
                                                {"uint32", 4},
                                                {"uint16", 2},
                                                {"uint8", 1},
                                                {"other", 0}}};

/// The number after `key` in a file of the kernel's, or its first number if there is no key.
std::optional<double> system_figure(const char* path, const std::string& key = "") {
  std::ifstream file(path);
  for (std::string word; word != key && file >> word;) {
  }
  double figure = 0;
  return file >> figure ? std::optional(figure) : std::nullopt;
}

// Linux grants more than it has and then kills the process, so allocation alone proves nothing.
double free_bytes() {
  double bytes =
      static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  if (const auto kib = system_figure("/proc/meminfo", "MemAvailable:")) bytes = *kib * 1024;
  const double in_use = system_figure("/proc/self/status", "VmRSS:").value_or(0) * 1024;
  for (const char* container_limit :
       {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    if (const auto limit = system_figure(container_limit)) bytes = std::min(bytes, *limit - in_use);
  }
  return bytes;
}

double bytes_of(const Extents& shape, std::size_t element_bytes) {
  auto bytes = static_cast<double>(element_bytes);
  for (const std::int64_t extent : shape) bytes *= static_cast<double>(extent);
  return bytes;
}

std::string does_not_fit(const std::string& what, const Extents& shape, std::size_t element_bytes) {
  return dptab::detail::concat(what, ": shape ", to_text(shape), " needs ", std::setprecision(3),
                               bytes_of(shape, element_bytes) / 1e9,
                               " GB and does not fit in memory");
}

}  // namespace

const char* name_of(Type type) { return type_facts.at(static_cast<std::size_t>(type)).name; }
std::size_t size_of(Type type) { return type_facts.at(static_cast<std::size_t>(type)).bytes; }
bool is_floating(Type type) { return type <= Type::bf16; }

std::string to_text(const Extents& extents) { return "(" + dptab::detail::joined(extents) + ")"; }

Extents detail::squeezed(Extents shape) {
  shape.erase(std::remove(shape.begin(), shape.end(), 1), shape.end());
  return shape;
}

std::size_t detail::require_memory(const std::string& what, const Extents& shape,
                                   std::size_t element_bytes) {
  constexpr double not_worth_asking = 1 << 26;
  const double bytes = bytes_of(shape, element_bytes);
  if (bytes > not_worth_asking && bytes > free_bytes()) {
    throw Error(dptab::detail::concat(does_not_fit(what, shape, element_bytes), " (",
                                      std::setprecision(3), free_bytes() / 1e9, " GB are free)"));
  }
  // Even an empty array needs strides that fit in 64 bits.
  std::int64_t span = 1;
  for (const std::int64_t extent : shape) {
    if (extent < 0 || extent > std::numeric_limits<std::int64_t>::max() / span) {
      throw Error(what + ": shape " + to_text(shape) + " is out of range");
    }
    span *= std::max<std::int64_t>(extent, 1);
  }
  return bytes == 0 ? 0 : span;
}

void detail::fail_allocation(const std::string& what, const Extents& shape,
                             std::size_t element_bytes) {
  throw Error(does_not_fit(what, shape, element_bytes));
}

}  // namespace dptab::io
