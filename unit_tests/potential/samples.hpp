#pragma once

// Seeded random models and systems.

#include <dptab/io/frames.hpp>
#include <dptab/potential/model.hpp>
#include <functional>
#include <map>

namespace dptab::test {

struct Recipe {
  potential::DescriptorKind kind = potential::DescriptorKind::se_e2_a;
  std::vector<int> sel{14, 16};  ///< its length is the number of types
  double rcut = 4;
  double rcut_smth = 0.5;
  std::vector<int> embedding{4, 8};
  int axis = 3;
  bool type_one_side = true;
  bool strip = false;  ///< the mode of type vectors; se_atten_v2 has it anyway
  std::vector<int> fitting{10, 10};
  potential::Activation embedding_activation = potential::Activation::tanh;
  potential::Activation fitting_activation = potential::Activation::tanh;
  int fparams = 0;
  int aparams = 0;
};

/// The default recipe after `change`.
Recipe with(const std::function<void(Recipe&)>& change);

/// Each kind of descriptor, and each shape of network that takes a path of its own.
const std::map<std::string, Recipe>& recipes();

potential::Model random_model(const Recipe& recipe = {});

/// `atoms` of two types, at least 0.9 Å apart, in a skewed periodic cell with 14 Å^3 for each.
io::Frame random_frame(int atoms, unsigned seed = 1);

/// A random frame with the parameters that `model` takes.
io::Frame frame_for(const potential::Model& model, int atoms);

io::Frame open_frame(std::vector<std::int32_t> types, std::vector<double> positions);

}  // namespace dptab::test
