// Graphs with type vectors, attention, pair tables and tensors, changed into near misses.

#include <gmock/gmock.h>

#include <algorithm>

#include "io/models/pb/graph_samples.hpp"

namespace dptab::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

/// The node that is reached from `start` by taking these inputs in turn.
GraphNode& upstream(GraphEditor& graph, GraphNode& start, std::initializer_list<int> inputs) {
  GraphNode* node = &start;
  for (const int input : inputs) node = &graph[node->inputs.at(input)];
  return *node;
}

GraphNode& user_of(GraphEditor& graph, const std::string& name) {
  const auto uses = [&](const GraphNode& node) {
    return !node.inputs.empty() && node.inputs[0] == name;
  };
  return graph.nodes.at(std::find_if(graph.nodes.begin(), graph.nodes.end(), uses) -
                        graph.nodes.begin());
}

TEST(GraphKinds, ReadsTheStripModeOfVersion223) {
  // There g is net * h + h, which is (net + 1) * (1 + (h - 1)).
  GraphEditor graph = load("tf_type_vectors");
  for (GraphNode& sum : graph.nodes) {
    if (sum.op != "AddV2" || sum.name.rfind("filter_type_all_2", 0) != 0) continue;
    const GraphNode& product = graph[sum.inputs[0]];
    if (product.op == "Mul") sum.inputs[1] = product.inputs[1];
  }
  const potential::Descriptor descriptor = read_graph(graph.bytes()).descriptors[2];
  EXPECT_THAT(descriptor.embeddings[0].layers.at(2).bias, Each(1));
  EXPECT_THAT(descriptor.strip.layers.at(2).bias, Each(-1));
}

TEST(GraphKinds, RefusesTheTablesOfVersion223) {
  // Its training input has the option for strip mode, but not yet that for the smooth form.
  std::string bytes = bytes_of("tf_se_a_ebd_v2_compressed");
  const std::string option = "\"stripped_type_embedding\"";
  bytes.replace(bytes.find("\"activation_function\""), option.size(), option);
  EXPECT_THAT(refusal(bytes), HasSubstr("2.2.3"));
}

TEST(GraphKinds, RefusesTypeVectorsInAnotherOrder) {
  GraphEditor graph = load("tf_type_vectors");
  GraphNode& input = graph["filter_type_all_0/concat_2"];
  GraphNode& with_neighbor = graph[input.inputs[0]];
  std::swap(input.inputs[1], with_neighbor.inputs[1]);
  EXPECT_THAT(refusal(graph.bytes()), HasSubstr("the vectors of the slot's types"));
}

TEST(GraphKinds, RefusesAttentionToExcludedNeighbours) {
  // DeePMD-kit 2 does not multiply the mask of filled slots with that of the exclusions.
  GraphEditor graph = load("tf_linear_tables");
  GraphNode& mask = upstream(graph, graph.with_op("Softmax"), {0, 0, 1});
  mask.op = "Identity";
  mask.inputs.resize(1);
  EXPECT_THAT(refusal(graph.bytes()), HasSubstr("exclude_types"));
}

TEST(GraphKinds, RefusesAttentionWithItsAxesMixedUp) {
  GraphEditor graph = load("tf_linear_tables");
  GraphNode& softmax = graph.with_op("Softmax");
  user_of(graph, softmax.name).inputs[1] = upstream(graph, softmax, {0, 0, 1}).name;
  EXPECT_THAT(refusal(graph.bytes()), HasSubstr("a row for each slot"));

  graph = load("tf_attention_smooth");
  GraphNode& scores = upstream(graph, graph.with_op("Softmax"), {0, 0, 0, 0, 0});
  ASSERT_EQ(scores.op, "BatchMatMulV2");
  std::swap(scores.inputs[0], scores.inputs[1]);
  EXPECT_THAT(refusal(graph.bytes()), HasSubstr("scaled queries"));
}

TEST(GraphKinds, RefusesAnotherMaskThanTheDiagonal) {
  GraphEditor graph = load("tf_attention_smooth");
  graph.set_constant(graph.with_op("MatrixDiagV3").inputs[0], {14}, {1, 0});
  EXPECT_THAT(refusal(graph.bytes()), HasSubstr("masks other weights"));
}

TEST(GraphKinds, RefusesAPairTableOnTheListOfAnotherMember) {
  GraphEditor graph = load("tf_linear_tables");
  GraphNode& table = graph["PairTab_1"];
  for (const int input : {3, 4}) table.inputs[input] = graph["PairTab_2"].inputs[input];
  table.attributes = graph["PairTab_2"].attributes;
  EXPECT_THAT(refusal(graph.bytes()), HasSubstr("the list of the widest descriptor"));
}

TEST(GraphKinds, GivesTensorsOnlyToTheSelectedTypes) {
  GraphEditor graph = load("tf_polar_full");
  EXPECT_THAT(read_graph(graph.bytes()).fitting.exclude_types, ElementsAre(1));
  // Types 0 and 2 have equally many atoms in the reader's probe.
  graph = load("tf_dipole_hybrid");
  graph.set_constant("model_attr/sel_type", {1}, {2});
  EXPECT_THAT(refusal(graph.bytes()), HasSubstr("an atom's slots"));
  graph.set_constant("model_attr/sel_type", {2}, {0, 3});
  EXPECT_THAT(refusal(graph.bytes()), HasSubstr("sel_type"));
}

TEST(GraphKinds, RefusesAMatrixThatIsNotMadeSymmetric) {
  GraphEditor graph = load("tf_polar_full");
  for (GraphNode& sum : graph.nodes) {
    if (sum.op == "AddV2" && graph[sum.inputs[1]].op == "Transpose") sum.inputs[1] = sum.inputs[0];
  }
  EXPECT_THAT(refusal(graph.bytes()), HasSubstr("its transpose"));
}

TEST(GraphKinds, RefusesADipoleOfOtherMoments) {
  GraphEditor graph = load("tf_dipole_hybrid");
  graph.set_constant(upstream(graph, graph.with_op("Transpose"), {0}).inputs[1], {3}, {0, 0, 0});
  EXPECT_THAT(refusal(graph.bytes()), HasSubstr("the descriptor's moments"));
}

}  // namespace
}  // namespace dptab::test
