#include "checker/observer.hpp"

namespace dptab::checker::detail {
namespace {

/// Never destroyed, so that it can be read while the program exits.
std::vector<const Kernel*>& registry() {
  static auto* const kernels = new std::vector<const Kernel*>;
  return *kernels;
}

}  // namespace

const Kernel* enrol(const Kernel& kernel) noexcept {
  registry().push_back(&kernel);
  return &kernel;
}

const std::vector<const Kernel*>& enrolled_kernels() { return registry(); }

}  // namespace dptab::checker::detail
