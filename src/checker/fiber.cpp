#include "checker/fiber.hpp"

#include <boost/context/protected_fixedsize_stack.hpp>
#include <memory>
#include <utility>

// Weak, so that a checker built without AddressSanitizer serves programs built with it.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {
__attribute__((weak)) void __sanitizer_start_switch_fiber(void**, const void*, std::size_t);
__attribute__((weak)) void __sanitizer_finish_switch_fiber(void*, const void**, std::size_t*);
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace dptab::checker::detail {
namespace {

namespace context = boost::context;

/// Address space only: a page costs memory once it is touched.
constexpr std::size_t stack_bytes = std::size_t{512} * 1024;

/// Stacks that all began on a page boundary would compete for the same few cache sets.
std::size_t next_stagger() {
  static std::size_t stacks = 0;
  return stacks++ % 16 * 256;
}

}  // namespace

void Fiber::start(void (*job)(void*), void* argument) {
  context::protected_fixedsize_stack allocator(stack_bytes);
  const context::stack_context stack = allocator.allocate();
  char* const top = static_cast<char*>(stack.sp);
  stack_bottom_ = top - stack.size;
  stack_bytes_ = stack.size;

  const std::size_t stagger = next_stagger();
  context_ = context::fiber(std::allocator_arg,
                            context::preallocated(top - stagger, stack.size - stagger, stack),
                            allocator, [this, job, argument](context::fiber&& creator) {
                              arrive(std::move(creator), nullptr);
                              switch_to(*resumed_by_);
                              for (;;) job(argument);
                              return context::fiber();
                            });
  // Boost enters the new stack unannounced. Running past its entry code now leaves nothing there
  // that AddressSanitizer could later take for a dead frame.
  Fiber creator;
  creator.switch_to(*this);
}

void Fiber::switch_to(Fiber& next) {
  void* fake_stack = nullptr;
  if (__sanitizer_start_switch_fiber != nullptr) {
    __sanitizer_start_switch_fiber(&fake_stack, next.stack_bottom_, next.stack_bytes_);
  }
  next.resumed_by_ = this;
  arrive(std::move(next.context_).resume(), fake_stack);
}

void Fiber::arrive(context::fiber&& suspended, void* fake_stack) {
  if (__sanitizer_finish_switch_fiber != nullptr) {
    __sanitizer_finish_switch_fiber(fake_stack, &resumed_by_->stack_bottom_,
                                    &resumed_by_->stack_bytes_);
  }
  resumed_by_->context_ = std::move(suspended);
}

}  // namespace dptab::checker::detail
