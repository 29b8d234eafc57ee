#pragma once

// The forward graph, which is what the atoms' results depend on, laid out for a probe: one frame
// with a few atoms of each type. The probe has no positions, but it gives every node a shape, and
// values to the nodes that only count atoms or look up types.
//
// The reader follows one atom of each type back from its result, value by value. Ops that only move
// values are undone by index arithmetic, so it does not matter how a version of DeePMD-kit slices
// and reshapes. Every other node on the way must match a formula with all its operands, or the file
// is refused.

#include <deque>
#include <optional>
#include <string_view>
#include <vector>

#include "io/models/pb/wire.hpp"

namespace dptab::io::detail::pb {

// clang-format off
enum class Op {
  // Sources
  constant, placeholder, shape, fill, zeros_like, one_hot, range, where, diagonal,
  // Ops that only move values
  identity, cast, reshape, squeeze, expand_dims, slice, strided_slice, tile, broadcast, transpose,
  concat, pack, gather,
  // Ops that work value by value
  select, add, sub, mul, div, minimum, maximum, pow, less, greater_equal, neg, sqrt, truncate,
  nonzero, tanh, sigmoid, softplus, relu, relu6, gelu, rsqrt, square, squared_difference,
  stop_gradient,
  // Ops that take whole rows
  sum, largest, product, mean, softmax, layer_norm, matmul, batch_matmul, einsum,
  // DeePMD-kit's own; the four about neighbours are further outputs of an environment's node
  environment_a, environment_r, environment_mixed,
  neighbor_offsets, neighbor_list, neighbor_types, neighbor_mask,
  soft_minimum, pair_table, table_a, table_r, table_e3, table_atten,
};
// clang-format on

/// From an index into a node's values to an index into an input's.
struct IndexMap {
  struct Axis {
    long extent;
    long period;  ///< the extent of the input, where that repeats
    long stride;
  };
  long offset = 0;
  std::vector<Axis> axes;

  long operator()(long index) const;
};

/// A batch of products of (rows, inner) and (inner, columns) matrices.
struct ProductShape {
  long rows = 0;
  long inner = 0;
  long columns = 0;
  bool left_transposed = false;
  bool right_transposed = false;
};

/// One output of a node of the file.
struct Node {
  const NodeDef* def = nullptr;
  Op op = Op::constant;
  std::vector<const Node*> inputs;
  Shape shape;
  long size = 0;
  /// Whether its values follow from constants and the probe's types alone.
  bool known = false;
  int known_depth = 0;  ///< the longest chain of known nodes that ends here

  const Node* behind = nullptr;  ///< of a reshape or a cast: the first node before it that is none
  Tensor tensor;                 ///< of a constant, or the list that a `where` gives
  std::vector<IndexMap> maps;    ///< for each input that is sliced, tiled, transposed or broadcast
  long axis = 0;                 ///< of a concatenation or a reduction
  long span = 0;                 ///< the length of the rows that the op takes whole, or else 0
  ProductShape product;
  std::vector<int> sel;  ///< of an environment matrix

  const Node& input(std::size_t index) const { return *inputs[index]; }
  bool is_environment() const { return op >= Op::environment_a && op <= Op::environment_mixed; }
  long slots() const { return input(5).shape[1] / components(); }  ///< of an environment matrix
  /// The block of an environment matrix that has this slot.
  int block_of(long slot) const;
  /// The values in each slot of an environment matrix.
  int components() const { return op == Op::environment_r ? 1 : 4; }
  bool is_table() const { return op >= Op::table_a; }
  bool is_reduction() const { return op >= Op::sum && op <= Op::mean; }
  bool is_product() const { return op >= Op::matmul && op <= Op::einsum; }
};

/// One value of a node, by its row-major index.
struct Element {
  const Node* node = nullptr;
  long index = 0;

  /// The value of input `which` that it is computed from, for ops that work value by value.
  Element operand(std::size_t which) const;
  /// One of the `span` values that a reduction makes it from.
  Element term(long which) const;
  bool operator==(const Element& other) const { return node == other.node && index == other.index; }
  bool operator!=(const Element& other) const { return !(*this == other); }
};

/// Consecutive values of a node.
struct Run {
  const Node* node = nullptr;
  long first = 0;
  long count = 0;

  Element operator[](long offset) const { return {node, first + offset}; }
  bool operator==(const Run& other) const { return (*this)[0] == other[0] && count == other.count; }
  bool operator!=(const Run& other) const { return !(*this == other); }
};

/// The nodes that `output` depends on, each after its inputs.
std::vector<const NodeDef*> forward_nodes(const GraphDef& file, const NodeDef& output);

class Graph {
 public:
  /// Refuses a node whose op is unknown or whose operands do not fit it.
  Graph(const GraphDef& file, const std::vector<const NodeDef*>& forward);
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;

  const Node& output() const { return *output_; }
  int types() const { return types_; }
  long atoms() const { return first_atom(types_); }
  long atoms_of(int type) const { return first_atom(type + 1) - first_atom(type); }
  /// The atom that stands for its type.
  long atom(int type) const { return first_atom(type) + 1; }
  /// How many values of each kind the energies take.
  int fparams() const { return fparams_; }
  int aparams() const { return aparams_; }

  /// Where a single block takes all types, the probe's slots go through them in turn, with
  /// `types()` for padding. They start at `first`. In blocks by type, every second slot is padding.
  void start_neighbors_at(int first) { first_neighbor_ = first; }
  int neighbor_type(const Node& environment, long slot) const;

  /// One step back through an op that only moves values, or nothing if the op computes.
  std::optional<Element> source(Element element);
  /// Where the value was computed or stored.
  Element origin(Element element);
  std::vector<Run> origins(Run run);
  /// The origin of values that stay together all the way.
  Run origin(Run run);

  /// These refuse values that are not known.
  double value(Element element);
  std::vector<double> values(Run run);
  std::vector<double> values(const Node& node) { return values({&node, 0, node.size}); }
  long integer(Element element);
  bool is_zero(Run run);

  /// A few bytes can describe a huge tensor, or a sum with an exponential number of terms. So work
  /// and memory are counted against limits that grow with the file's size.
  void spend_steps(long steps);
  void spend_values(long values);

 private:
  /// Neighbouring types differ in number, and none has a single atom, which would hide an axis.
  static long first_atom(int type) { return 2L * type + type / 2; }
  Shape placeholder_shape(const GraphDef& file, const Node& node);
  double placeholder_value(Element element) const;
  double neighbor_value(Element element) const;
  double reduced_value(Element element);

  std::deque<Node> nodes_;
  const Node* output_ = nullptr;
  int types_ = 0;
  int fparams_ = 0;
  int aparams_ = 0;
  int first_neighbor_ = 0;
  long steps_left_;
  long values_left_;
};

/// The node behind reshapes and casts between floats, which keep the order of the values.
inline const Node& unwrapped(const Node& node) { return node.behind ? *node.behind : node; }

/// Throws an `Error` that names the node.
[[noreturn]] void refuse(const Node& node, std::string_view why);

inline void expect(bool holds, const Node& node, std::string_view otherwise) {
  if (!holds) refuse(node, otherwise);
}

}  // namespace dptab::io::detail::pb
