#pragma once

#include <dptab/checker/engine.hpp>
#include <string>

namespace dptab::checker::detail {

/// The functor's type as records spell it, the same in every program of a build.
std::string kernel_name(const Kernel& kernel);

}  // namespace dptab::checker::detail
