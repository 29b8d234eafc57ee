#pragma once

// The water model and one molecule, for the tests of the C API.

#include <dptab/c_api/dptab.h>
#include <gtest/gtest.h>

#include <array>
#include <memory>
#include <string>
#include <vector>

inline constexpr const char* model_path = DPTAB_DATA_DIR "/water_small.dp";

// Constructed before Kokkos starts, and so closed after it has ended, as a host's global would be.
inline std::unique_ptr<dptab_model, void (*)(dptab_model*)> shared_model(nullptr, dptab_close);

inline dptab_model* water() {
  dptab_model* opened = nullptr;
  if (!shared_model && dptab_open(model_path, DPTAB_DOUBLE, 0, nullptr, &opened) == DPTAB_OK) {
    shared_model.reset(opened);
  }
  return shared_model.get();
}

inline testing::AssertionResult says(int code, int expected, const std::string& text) {
  const std::string message = dptab_message();
  if (code == expected && message.find(text) != std::string::npos) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "code " << code << ": " << message;
}

struct Frame {
  std::vector<int32_t> types{0, 1, 1};
  std::vector<double> positions{0, 0, 0, 0.96, 0, 0.1, -0.24, 0.93, 0};
  double energy = 7;
  std::vector<double> forces = std::vector<double>(27);
  std::array<double, 9> virial{};

  dptab_inputs inputs() const { return {positions.data(), nullptr, nullptr}; }
  dptab_outputs outputs() { return {&energy, forces.data(), virial.data(), nullptr, nullptr}; }

  int evaluate(const double* cell = nullptr, const int* periodic = nullptr) {
    const dptab_inputs in = inputs();
    const dptab_outputs out = outputs();
    const auto atoms = static_cast<int64_t>(types.size());
    return dptab_evaluate(water(), atoms, types.data(), cell, periodic, &in, &out);
  }
};
