#pragma once

#include <gmock/gmock.h>

#include <dptab/core/error.hpp>
#include <functional>
#include <string>

namespace dptab::test {

/// The message of the `Error` that `body` throws.
inline std::string error_of(const std::function<void()>& body) {
  try {
    body();
  } catch (const Error& error) {
    return error.what();
  }
  return "nothing was thrown";
}

}  // namespace dptab::test

#define DPTAB_EXPECT_ERROR(expression, text) \
  EXPECT_THAT(::dptab::test::error_of([&] { expression; }), ::testing::HasSubstr(text))
