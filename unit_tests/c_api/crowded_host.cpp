// A host that has its own BLAS, HDF5, Kokkos and allocator, and copies of std::cerr and environ.
// It succeeds if dptab computes without calling the first three or going round the allocator.

#include <dlfcn.h>
#include <dptab/c_api/dptab.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <iostream>

// nvcc would compile malloc and free for the device too, since it has its own there.
#ifndef __CUDA_ARCH__

namespace {

[[noreturn]] void fail(const char* cause) {
  std::fprintf(stderr, "%s\n", cause);
  _exit(1);
}

// Nothing is reused, and only the pages that are touched cost memory.
alignas(4096) char arena[std::size_t{1} << 30];
std::atomic<std::size_t> used{0};

std::size_t& size_of(void* memory) { return static_cast<std::size_t*>(memory)[-1]; }

}  // namespace

#define MUST_NOT_BE_CALLED(name) \
  void name() { fail("dptab called the host's " #name); }

namespace Kokkos {
MUST_NOT_BE_CALLED(finalize)
MUST_NOT_BE_CALLED(is_initialized)
}  // namespace Kokkos

extern "C" {
MUST_NOT_BE_CALLED(dgemm_)
MUST_NOT_BE_CALLED(cblas_dgemm)
MUST_NOT_BE_CALLED(H5open)
MUST_NOT_BE_CALLED(H5Fopen)
MUST_NOT_BE_CALLED(H5Dread)

void* memalign(std::size_t alignment, std::size_t size) noexcept {
  const std::size_t start = used.fetch_add(size + alignment + 16) + 16;
  if (start + size + alignment > sizeof arena) fail("the host's arena is full");
  char* memory = arena + (start + alignment - 1) / alignment * alignment;
  size_of(memory) = size;
  return memory;
}
void* malloc(std::size_t size) noexcept { return memalign(16, size); }
void* calloc(std::size_t count, std::size_t size) noexcept { return memalign(16, count * size); }
void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept {
  return memalign(alignment, size);
}
int posix_memalign(void** memory, std::size_t alignment, std::size_t size) noexcept {
  *memory = memalign(alignment, size);
  return 0;
}
void free(void* memory) noexcept {
  const char* address = static_cast<char*>(memory);
  if (address != nullptr && (address < arena || address > arena + sizeof arena)) {
    fail("the host was given memory of another allocator");
  }
}
void* realloc(void* old, std::size_t size) noexcept {
  void* memory = malloc(size);
  free(old);
  if (old != nullptr) std::memcpy(memory, old, std::min(size, size_of(old)));
  return memory;
}
}

int main() {
  dptab_model* model = nullptr;
  if (dptab_open(DPTAB_DATA_DIR "/water_small.dp", DPTAB_DOUBLE, 0, nullptr, &model) != DPTAB_OK) {
    fail(dptab_message());
  }
  const std::array<int32_t, 3> types{0, 1, 1};
  const std::array<double, 9> positions{0, 0, 0, 0.96, 0, 0.1, -0.24, 0.93, 0};
  double energy = NAN;
  const dptab_inputs inputs{positions.data(), nullptr, nullptr};
  const dptab_outputs outputs{&energy, nullptr, nullptr, nullptr, nullptr};
  if (dptab_evaluate(model, 3, types.data(), nullptr, nullptr, &inputs, &outputs) != DPTAB_OK) {
    fail(dptab_message());
  }
  dptab_close(model);
  if (!std::isfinite(energy)) fail("there is no energy");
  if (dlsym(RTLD_DEFAULT, "H5Gclose") != nullptr) fail("the host sees dptab's HDF5");

  // These are the variables that a deeply bound library finds.
  void* runtime = dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_NOLOAD);
  if (static_cast<std::ostream*>(dlsym(runtime, "_ZSt4cerr"))->rdbuf() != std::cerr.rdbuf()) {
    fail("std::cerr is not set up");
  }
  char** variables = *static_cast<char***>(dlsym(runtime, "environ"));
  if (variables == nullptr || std::strcmp(variables[0], environ[0]) != 0) fail("environ is empty");
  return 0;
}

#endif
