// Whether a graph's results are right is tested with those of the other formats. These tests change
// graphs, into the forms of older versions and into ones that must be refused.

#include <gmock/gmock.h>

#include <filesystem>
#include <utility>

#include "io/models/pb/graph_samples.hpp"

namespace dptab::test {
namespace {

using potential::Model;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

void add_numbers(const Model& model, std::vector<double>& all) {
  const auto add = [&](const auto& values) { all.insert(all.end(), values.begin(), values.end()); };
  const auto add_network = [&](const potential::Network& network) {
    if (network.table) add(network.table->coefficients);
    for (const potential::Layer& layer : network.layers) {
      add(std::array{static_cast<int>(layer.activation), layer.resnet ? 1 : 0});
      for (const auto* values : {&layer.weights, &layer.bias, &layer.timestep}) add(*values);
    }
  };
  for (const potential::Descriptor& descriptor : model.descriptors) {
    all.push_back(descriptor.divisor.value_or(0));
    add(descriptor.davg);
    for (const potential::Network& network : descriptor.embeddings) add_network(network);
    add_network(descriptor.strip);
    add_network(descriptor.type_embedding);
  }
  for (const potential::Network& network : model.fitting.nets) add_network(network);
  add(model.fitting.bias_atom_e);
  add(model.fitting.tensor.scale);
  add(model.fitting.tensor.shift);
  if (model.pair_table) add(model.pair_table->bias);
  for (const potential::Member& member : model.members) add_numbers(member.model, all);
}

/// The numbers of a model that the nodes of its graph can change.
std::vector<double> numbers(const Model& model) {
  std::vector<double> all;
  add_numbers(model, all);
  return all;
}

TEST(Graph, GivesTheOptionsThatItWasTrainedWith) {
  const Model model = read_graph(bytes_of("tf_options"));
  EXPECT_THAT(model.type_map, ElementsAre("O", "H", "C"));
  EXPECT_EQ(model.truncation, potential::Truncation::nearest_by_type);
  ASSERT_EQ(model.descriptors.size(), 2u);
  EXPECT_EQ(model.descriptors[0].rcut, 4.1);
  EXPECT_EQ(model.descriptors[0].rcut_smth, 0.7);
  EXPECT_EQ(model.descriptors[0].embeddings[0].layers[0].activation, potential::Activation::silut);
  EXPECT_EQ(model.descriptors[0].embeddings[0].layers[0].threshold, 0.5);
  using potential::TypePair;
  EXPECT_THAT(model.descriptors[1].exclude_types, ElementsAre(TypePair{0, 0}, TypePair{1, 2}));
  EXPECT_EQ(model.fitting.nets[0].layers[0].activation, potential::Activation::gelu_tf);
  EXPECT_THAT(model.fitting.vacuum_types, ElementsAre(0, 2));
  EXPECT_GT(model.min_nbor_dist.value_or(0), 1);
  EXPECT_TRUE(model.notes.empty());
}

TEST(Graph, ReadsTheOpsOfOlderVersionsInAnyOrder) {
  GraphEditor graph = load("tf_hybrid_compressed");
  const std::map<std::string, std::string> older{{"ProdEnvMatA", "DescrptSeA"},
                                                 {"TabulateFusionSeA", "TabulateFusion"},
                                                 {"AddN", "AccumulateNV2"},
                                                 {"BatchMatMulV2", "BatchMatMul"},
                                                 {"BiasAdd", "Add"},
                                                 {"AddV2", "Add"}};
  for (GraphNode& node : graph.nodes) {
    if (older.count(node.op) > 0) node.op = older.at(node.op);
  }
  std::reverse(graph.nodes.begin(), graph.nodes.end());
  EXPECT_EQ(numbers(read_graph(graph.bytes())),
            numbers(read_graph(bytes_of("tf_hybrid_compressed"))));
}

TEST(Graph, MendsOnlyTheRowsThatAreFaulty) {
  GraphEditor graph = load("tf_hybrid_compressed");
  const Model mended = read_graph(graph.bytes());
  EXPECT_THAT(mended.notes, ElementsAre(HasSubstr("se_e3")));

  const std::map<std::string, int> networks{{"", 0}, {"_1", 2}, {"_2", 3}};
  for (const auto& [suffix, index] : networks) {
    const std::vector<double>& rows = mended.descriptors[1].embeddings[index].table->coefficients;
    graph.set_constant("table" + suffix, {static_cast<long>(rows.size()) / 24, 24}, rows);
    graph["filter_type_all_1/TabulateFusionSeT" + suffix].inputs[0] = "table" + suffix;
  }
  const Model again = read_graph(graph.bytes());
  EXPECT_TRUE(again.notes.empty());
  EXPECT_EQ(numbers(again), numbers(mended));
}

TEST(Graph, HandlesStepsThatDoNotDivideTheirZones) {
  GraphEditor graph = load("tf_hybrid_compressed");
  // Its 130 rows are 100 fine and 30 coarse ones, where this range has 30.5 coarse ones.
  graph.set_constant(graph.with_op("TabulateFusionSeA").inputs[1], {6}, {-1, 3, 15.2, 0.04, 0.4});
  const Model model = io::parse_model(graph.bytes(), "graph.pb");
  EXPECT_NEAR(model.descriptors[0].embeddings[0].table->max, 15, 1e-6);

  graph.set_constant(graph.with_op("TabulateFusionSeT").inputs[1], {6}, {-20, 20, 100, 0.7, 7});
  EXPECT_THAT(refusal(graph.bytes()), HasSubstr("does not divide"));
}

TEST(Graph, RefusesAGateThatTheForcesLeaveOut) {
  // In DeePMD-kit 2.2.4 the gate does not read o_rmat, which the forces differentiate by.
  GraphEditor graph = load("tf_se_atten_v2_0");
  ASSERT_EQ(std::exchange(graph["Reshape_17"].inputs[0], "ProdEnvMatAMix"), "o_rmat");
  EXPECT_THAT(refusal(graph.bytes()), HasSubstr("forces are not the gradient"));
}

TEST(Graph, NoArithmeticIsOverlooked) {
  const std::map<std::string, std::string> other_op{
      {"AddV2", "Sub"},       {"BiasAdd", "Sub"},      {"Sub", "AddV2"},
      {"Mul", "AddV2"},       {"RealDiv", "Mul"},      {"Tanh", "Sigmoid"},
      {"Sigmoid", "Tanh"},    {"Neg", "Identity"},     {"Pow", "Mul"},
      {"AddN", "Maximum"},    {"Minimum", "Maximum"},  {"Maximum", "Minimum"},
      {"Square", "Identity"}, {"Rsqrt", "Sqrt"},       {"Mean", "Sum"},
      {"Sum", "Mean"},        {"Softmax", "Identity"}, {"SquaredDifference", "Sub"}};
  for (const char* file :
       {"tf_hybrid_compressed", "tf_options", "tf_se_atten_v2_0", "tf_attention_smooth",
        "tf_attention_keras", "tf_linear_tables", "tf_polar_diagonal"}) {
    GraphEditor graph = load(file);
    // Adding a bias of zero is the same as subtracting it.
    const auto types = static_cast<long>(read_graph(graph.bytes()).out_bias.size());
    graph.set_constant("model_attr/model_attr/t_out_bias", {1, types, 1}, {0.5});
    const std::vector<double> original = numbers(read_graph(graph.bytes()));
    const std::string float64 = graph.with_op("MatMul").attributes["T"];
    int changed = 0;
    for (GraphNode& node : graph.nodes) {
      if (other_op.count(node.op) == 0 || node.attributes["T"] != float64) continue;
      const std::string op = std::exchange(node.op, other_op.at(node.op));
      const std::string bytes = graph.bytes();
      EXPECT_TRUE(!refusal(bytes).empty() || numbers(read_graph(bytes)) != original)
          << file << ": " << node.name;
      node.op = op;
      ++changed;
    }
    EXPECT_GT(changed, 20) << file;
  }
}

TEST(Graph, NamesANodeThatItDoesNotUnderstand) {
  for (const char* place : {"ProdEnvMatA", "AddN", "Tanh", "BatchMatMulV2"}) {
    for (const char* op : {"Elu", "Neg"}) {
      GraphEditor graph = load("tf_changed_sel");
      graph.insert_after(graph.with_op(place).name, op);
      EXPECT_THAT(refusal(graph.bytes()), AllOf(HasSubstr("\"inserted\""), HasSubstr(op))) << place;
    }
  }
}

TEST(Graph, RefusesSlicesThatTakeOtherSlots) {
  GraphEditor graph = load("tf_changed_sel");
  graph.set_constant("filter_type_all/Slice_2/begin", {2}, {0, 68});
  EXPECT_THAT(refusal(graph.bytes()), HasSubstr("not those of one type"));
  graph = load("tf_changed_sel");
  graph.set_constant("filter_type_all/Slice_1/begin", {2}, {0, 1});
  EXPECT_THAT(refusal(graph.bytes()), HasSubstr("slots in their order"));
  graph = load("tf_hybrid_compressed");
  graph["filter_type_all_1/einsum_2/Einsum"].inputs[1] = "misplaced";
  GraphNode misplaced = graph[graph["filter_type_all_1/einsum_2/Einsum"].inputs[0]];
  GraphNode reshape = graph[misplaced.inputs[0]], slice = graph[reshape.inputs[0]];
  graph.set_constant(slice.inputs[1] = "origin", {2}, {0, 0});
  reshape.inputs[0] = slice.name = "slice";
  misplaced.inputs[0] = reshape.name = "reshape";
  misplaced.name = "misplaced";
  graph.nodes.insert(graph.nodes.end(), {slice, reshape, misplaced});
  EXPECT_THAT(refusal(graph.bytes()), HasSubstr("a fault of DeePMD-kit up to 2.0.0"));
}

TEST(Graph, RefusesOtherKindsByName) {
  const std::map<std::string, std::string> by_op{
      {"Descrpt", "loc_frame"}, {"DprcPairwiseIdx", "DPRc"}, {"DescrptSeAMask", "se_a_mask"}};
  for (const auto& [op, kind] : by_op) {
    GraphEditor graph = load("tf_changed_sel");
    graph.with_op("ProdEnvMatA").op = op;
    EXPECT_THAT(refusal(graph.bytes()), HasSubstr(kind));
  }
  const std::map<std::string, std::string> by_node{{"modifier_attr/ewald_h", "DPLR"},
                                                   {"spin_attr/ntypes_spin", "spin"},
                                                   {"type_embed_layer_0/bias", "se_a_tpe"},
                                                   {"load_model0/spin_attr/ntypes_spin", "spin"}};
  for (const auto& [node, kind] : by_node) {
    GraphEditor graph = load("tf_changed_sel");
    graph.set_constant(node, {}, {1});
    EXPECT_THAT(refusal(graph.bytes()), HasSubstr(kind));
  }
}

TEST(Graph, RefusesAFileThatIsCutShort) {
  const std::string whole = bytes_of("tf_changed_sel");
  EXPECT_THAT(refusal(whole.substr(0, whole.size() / 2)), HasSubstr("cut short"));
  for (GraphEditor graph(whole); graph.nodes.size() > 20;) {
    graph.nodes.resize(graph.nodes.size() - 20);
    EXPECT_THAT(refusal(graph.bytes()), HasSubstr("cut short")) << graph.nodes.size();
  }
}

TEST(Graph, RefusesACycle) {
  GraphEditor graph = load("tf_changed_sel");
  graph.with_op("Tanh").inputs[0] = "o_atom_energy";
  EXPECT_THAT(refusal(graph.bytes()), HasSubstr("depends on itself"));
}

TEST(Graph, RefusesAHugeShapeWithFewValues) {
  GraphEditor graph = load("tf_changed_sel");
  constexpr long wide = 1 << 20;
  graph.set_constant("layer_0_type_0/matrix", {24, wide}, {1});
  graph.set_constant("layer_0_type_0/bias", {wide}, {1});
  graph.set_constant("final_layer_type_0/matrix", {wide, 1}, {1});
  graph["final_layer_type_0/MatMul"].inputs[0] = "layer_0_type_0/Tanh";
  EXPECT_THAT(refusal(graph.bytes()), HasSubstr("far more values"));
}

/// Puts `length` nodes after `name`, each of which takes the one before it `inputs` times.
GraphEditor with_chain(const std::string& name, const std::string& op, int inputs, int length) {
  GraphEditor graph = load("tf_changed_sel");
  graph.insert_after(name, "Identity");
  std::string last = name;
  for (int i = 0; i < length; ++i) {
    graph.nodes.push_back({"link" + std::to_string(i), op, std::vector(inputs, last), {}});
    last = graph.nodes.back().name;
  }
  graph["inserted"].inputs = {last};
  return graph;
}

TEST(Graph, BoundsDepthAndWork) {
  EXPECT_EQ(refusal(with_chain("filter_type_all/AddN", "Identity", 1, 50000).bytes()), "");
  EXPECT_THAT(refusal(with_chain("t_natoms", "Neg", 1, 1000).bytes()), HasSubstr("too deeply"));
  EXPECT_THAT(refusal(with_chain("t_natoms", "Maximum", 2, 60).bytes()),
              HasSubstr("far more work"));
  EXPECT_THAT(refusal(with_chain("filter_type_all/AddN", "AddV2", 2, 60).bytes()),
              HasSubstr("far more"));
}

// Anything but an `Error`, and any report of a sanitizer, fails this test.
TEST(Graph, SurvivesRandomChanges) {
  int refused = 0, tries = 0;
  for (const auto& entry : std::filesystem::directory_iterator(DPTAB_GRAPHS)) {
    if (entry.path().extension() != ".pb") continue;
    const GraphEditor original = load(entry.path().stem());
    std::mt19937 random(original.nodes.size());
    for (int i = 0; i < 20; ++i, ++tries) {
      GraphEditor graph = original;
      graph.mutate(random);
      const std::string message = refusal(graph.bytes());
      EXPECT_EQ(message.find('\n'), std::string::npos);
      refused += message.empty() ? 0 : 1;
    }
  }
  EXPECT_GT(refused, tries / 2);
}

}  // namespace
}  // namespace dptab::test
