// Tables for pairs of types: with the gate in them, and for the types in use.

#include "potential/harness.hpp"
#include "potential/samples.hpp"

namespace dptab::test {
namespace {

using potential::Descriptor;
using potential::DescriptorKind;

class TypeVectors : public OnEachSpace {};
DPTAB_ON_EACH_SPACE(TypeVectors);

Model gated_model(const std::function<void(Descriptor&)>& change) {
  Model model = random_model(with([](Recipe& r) {
    r.kind = DescriptorKind::se_atten_v2, r.embedding = {4, 96}, r.type_one_side = false;
  }));
  model.fitting.nets.resize(1);
  change(model.descriptors[0]);
  return model;
}

TEST(Gate, goes_into_the_tables_of_few_types_and_leaves_fewer_functions_than_channels) {
  const std::map<std::string, std::function<void(Descriptor&)>> variants{
      {"as it is", [](Descriptor&) {}},
      {"silent padding", [](Descriptor& d) { d.davg.assign(d.davg.size(), 0); }},
      {"the switch starts within the tables",
       [](Descriptor& d) { d.rcut_smth = 2.2, d.env_protection = 0.1; }},
      {"the rules of TensorFlow", [](Descriptor& d) {
         d.gate_radius = 1.2, d.exclude_types = {{0, 1}}, d.excluded_row = {0.05, 0.06};
       }}};
  for (const auto& [name, change] : variants) {
    SCOPED_TRACE(name);
    const Model model = gated_model(change);
    const Potential potential(model);
    EXPECT_LT(potential.report().tables.at(0).functions, 96);
    expect_close(on_cpu(potential, random_frame(27)), reference(model, random_frame(27)), 1e-6);
    // The gate is least like a polynomial next to the cutoff.
    for (double gap = 1; gap > 1e-5; gap /= 3) {
      const io::Frame frame = open_frame({1, 0, 1}, {0, 0, 0, 0, 1.3, 0, 4 - gap, 0, 0});
      expect_close(on_cpu(potential, frame), reference(model, frame), 1e-6);
    }
  }
}

TEST(Gate, stays_in_the_kernels_where_no_table_can_follow_it) {
  // With a negative spread, the cutoff is at the far end of the tables, where their rows are long.
  const auto mirror = [](Descriptor& d) {
    for (double& spread : d.dstd) spread = -spread;
  };
  for (const Model& model :
       {gated_model([](Descriptor& d) { d.rcut_smth = d.rcut; }), gated_model(mirror)}) {
    const Potential potential(model);
    EXPECT_EQ(potential.report().tables.at(0).tables, 1);
    expect_close(on_cpu(potential, random_frame(27)), reference(model, random_frame(27)), 1e-6);
  }
}

TEST(Fold, keeps_the_threshold_of_silut_in_the_first_fitting_layer) {
  Model model =
      random_model(with([](Recipe& r) { r.fitting_activation = potential::Activation::silut; }));
  for (potential::Network& net : model.fitting.nets) net.layers[0].threshold = 0.1;
  EXPECT_EQ(Potential(model).report().why_exact, "");
}

TEST(Validation, names_what_is_wrong_with_type_vectors) {
  const auto broken = [](const char* recipe, const std::function<void(Descriptor&)>& change) {
    Model model = random_model(recipes().at(recipe));
    change(model.descriptors[0]);
    potential::validate(model);
  };
  DPTAB_EXPECT_ERROR(broken("se_atten", [](Descriptor& d) { d.type_one_side = true; }),
                     "must take 4 inputs");
  DPTAB_EXPECT_ERROR(broken("se_atten_v2", [](Descriptor& d) { d.strip = {}; }),
                     "embeddings_strip");
  DPTAB_EXPECT_ERROR(
      broken("se_e3_tebd", [](Descriptor& d) { d.padding_type = potential::PaddingType::none; }),
      "padding_type");
  // Padding without a type needs strip values of its own.
  DPTAB_EXPECT_ERROR(
      broken("blocks_in_strip_mode", [](Descriptor& d) { d.strip_values.resize(240); }),
      "must hold 360 values");
}

TEST_P(TypeVectors, each_frame_of_a_batch_pads_with_the_type_of_its_own_first_atom) {
  if (backend.is_checker()) GTEST_SKIP() << "a calculator has no such space";
  const Model model = random_model(recipes().at("se_atten"));
  const std::vector<std::int64_t> first_atom{0, 2, 4};
  const std::vector<std::int32_t> types{0, 1, 1, 0};
  const std::vector<double> positions{0, 0, 0, 1.5, 0, 0, 1.5, 0, 0, 0, 0, 0};
  const double one = reference(model, open_frame({0, 1}, {0, 0, 0, 1.5, 0, 0})).energy;
  const double other = reference(model, open_frame({1, 0}, {1.5, 0, 0, 0, 0, 0})).energy;
  EXPECT_GT(std::abs(one - other), 1e-4);
  for (const Potential& form : {exactly(model), Potential(model)}) {
    potential::Calculator calculator(form, backend.name == "gpu" ? "" : backend.name);
    potential::Batch batch;
    batch.first_atom = first_atom, batch.types = types, batch.positions = positions;
    EXPECT_LE(worst(calculator.evaluate_batch(batch).energy, {one, other}), 1e-7);
  }
}

/// In TensorFlow each member has its own list, so a neighbour beyond its cutoff is padding to it.
TEST_P(TypeVectors, a_member_with_a_list_of_its_own_is_as_it_would_be_alone) {
  Model alone = random_model(with([](Recipe& r) {
    r.kind = DescriptorKind::se_atten, r.rcut = 3, r.sel = {2, 3};
  }));
  alone.truncation = potential::Truncation::nearest_by_type;
  alone.descriptors[0].padding_type = potential::PaddingType::none;
  Model hybrid = alone;
  hybrid.descriptors.push_back(random_model(with([](Recipe& r) {
                                 r.sel = {4, 5};
                               })).descriptors[0]);
  for (potential::Network& net : hybrid.fitting.nets) {
    potential::Layer& first = net.layers[0];
    first.inputs += 8 * 3;
    first.weights.resize(static_cast<std::size_t>(first.inputs) * first.outputs);
  }
  const io::Frame frame = random_frame(backend.is_checker() ? 3 : 27);
  expect_in_every_form(hybrid, frame, reference(alone, frame));
  potential::Options mixed;
  mixed.precision = potential::Precision::mixed;
  expect_close(evaluate(Potential(hybrid, mixed), frame), reference(alone, frame), 1e-4);

  // Two neighbours of one type are too many for the second member, though it has slots left.
  hybrid.descriptors[1] = random_model(with([](Recipe& r) { r.sel = {1, 5}; })).descriptors[0];
  const io::Frame row = open_frame({0, 0, 0}, {0, 0, 0, 1.2, 0, 0, 0, 1.3, 0});
  EXPECT_EQ(evaluate(exactly(hybrid), row).status.truncated_atoms, 3);
}

Model model_of_many_types(DescriptorKind kind, int types) {
  return random_model(with([&](Recipe& r) {
    r.kind = kind, r.sel.assign(types, 3), r.type_one_side = false;
    if (kind == DescriptorKind::se_atten_v2) r.embedding = {2, 96};
  }));
}

io::Frame frame_of(const std::vector<std::int32_t>& types, int atoms = 8) {
  io::Frame frame = random_frame(atoms);
  for (int i = 0; i < atoms; ++i) frame.types[i] = types[i % types.size()];
  return frame;
}

TEST_P(TypeVectors, tables_are_for_the_types_in_use_and_follow_a_new_one) {
  for (const auto kind :
       {DescriptorKind::se_e2_a, DescriptorKind::se_e3, DescriptorKind::se_a_ebd,
        DescriptorKind::se_atten, DescriptorKind::se_atten_v2, DescriptorKind::se_e3_tebd}) {
    if (backend.is_checker() && kind != DescriptorKind::se_e2_a) continue;
    SCOPED_TRACE(name_of(kind));
    const Model model = model_of_many_types(kind, 7);
    const Potential potential(model);
    const auto evaluator = backend.make(potential);
    EXPECT_TRUE(potential.awaits_types());
    std::vector<int> tables;
    for (const std::vector<std::int32_t>& types :
         {std::vector{5, 2}, {2}, {6, 5, 2}, {potential::no_type, 5}}) {
      const io::Frame frame = frame_of(types, backend.is_checker() ? 3 : 8);
      expect_close(test::evaluate(*evaluator, frame), reference(model, frame), 1e-6);
      tables.push_back(potential.report().tables.at(0).tables);
    }
    EXPECT_THAT(tables, testing::ElementsAre(
                            tables[0], tables[0],
                            testing::AllOf(testing::Gt(tables[0]), testing::Le(3 * 7)), tables[2]));
  }
}

TEST(TypesInUse, the_padding_of_an_absent_type_counts_in_each_part) {
  for (const double mean : {0.0, 0.05}) {
    Model model = random_model(with([](Recipe& r) {
      r.sel.assign(5, 4), r.type_one_side = false, r.embedding = {2, 96};
    }));
    std::vector<double>& davg = model.descriptors[0].davg;
    for (std::size_t i = 0; i < davg.size(); i += 4) davg[i] = mean;
    expect_close(on_cpu(Potential(model), frame_of({3, 1})), reference(model, frame_of({3, 1})),
                 1e-6);
  }
}

TEST(TypesInUse, reach_the_members_of_a_linear_model) {
  Model linear;
  linear.members = {{model_of_many_types(DescriptorKind::se_atten, 7), 0.5, {}}};
  linear.type_map = linear.members[0].model.type_map;
  linear.out_bias.resize(7);
  const Potential potential(linear);
  EXPECT_TRUE(potential.awaits_types());
  potential.expect_types({0, 4});
  EXPECT_EQ(potential.report().tables.at(0).tables, 4);
  const io::Frame frame = frame_of({0, 4, 6});
  EXPECT_NEAR(on_cpu(potential, frame).energy, reference(linear.members[0].model, frame).energy / 2,
              1e-6);
  EXPECT_EQ(potential.report().tables.at(0).tables, 9);
}

TEST(TypesInUse, too_many_pairs_run_without_tables_but_a_few_of_them_get_some) {
  const Model model = model_of_many_types(DescriptorKind::se_atten, 40);
  const Potential potential(model);
  EXPECT_THAT(potential.report().why_exact, testing::HasSubstr("1600 tables"));
  potential.expect_types({39, 7, potential::no_type});
  const potential::Report& report = potential.report();
  EXPECT_EQ(report.why_exact, "");
  expect_close(on_cpu(potential, frame_of({39})), reference(model, frame_of({39})), 1e-6);
  EXPECT_EQ(&potential.report(), &report);

  std::vector<std::int32_t> all(40);
  for (int type = 0; type < 40; ++type) all[type] = type;
  expect_close(on_cpu(potential, frame_of(all, 40)), reference(model, frame_of(all, 40)), 1e-11);
  EXPECT_NE(potential.report().why_exact, "");
}

}  // namespace
}  // namespace dptab::test
