#include "checker/fiber.hpp"

#include <boost/context/protected_fixedsize_stack.hpp>
#include <memory>
#include <utility>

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

}  // namespace dptab::checker::detail
