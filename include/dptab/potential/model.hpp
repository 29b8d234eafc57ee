#pragma once

// A Deep Potential model as plain data; `io::read_model` fills it from a file. Arrays are
// row-major, lengths are in Å and energies in eV. Where DeePMD-kit's TensorFlow and PyTorch back
// ends compute different things, a field says which; its default is PyTorch's rule.

#include <array>
#include <optional>
#include <string>
#include <vector>

namespace dptab::potential {

/// `validate` refuses a model beyond these.
inline constexpr int max_types = 256;
inline constexpr int max_slots = 8192;  ///< the sum of `sel`
inline constexpr int max_layers = 64;
inline constexpr int max_embedding_width = 4096;
inline constexpr int max_fitting_width = 1 << 20;  ///< of any layer's input or output
inline constexpr int max_descriptors = 16;
inline constexpr int max_members = 16;  ///< of a linear model, counting those of its members

enum class Activation {
  none,
  tanh,
  gelu,
  softplus,
  relu,
  relu6,
  sigmoid,
  silu,
  gelu_tf,  ///< gelu with its constant 0.044715 rounded to float32, as TensorFlow spells it out
  silut,    ///< silu below the layer's `threshold`, and from there a tanh of equal value and slope
};

/// y = activation(x · weights + bias) * timestep, plus x or (x, x) if `resnet` and the widths fit.
struct Layer {
  int inputs = 0;
  int outputs = 0;
  Activation activation = Activation::none;
  bool resnet = false;
  std::vector<double> weights;   ///< (inputs, outputs)
  std::vector<double> bias;      ///< (outputs), or empty
  std::vector<double> timestep;  ///< (outputs), or empty
  double threshold = 3;          ///< of silut
};

/// An embedding network as DeePMD-kit's compression leaves it. The rows cover [lower, upper) in
/// fine steps and [upper, max) in coarse ones; those of se_e3 start with coarse steps over
/// [-max, lower). Beyond its ends the table continues as a straight line.
struct StoredTable {
  double lower = 0;
  double upper = 0;
  double max = 0;
  double fine_step = 0;
  double coarse_step = 0;
  int channels = 0;
  /// (rows, channels, 6): a0 to a5 of a quintic in the distance from the row's left end.
  std::vector<double> coefficients;
};

/// An embedding network with neither layers nor a table gives zeros; it is allowed for excluded
/// pairs of types, and for the half of se_e3's networks that is never used.
struct Network {
  std::vector<Layer> layers;
  std::optional<StoredTable> table{};  ///< in place of the layers of an embedding network
};

/// Applies in either order.
using TypePair = std::array<int, 2>;

enum class DescriptorKind {
  se_e2_a,
  se_r,
  se_e3,
  se_atten_v2,  ///< se_atten in smooth strip mode
  se_a_ebd,     ///< se_e2_a with type vectors, in concat mode or, as se_a_ebd_v2, in strip mode
  se_atten,
  se_e3_tebd,
};

/// Whose type vector an empty slot gets.
enum class PaddingType {
  none,        ///< a vector of zeros
  block,       ///< that of the slot's block
  first_atom,  ///< that of the frame's first atom: PyTorch
};

/// Updates the channels of an atom's slots from each other; docs/models.md has the formulas.
struct AttentionLayer {
  Layer query;  ///< the four layers are linear
  Layer key;
  Layer value;
  Layer output;
  std::vector<double> norm_scale;  ///< (channels)
  std::vector<double> norm_shift;
  double norm_epsilon = 1e-5;
  double scaling = 1;  ///< of the products of queries and keys
};

struct Attention {
  std::vector<AttentionLayer> layers;
  bool normalize = true;        ///< queries, keys and values get unit length
  double length_floor = 1e-12;  ///< the least that a vector is divided by for unit length
  bool dotr = true;             ///< weights are multiplied by the cosine between the two neighbours
  bool mask_diagonal = false;   ///< no neighbour attends to itself
};

/// As a .dp file spells it.
const char* name_of(DescriptorKind kind);
const char* name_of(Activation activation);

struct Descriptor {
  DescriptorKind kind = DescriptorKind::se_e2_a;
  double rcut = 0;
  double rcut_smth = 0;  ///< where the switch starts; at `rcut` or beyond, the cutoff is hard
  /// TensorFlow rounds the switch's start, its end and their difference to float32.
  bool float32_switch = false;
  double env_protection = 0;
  std::vector<int> sel;  ///< slots for each type; se_atten and se_e3_tebd have one block for all
  /// What the sum over slots is divided by, if not by their number: a model whose `sel` was changed
  /// after training keeps the old sum. Not for se_e3.
  std::optional<double> divisor;
  std::vector<TypePair> exclude_types;
  std::vector<double> davg;  ///< (types, slots, 4); se_r: (types, slots, 1)
  std::vector<double> dstd;
  /// se_e2_a and se_r: with `type_one_side` one for each neighbour type, and without it at
  /// centre + types * neighbour. se_e3: at u + types * v for blocks u <= v. With type vectors: one.
  std::vector<Network> embeddings;
  int axis_neuron = 0;        ///< all but se_r, se_e3 and se_e3_tebd
  bool type_one_side = true;  ///< all but se_e3

  // Only for the kinds with type vectors.
  Network type_embedding;
  /// Without it and `strip_values`, the type vectors are inputs of the embedding: concat mode.
  Network strip;
  /// (centres, neighbours, channels): the strip network's results, where compression has left only
  /// those. Otherwise empty.
  std::vector<double> strip_values;
  bool concat_output_tebd = false;
  /// TensorFlow scales the strip network by clamp(1 - (1 - gate_radius * sw / r)^3, 0, 1), and not
  /// by the switch sw.
  std::optional<double> gate_radius;
  /// (types), or empty for zeros: all four components of an excluded neighbour's row of the
  /// environment matrix, by the centre's type.
  std::vector<double> excluded_row;
  /// Whether the switch scales the strip network and the attention. se_atten_v2 needs it.
  bool smooth = true;
  PaddingType padding_type = PaddingType::none;
  Attention attention;  ///< se_atten and se_atten_v2
};

/// What a model predicts for each atom.
enum class Property { energy, dipole, polarizability };
const char* name_of(Property property);

/// How a dipole or a polarizability follows from a fitting net's outputs y, and from the three
/// directional rows Q of the descriptor's moments: Q y, or scale Q S Q^T + shift. Q has the
/// channels of all descriptors with an axis. Excluded types give zeros, and the energy's biases,
/// which must still be there, are not used.
struct TensorFitting {
  /// (types, outputs), or empty: added to y. S is diag(y) if y has an entry for each channel, and
  /// otherwise the mean of y, as a square matrix, and its transpose.
  std::vector<double> output_bias;
  std::vector<double> scale;  ///< (types), of a polarizability
  std::vector<double> shift;  ///< (types), of its diagonal
};

struct Fitting {
  Property property = Property::energy;
  TensorFitting tensor;       ///< unless the property is the energy
  std::vector<Network> nets;  ///< one for each type, or one for all
  std::vector<int> exclude_types;
  std::vector<double> bias_atom_e;  ///< (types)
  std::vector<double> fparam_avg;   ///< its length is the number of frame parameters
  std::vector<double> fparam_inv_std;
  std::vector<double> default_fparam;  ///< or empty
  std::vector<double> aparam_avg;      ///< its length is the number of atom parameters
  std::vector<double> aparam_inv_std;
  /// DeePMD-kit's `atom_ener`: these types' energies are less what their net gives for a descriptor
  /// of zeros, with the atom's parameters.
  std::vector<int> vacuum_types;
  bool vacuum_keeps_type_vector = false;  ///< in that input; TensorFlow does
  /// Whether the type vector counts as no part of the descriptor that users get: TensorFlow.
  bool owns_type_vector = false;
};

/// Which neighbours get a slot if there are too many.
enum class Truncation {
  nearest_overall,  ///< first the nearest of all types, up to the sum of `sel`; then as below
  nearest_by_type,  ///< each type's own nearest, and each member of a hybrid its own: TensorFlow
};

/// A pair energy in cubic rows of equal length, such as ZBL. It takes over from the networks
/// where the soft minimum of an atom's distances falls from `switch_end` to `switch_start`.
struct PairTable {
  double start = 0;  ///< the distance at which the first row begins
  double step = 0;
  std::vector<double> coefficients;  ///< (types, types, rows, 4), highest power first
  std::vector<double> bias;          ///< (types), added to an atom's pair energy
  double softmin_length = 0.1;
  /// The least that the soft minimum's sum of weights is taken to be; PyTorch has 1e-20.
  double softmin_floor = 0;
  double switch_start = 0;
  double switch_end = 0;
  /// TensorFlow takes a neighbour's type from its block, which with one block is always type 0.
  bool type_from_block = false;
  /// Only in a model without descriptors and fitting, whose energy is the table's plus its biases:
  /// its own list.
  double rcut = 0;
  int sel = 0;
};

struct Member;

struct Model {
  std::vector<std::string> type_map;
  /// False if the file names no elements. `type_map` then holds Type_0, Type_1 and so on.
  bool has_type_names = true;
  Truncation truncation = Truncation::nearest_overall;
  std::vector<int> atom_exclude_types;
  std::vector<TypePair> pair_exclude_types;
  std::vector<double> out_bias;         ///< (types)
  std::optional<double> min_nbor_dist;  ///< the closest pair of the training data
  std::vector<Descriptor> descriptors;  ///< several for a hybrid
  Fitting fitting;
  std::optional<PairTable> pair_table;
  /// (types), or empty: added to the energy after the pair table or the members are mixed in.
  std::vector<double> final_bias;
  /// A linear model is the weighted sum of these, and has no descriptors or fitting of its own. Its
  /// `out_bias` is added to the sum, and its exclusions hold in every member.
  std::vector<Member> members;
  std::string origin;  ///< what the reader found, such as "TensorFlow graph, compressed"
  /// What the reader had to mend or assume, a sentence each; front ends should print them once.
  std::vector<std::string> notes;

  int types() const { return static_cast<int>(type_map.size()); }
  /// Of a linear model, these are the largest of any member.
  int fparams() const;
  int aparams() const;
  double cutoff() const;
  /// The largest `sel` of each block; one block for all if any descriptor or member has only one.
  std::vector<int> sel() const;
  /// What stands in for a missing fparam, or empty. Members must agree on it.
  std::vector<double> default_fparam() const;

  Property property() const { return fitting.property; }
  /// The values of an atom's tensor: 3 for a dipole, 9 for a polarizability and 0 for an energy.
  int tensor_size() const;
  /// The types that are not excluded, in order: DeePMD-kit's `sel_type`.
  std::vector<int> selected_types() const;
};

struct Member {
  Model model;
  double weight = 1;
  std::vector<int> types;  ///< the member's type for each of the whole's, or empty if the same

  int type_for(int type) const { return types.empty() ? type : types[type]; }
};

/// Throws `Error` naming the first size that does not fit, value that is not finite, or limit that
/// is exceeded.
void validate(const Model& model);

/// For front ends that need forces: throws `Error`, starting with `name`, for a tensor model.
void require_energy(const std::string& name, const Model& model);

}  // namespace dptab::potential
