// Dipoles and polarizabilities: a fitting net's outputs y, and the directional rows Q of the
// descriptor's moments.

#include "io/models/pb/fitting.hpp"
#include "io/models/pb/formula.hpp"
#include "io/models/pb/outputs.hpp"

namespace dptab::io::detail::pb {
namespace {

struct AtomTensor {
  Run outputs;     ///< y
  Run directions;  ///< the transpose of Q: (channels, 3)
};

/// The dipole is y Q^T.
AtomTensor trace_dipole(Graph& graph, Run dipole) {
  dipole = graph.origin(dipole);
  const Product product(dipole);
  expect(product.rows == 1 && product.inner > 0 && !product.right_transposed, *dipole.node,
         "it is not the product that a dipole takes");
  return {product.left, product.right};
}

/// Takes the scale and the shift of the diagonal off a polarizability, and returns the rest.
Run trace_scale_and_shift(Graph& graph, Run tensor, potential::TensorFitting& fitting, int type) {
  Run product;
  for (long i = 0; i < 9; ++i) {
    const LinearForm form = linear_form(graph, tensor[i]);
    const Node& node = *graph.origin(tensor[i]).node;
    expect(form.terms.size() == 1, node, "a scaled and shifted polarizability was expected here");
    const auto [element, factor] = form.terms[0];
    if (i == 0) {
      product = {element.node, element.index, 9};
      fitting.scale[type] = factor;
      fitting.shift[type] = form.constant;
    }
    expect(element == product[i] && factor == fitting.scale[type] &&
               form.constant == (i % 4 == 0 ? fitting.shift[type] : 0),
           node, "it does not scale all components alike, and shift the diagonal");
  }
  return product;
}

/// The y of Y + Y^T, where Y is y as a square matrix.
Run trace_symmetric_sum(Graph& graph, Run sum, long channels) {
  const Node& node = *sum.node;
  expect(node.op == Op::add && node.inputs.size() == 2 && node.input(0).size == node.size, node,
         "a diagonal or a symmetric matrix was expected here");
  const Run y = graph.origin(Run{node.inputs[0], sum.first, sum.count});
  for (long i = 0; i < sum.count; ++i) {
    expect(graph.origin(sum[i].operand(1)) == y[i % channels * channels + i / channels], node,
           "it does not add a matrix to its transpose");
  }
  return y;
}

/// The polarizability is scale Q S Q^T + shift.
AtomTensor trace_polarizability(Graph& graph, Run tensor, potential::TensorFitting& fitting,
                                int type) {
  const Run result = trace_scale_and_shift(graph, tensor, fitting, type);
  const Product outer(result);
  expect(outer.rows == 3 && outer.inner > 0 && outer.left_transposed && !outer.right_transposed,
         *result.node, "it is not the product that a polarizability takes");
  const Run right = graph.origin(outer.right);
  const Product inner(right);
  const long channels = outer.inner;
  const auto at_source = [](Run run) { return Run{&unwrapped(*run.node), run.first, run.count}; };
  expect(inner.rows == channels && inner.inner == channels && !inner.right_transposed &&
             at_source(inner.right) == at_source(outer.left),
         *right.node, "it is not the product that a polarizability takes");
  const Run matrix = graph.origin(inner.left);
  const Node& node = *matrix.node;
  if (node.op == Op::diagonal) {
    expect(node.shape.back() == channels && matrix.first % matrix.count == 0, node,
           "it is not the diagonal matrix of one atom");
    return {{node.inputs[0], matrix.first / channels, channels}, inner.right};
  }
  // The model's S is half of that sum.
  fitting.scale[type] *= 2;
  return {trace_symmetric_sum(graph, matrix, channels), inner.right};
}

/// `directions` must be the Q of all members of the descriptor, one after the other.
void check_directions(Graph& graph, int type, Run directions,
                      const std::vector<TracedByType>& members) {
  const auto expect_moments = [&](bool holds) {
    expect(holds, unwrapped(*directions.node), "the descriptor's moments were expected here");
  };
  long next = 0;
  for (const TracedByType& member : members) {
    long channels = 0;
    for (const auto& [centre, traced] : member) channels = std::max(channels, traced.channels);
    const TracedDescriptor& own = member.at(type);
    const bool is_zero = own.environment == nullptr;
    expect_moments((is_zero || own.moments.node != nullptr) &&
                   next + 3 * channels <= directions.count);
    for (long i = 0; i < 3 * channels; ++i, ++next) {
      expect_moments(is_zero ? graph.is_zero({directions.node, directions.first + next, 1})
                             : graph.origin(directions[next]) ==
                                   own.moments[(i % 3 + 1) * channels + i / 3]);
    }
  }
  expect_moments(next == directions.count);
}

}  // namespace

potential::Model read_tensors(Graph& graph, potential::Property property,
                              const std::vector<int>& selected) {
  potential::Model model = empty_model(graph);
  model.fitting.property = property;
  const bool is_dipole = property == potential::Property::dipole;
  if (!is_dipole) {
    model.fitting.tensor.scale.assign(graph.types(), 1);
    model.fitting.tensor.shift.assign(graph.types(), 0);
  }
  const Node& output = graph.output();
  const long width = is_dipole ? 3 : 9;
  long atoms = 0;
  for (const int type : selected) atoms += graph.atoms_of(type);
  expect(output.size == atoms * width, output, "it is not one tensor for each selected atom");

  std::map<int, AtomFit> fits;
  std::map<int, Run> directions;
  long before = 0;
  for (const int type : selected) {
    // The second atom of each type stands for it.
    const Run tensor{&output, (before + 1) * width, width};
    before += graph.atoms_of(type);
    const AtomTensor traced = is_dipole
                                  ? trace_dipole(graph, tensor)
                                  : trace_polarizability(graph, tensor, model.fitting.tensor, type);
    const AppliedNetwork& net = fits[type].net = expect_network(graph, traced.outputs);
    expect(net.outputs() == traced.outputs.count, *net.output, "it has the wrong width");
    directions[type] = traced.directions;
  }
  const std::vector<TracedByType> members = read_fitting(graph, fits, model);
  for (const auto& [type, run] : directions) check_directions(graph, type, run, members);
  return model;
}

}  // namespace dptab::io::detail::pb
