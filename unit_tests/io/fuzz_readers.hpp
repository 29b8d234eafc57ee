#pragma once

#include <string>

namespace dptab::test {

/// Returns the readers' message, or nothing if they accept `input`; fuzz_readers.cpp has its form.
/// Throws if they misbehave.
std::string feed_readers(const std::string& input);

}  // namespace dptab::test
