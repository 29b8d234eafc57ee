#pragma once

// Descriptors are traced for one type of centre at a time, and then put together.

#include <dptab/potential/model.hpp>
#include <map>
#include <set>

#include "io/models/pb/attention.hpp"
#include "io/models/pb/environment.hpp"
#include "io/models/pb/graph.hpp"

namespace dptab::io::detail::pb {

/// How the types of neighbour and centre enter the one embedding network of a descriptor.
enum class TypeMode {
  concat,         ///< g = net(R0, their vectors)
  strip,          ///< g = net(R0) * (1 + h), where h is the strip network of their vectors
  swapped_strip,  ///< g = h * (1 + net(R0)), in DeePMD-kit 2.2.3
};

struct TypeInputs {
  TypeMode mode = TypeMode::concat;
  /// Row t of this node is the vector of type t. Compression leaves the descriptor none.
  const Node* vectors = nullptr;
  bool one_sided = false;
  /// For each type of neighbour, and `types()` for padding, its results of the strip network.
  std::map<int, Run> strips;
  std::optional<double> gate_radius;
};

/// One descriptor, as the centres of one type see it.
struct TracedDescriptor {
  potential::DescriptorKind kind = potential::DescriptorKind::se_e2_a;
  const Node* environment = nullptr;  ///< null if all pairs are excluded, and it is zero
  long channels = 0;
  long axis_neuron = 0;
  double divisor = 0;
  Run moments;  ///< (4, channels): the B whose square the descriptor is, if it has an axis
  /// The last node of each network, or its table: by block, or for se_e3 at u + types * v.
  std::map<int, const Node*> embeddings;
  /// The types of neighbour whose rows are replaced, and by what.
  std::set<int> masked;
  double masked_row = 0;
  std::optional<TypeInputs> type_inputs;
  AttentionNodes attention;
};

/// By the type of the centre. A dipole or a polarizability may leave types out.
using TracedByType = std::map<int, TracedDescriptor>;

/// `columns` is one member's part of the descriptor of the atom that stands for `type`.
TracedDescriptor trace_descriptor(Graph& graph, int type, Run columns);

/// Whether type vectors enter `embeddings`, the right operand of a sum over slots or a table node.
bool takes_type_vectors(Graph& graph, Run embeddings);

/// Adds to `traced` an embedding with type vectors, given all of the atom's environment `rows` and
/// either its `embeddings` (slots, channels) or the output of its table node.
void trace_typed_embedding(Graph& graph, int type, Run rows, Run embeddings,
                           TracedDescriptor& traced);

/// Adds a note that the model does not have yet.
void note_once(potential::Model& model, const std::string& note);

/// Joins what each type sees of a descriptor, and adds it to the model.
void add_descriptor(Graph& graph, const TracedByType& by_type, potential::Model& model);

/// Fills in all that a descriptor has for its type vectors, once it has its embedding network.
void read_type_inputs(Graph& graph, const TracedByType& by_type, potential::Descriptor& descriptor);

/// The network from the one-hot vector of a type t to row t of `vectors`.
potential::Network read_type_network(Graph& graph, const Node& vectors);

}  // namespace dptab::io::detail::pb
