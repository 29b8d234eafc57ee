#pragma once

#include <boost/context/fiber.hpp>
#include <cstddef>

namespace dptab::checker::detail {

/// A stack that control can leave and come back to. AddressSanitizer is told of every switch.
class Fiber {
 public:
  /// Stands for the stack of the caller.
  Fiber() = default;
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;
  ~Fiber() = default;

  /// Gives the fiber a stack of its own, on which it calls `job(argument)` over and over once it
  /// is switched to. It must then live as long as the program.
  void start(void (*job)(void*), void* argument);

  /// Suspends this fiber, which must be the one running, and resumes `next`.
  void switch_to(Fiber& next);

 private:
  void arrive(boost::context::fiber&& suspended, void* fake_stack);

  boost::context::fiber context_;
  Fiber* resumed_by_ = nullptr;
  const void* stack_bottom_ = nullptr;
  std::size_t stack_bytes_ = 0;
};

}  // namespace dptab::checker::detail
