// The ops of TensorFlow and of DeePMD-kit that the reader knows, by their names in a file.

#include <map>

#include "io/models/pb/shapes.hpp"

namespace dptab::io::detail::pb {
namespace {

constexpr int any_number = -1;

struct Signature {
  Op op;
  int inputs;
};

const Signature* signature_of(std::string_view op) {
  static const std::map<std::string_view, Signature> signatures{
      {"Const", {Op::constant, 0}},
      {"Placeholder", {Op::placeholder, 0}},
      {"Shape", {Op::shape, 1}},
      {"Fill", {Op::fill, 2}},
      {"ZerosLike", {Op::zeros_like, 1}},
      {"OneHot", {Op::one_hot, 4}},
      {"Range", {Op::range, 3}},
      {"Where", {Op::where, 1}},
      {"MatrixDiag", {Op::diagonal, 1}},
      {"MatrixDiagV2", {Op::diagonal, 5}},
      {"MatrixDiagV3", {Op::diagonal, 5}},
      {"Identity", {Op::identity, 1}},
      {"Cast", {Op::cast, 1}},
      {"Reshape", {Op::reshape, 2}},
      {"Squeeze", {Op::squeeze, 1}},
      {"ExpandDims", {Op::expand_dims, 2}},
      {"Slice", {Op::slice, 3}},
      {"StridedSlice", {Op::strided_slice, 4}},
      {"Tile", {Op::tile, 2}},
      {"BroadcastTo", {Op::broadcast, 2}},
      {"Transpose", {Op::transpose, 2}},
      {"ConcatV2", {Op::concat, any_number}},
      {"Pack", {Op::pack, any_number}},
      {"GatherV2", {Op::gather, 3}},
      {"Select", {Op::select, 3}},
      {"SelectV2", {Op::select, 3}},
      {"Add", {Op::add, 2}},
      {"AddV2", {Op::add, 2}},
      {"BiasAdd", {Op::add, 2}},
      {"AddN", {Op::add, any_number}},
      {"AccumulateNV2", {Op::add, any_number}},
      {"Sub", {Op::sub, 2}},
      {"Mul", {Op::mul, 2}},
      {"RealDiv", {Op::div, 2}},
      {"Minimum", {Op::minimum, 2}},
      {"Maximum", {Op::maximum, 2}},
      {"Pow", {Op::pow, 2}},
      {"Less", {Op::less, 2}},
      {"GreaterEqual", {Op::greater_equal, 2}},
      {"Neg", {Op::neg, 1}},
      {"Sqrt", {Op::sqrt, 1}},
      {"Tanh", {Op::tanh, 1}},
      {"Sigmoid", {Op::sigmoid, 1}},
      {"Softplus", {Op::softplus, 1}},
      {"Relu", {Op::relu, 1}},
      {"Relu6", {Op::relu6, 1}},
      {"Gelu", {Op::gelu, 1}},
      {"GeluCustom", {Op::gelu, 1}},
      {"Rsqrt", {Op::rsqrt, 1}},
      {"Square", {Op::square, 1}},
      {"SquaredDifference", {Op::squared_difference, 2}},
      {"StopGradient", {Op::stop_gradient, 1}},
      {"Sum", {Op::sum, 2}},
      {"Max", {Op::largest, 2}},
      {"Prod", {Op::product, 2}},
      {"Mean", {Op::mean, 2}},
      {"Softmax", {Op::softmax, 1}},
      {"FusedBatchNorm", {Op::layer_norm, 5}},
      {"FusedBatchNormV3", {Op::layer_norm, 5}},
      {"MatMul", {Op::matmul, 2}},
      {"BatchMatMul", {Op::batch_matmul, 2}},
      {"BatchMatMulV2", {Op::batch_matmul, 2}},
      {"Einsum", {Op::einsum, 2}},
      {"DescrptNorot", {Op::environment_a, 7}},
      {"DescrptSeA", {Op::environment_a, 7}},
      {"ProdEnvMatA", {Op::environment_a, 7}},
      {"DescrptSeR", {Op::environment_r, 7}},
      {"ProdEnvMatR", {Op::environment_r, 7}},
      {"ProdEnvMatAMix", {Op::environment_mixed, 7}},
      {"SoftMinSwitch", {Op::soft_minimum, 4}},
      {"PairTab", {Op::pair_table, 7}},
      {"TabulateFusion", {Op::table_a, 4}},
      {"TabulateFusionSeA", {Op::table_a, 4}},
      {"TabulateFusionSeR", {Op::table_r, 3}},
      {"TabulateFusionSeT", {Op::table_e3, 4}},
      {"TabulateFusionSeAtten", {Op::table_atten, 5}},
  };
  const auto found = signatures.find(op);
  return found == signatures.end() ? nullptr : &found->second;
}

}  // namespace

Op op_of(const Node& node) {
  const Signature* signature = signature_of(node.def->op);
  expect(signature != nullptr, node, "dptab does not know this op");
  const auto inputs = static_cast<int>(node.inputs.size());
  expect(signature->inputs == any_number ? inputs > 0 : inputs == signature->inputs, node,
         "it has the wrong number of inputs");
  if (signature->op != Op::cast) return signature->op;
  // Rounding to float32 is left out, so a float32 model is evaluated with its weights widened.
  const long to = node.def->integer("DstT");
  const auto is = [&](DataType type) { return to == static_cast<long>(type); };
  if (is(DataType::float32) || is(DataType::float64)) return Op::cast;
  if (is(DataType::int32) || is(DataType::int64)) return Op::truncate;
  expect(is(DataType::boolean), node, "16-bit floats (mixed_precision) are not supported");
  return Op::nonzero;
}

}  // namespace dptab::io::detail::pb
