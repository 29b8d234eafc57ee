#pragma once

// DeePMD-kit's own routines, looked up in its shared library, so that building needs none of it.

#include <dlfcn.h>

#include <dptab/core/error.hpp>
#include <filesystem>
#include <string>
#include <type_traits>

namespace dptab::benchmark {

template <class Real>
class DeepmdPeer {
  using In = const Real*;
  using Out = Real*;

 public:
  /// `library` is libdeepmd.so; the GPU routines are in a library next to it.
  DeepmdPeer(const std::string& library, bool on_gpu) : suffix_(on_gpu ? "_gpu" : "_cpu") {
    handle_ = open(library);
    if (void* set_threads = dlsym(handle_, "omp_set_num_threads")) {
      reinterpret_cast<void (*)(int)>(set_threads)(1);
    }
    if (on_gpu) {
      const auto folder = std::filesystem::absolute(library).parent_path();
      const auto rocm = folder / "libdeepmd_op_rocm.so";
      handle_ = open(std::filesystem::exists(rocm) ? rocm : folder / "libdeepmd_op_cuda.so");
    }
    bind(se_a_forward, "se_a", "PKS1_S4_S4_S4_S4_iiibi");
    bind(se_a_grad, "se_a_grad", "S2_S2_PKS1_S4_S4_S4_S4_S4_iiibi");
    bind(se_r_forward, "se_r", "PKS1_S4_S4_iii");
    bind(se_r_grad, "se_r_grad", "PKS1_S4_S4_S4_iii");
    bind(se_t_forward, "se_t", "PKS1_S4_S4_S4_iiii");
    bind(se_t_grad, "se_t_grad", "S2_PKS1_S4_S4_S4_S4_iiii");
  }

  // Results, then table, table_info (on the host), inputs, dy and extents.
  void (*se_a_forward)(Out, In, In, In, In, In, int, int, int, bool, int) = nullptr;
  void (*se_a_grad)(Out, Out, Out, In, In, In, In, In, In, int, int, int, bool, int) = nullptr;
  void (*se_r_forward)(Out, In, In, In, int, int, int) = nullptr;
  void (*se_r_grad)(Out, In, In, In, In, int, int, int) = nullptr;
  void (*se_t_forward)(Out, In, In, In, In, int, int, int, int) = nullptr;
  void (*se_t_grad)(Out, Out, In, In, In, In, In, int, int, int, int) = nullptr;

 private:
  /// Never closed: the library's threads and device code outlive this object.
  static void* open(const std::string& path) {
    void* handle = dlopen(std::filesystem::absolute(path).c_str(), RTLD_LAZY | RTLD_LOCAL);
    if (handle == nullptr) detail::fail("--peer", dlerror());  // NOLINT(concurrency-mt-unsafe)
    return handle;
  }

  /// `parameters` is the mangled list after the first pointer, so another signature is not found.
  template <class Function>
  void bind(Function*& function, const std::string& pass, const std::string& parameters) const {
    const std::string name = "tabulate_fusion_" + pass + suffix_;
    const std::string symbol =
        detail::concat("_ZN6deepmd", name.size(), name, std::is_same_v<Real, float> ? "If" : "Id",
                       "EEvPT_", parameters);
    function = reinterpret_cast<Function*>(dlsym(handle_, symbol.c_str()));
    if (function == nullptr) {
      detail::fail("--peer", "the library has no deepmd::", name, " with the signature of 3.2.0");
    }
  }

  std::string suffix_;
  void* handle_ = nullptr;
};

}  // namespace dptab::benchmark
