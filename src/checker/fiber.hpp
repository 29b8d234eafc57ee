#pragma once

#include <boost/context/fiber.hpp>
#include <cstddef>
#include <utility>

// Weak, so that a checker built without AddressSanitizer serves programs built with it.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {
__attribute__((weak)) void __sanitizer_start_switch_fiber(void**, const void*, std::size_t);
__attribute__((weak)) void __sanitizer_finish_switch_fiber(void*, const void**, std::size_t*);
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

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

// Inline, because the processor mispredicts each return that follows a switch.
[[gnu::always_inline]] inline void Fiber::switch_to(Fiber& next) {
  void* fake_stack = nullptr;
  if (__sanitizer_start_switch_fiber != nullptr) {
    __sanitizer_start_switch_fiber(&fake_stack, next.stack_bottom_, next.stack_bytes_);
  }
  next.resumed_by_ = this;
  arrive(std::move(next.context_).resume(), fake_stack);
}

inline void Fiber::arrive(boost::context::fiber&& suspended, void* fake_stack) {
  if (__sanitizer_finish_switch_fiber != nullptr) {
    __sanitizer_finish_switch_fiber(fake_stack, &resumed_by_->stack_bottom_,
                                    &resumed_by_->stack_bytes_);
  }
  resumed_by_->context_ = std::move(suspended);
}

}  // namespace dptab::checker::detail
