#pragma once

// A Deep Potential model as plain data; `io::read_model` fills it from a .dp file. Arrays are
// row-major, lengths are in Å and energies in eV.

#include <array>
#include <optional>
#include <string>
#include <vector>

namespace dptab::potential {

/// `validate` refuses a model beyond these.
inline constexpr int max_types = 256;
inline constexpr int max_slots = 2048;  ///< the sum of `sel`
inline constexpr int max_layers = 64;
inline constexpr int max_embedding_width = 4096;
inline constexpr int max_fitting_width = 1 << 20;  ///< of any layer's input or output
inline constexpr int max_descriptors = 16;

enum class Activation { none, tanh, gelu, softplus, relu, relu6, sigmoid, silu };

/// y = activation(x · weights + bias) * timestep, plus x or (x, x) if `resnet` and the widths fit.
struct Layer {
  int inputs = 0;
  int outputs = 0;
  Activation activation = Activation::none;
  bool resnet = false;
  std::vector<double> weights;   ///< (inputs, outputs)
  std::vector<double> bias;      ///< (outputs), or empty
  std::vector<double> timestep;  ///< (outputs), or empty
};

/// An embedding network without layers gives zeros; it is allowed for excluded pairs of types, and
/// for the half of se_e3's networks that is never used.
struct Network {
  std::vector<Layer> layers;
};

/// Applies in either order.
using TypePair = std::array<int, 2>;

enum class DescriptorKind { se_e2_a, se_r, se_e3, se_atten_v2 };

/// As a .dp file spells it.
const char* name_of(DescriptorKind kind);
const char* name_of(Activation activation);

struct Descriptor {
  DescriptorKind kind = DescriptorKind::se_e2_a;
  double rcut = 0;
  double rcut_smth = 0;
  double env_protection = 0;
  std::vector<int> sel;  ///< slots for each type; se_atten_v2 has one block for all types
  std::vector<TypePair> exclude_types;
  std::vector<double> davg;  ///< (types, slots, 4); se_r: (types, slots, 1)
  std::vector<double> dstd;
  /// se_e2_a and se_r: with `type_one_side` one for each neighbour type, and without it at
  /// centre + types * neighbour. se_e3: at u + types * v for blocks u <= v. se_atten_v2: one.
  std::vector<Network> embeddings;
  int axis_neuron = 0;        ///< se_e2_a and se_atten_v2
  bool type_one_side = true;  ///< all but se_e3

  // se_atten_v2 only.
  Network type_embedding;
  Network strip;
  bool concat_output_tebd = false;
};

struct Fitting {
  std::vector<Network> nets;  ///< one for each type, or one for all
  std::vector<int> exclude_types;
  std::vector<double> bias_atom_e;  ///< (types)
  std::vector<double> fparam_avg;   ///< its length is the number of frame parameters
  std::vector<double> fparam_inv_std;
  std::vector<double> default_fparam;  ///< or empty
  std::vector<double> aparam_avg;      ///< its length is the number of atom parameters
  std::vector<double> aparam_inv_std;
};

struct Model {
  std::vector<std::string> type_map;
  std::vector<int> atom_exclude_types;
  std::vector<TypePair> pair_exclude_types;
  std::vector<double> out_bias;         ///< (types)
  std::optional<double> min_nbor_dist;  ///< the closest pair of the training data
  std::vector<Descriptor> descriptors;  ///< several for a hybrid
  Fitting fitting;

  int types() const { return static_cast<int>(type_map.size()); }
  int fparams() const { return static_cast<int>(fitting.fparam_avg.size()); }
  int aparams() const { return static_cast<int>(fitting.aparam_avg.size()); }
  /// The largest `rcut`.
  double cutoff() const;
  /// The largest `sel` of each block.
  std::vector<int> sel() const;
};

/// Throws `Error` naming the first size that does not fit, value that is not finite, or limit that
/// is exceeded.
void validate(const Model& model);

}  // namespace dptab::potential
