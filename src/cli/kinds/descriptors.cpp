// The kinds se_a, se_r, se_t and se_t_tebd; docs/case-files.md gives their datasets.

#include <algorithm>
#include <cmath>

#include "cli/console.hpp"
#include "cli/kinds/descriptor_engines.hpp"
#include "cli/registry.hpp"

namespace dptab::cli {
namespace {

using io::Extents;

struct Field {
  std::string name;
  Extents shape;
};
using Fields = std::vector<Field>;

Case::Names names_of(const Fields& fields) {
  Case::Names names;
  for (const Field& field : fields) names.push_back(field.name);
  return names;
}

Extents with(Extents shape, Index last) {
  shape.push_back(last);
  return shape;
}

/// The arrays of a case, with the shapes that its table and first input imply.
struct Layout {
  Fields inputs;  ///< the first holds the inputs of the table
  Extents out;
  /// What follows "dy_d" and "dz_dy_d" in the names of the derivatives, and their shapes.
  Fields derivatives;

  Fields named(const std::string& prefix) const {
    Fields fields = derivatives;
    for (Field& field : fields) field.name.insert(0, prefix);
    return fields;
  }
};

Layout se_a_layout(const Case& item, Index width) {
  const Extents slots = item.shape_of("em_x", 2, "(nloc, nnei)");
  const Index basis = item.shape_of("em", 3, "(nloc, nnei, basis)")[2];
  if (basis != 4 && basis != 9 && basis != 16 && basis != 25) {
    throw Error(detail::concat(item.group().where("em"),
                               ": the last extent must be 4, 9, 16 or 25, got ", basis));
  }
  const Fields inputs{{"em_x", slots}, {"em", with(slots, basis)}};
  Layout layout{inputs, {slots[0], basis, width}, inputs};
  if (item.group().has("dz_dy_dtwo")) item.has_pass({"dz_dy_dtwo", "two_embed"}, {});
  if (item.has_pass({"two_embed"}, {"dy_dtwo"})) {
    layout.inputs.push_back({"two_embed", with(slots, width)});
    layout.derivatives.push_back({"two", with(slots, width)});
  }
  return layout;
}

Layout layout_of(const Case& item, Descriptor descriptor, Index width) {
  if (descriptor == Descriptor::se_a) return se_a_layout(item, width);
  if (descriptor == Descriptor::se_r) {
    const Extents slots = item.shape_of("em", 2, "(nloc, nnei)");
    return {{{"em", slots}}, with(slots, width), {{"em", slots}}};
  }
  const Extents pairs = item.shape_of("em_x", 3, "(nloc, nnei_i, nnei_j)");
  if (item.group().has("em")) item.require_shape("em", pairs);
  const Field em_x{"em_x", pairs};
  if (descriptor == Descriptor::se_t_tebd) return {{em_x}, with(pairs, width), {em_x}};
  return {{em_x}, {pairs[0], width}, {em_x, {"em", pairs}}};
}

struct PassPlan {
  Pass pass;
  Fields inputs;  ///< beyond those of the layout
  Fields results;
};

/// The passes whose inputs are there. Faults of shape and size show here, before any is computed.
std::vector<PassPlan> plan_passes(const Case& item, const Layout& layout, std::size_t real_bytes) {
  std::vector<PassPlan> plans;
  for (const PassPlan& plan :
       {PassPlan{Pass::forward, {}, {{"out", layout.out}}},
        PassPlan{Pass::grad, {{"dy", layout.out}}, layout.named("dy_d")},
        PassPlan{Pass::grad_grad, layout.named("dz_dy_d"), {{"dz_dy", layout.out}}}}) {
    if (!item.has_pass(names_of(plan.inputs), names_of(plan.results))) continue;
    for (const Fields* inputs : {&layout.inputs, &plan.inputs}) {
      for (const Field& input : *inputs) item.require_shape(input.name, input.shape);
    }
    for (const Fields* fields : {&layout.inputs, &plan.inputs, &plan.results}) {
      for (const Field& field : *fields) {
        io::detail::require_memory(item.group().where(field.name), field.shape, real_bytes);
      }
    }
    plans.push_back(plan);
  }
  return plans;
}

TableData rounded_to_float(const Case& item, const TableData& table) {
  const std::vector<float> rounded = item.group().read<float>("table").values;
  return {table.zones(), table.info(), table.width(),
          std::vector<double>(rounded.begin(), rounded.end()), UnevenSteps::as_deepmd};
}

void compute(const Case& item, const DescriptorCall& call, NamedArrays<double>& arrays) {
  if (item.settings().reference) return call.on_reference(arrays);
  call.on_kernels(item.settings().space, arrays);
}

void compute(const Case& item, const DescriptorCall& call, NamedArrays<float>& arrays) {
  if (!item.settings().reference) return call.on_kernels(item.settings().space, arrays);
  // The reference has only double arithmetic, so it gives the best that float storage allows.
  NamedArrays<double> wide;
  for (const auto& [name, array] : arrays) {
    wide[name] = item.output<double>(name, array.shape);
    std::copy(array.values.begin(), array.values.end(), wide[name].values.begin());
  }
  call.on_reference(wide);
  for (const auto& [name, array] : wide) {
    std::copy(array.values.begin(), array.values.end(), arrays[name].values.begin());
  }
}

/// se_r's `out` summed over each atom's slots, which a file may store in its place.
template <class Real>
io::Array<Real> sum_over_slots(const Case& item, const io::Array<Real>& out) {
  const Index nnei = out.shape[1];
  const Index width = out.shape[2];
  io::Array<Real> sums = item.output<Real>("out_sum", {out.shape[0], width});
  for (Index i = 0; i < static_cast<Index>(sums.values.size()); ++i) {
    double sum = 0;
    for (Index j = 0; j < nnei; ++j) sum += out.values[(i / width * nnei + j) * width + i % width];
    sums.values[i] = static_cast<Real>(sum);
  }
  return sums;
}

/// Float holds a table's input x to 2^-24 |x|, and an angular table's inputs reach the hundreds.
/// This allows for a result that changes by ten times its scale per unit of x. Beyond the table the
/// function is linear, so larger inputs cost no more.
template <class Real>
double f32_tolerance(const std::vector<Real>& table_inputs, const TableInfo& info) {
  constexpr double widest = 1e-3;
  double largest = 0;
  for (const double x : table_inputs) largest = std::max(largest, std::abs(x));
  largest = std::min(largest, std::max(std::abs(info.lower), std::abs(info.max)));
  return std::clamp(10 * 0x1p-24 * largest, Rule::f32_tolerance, widest);
}

template <class Real>
void run_passes(const Case& item, Descriptor descriptor, const TableData& table) {
  const Layout layout = layout_of(item, descriptor, table.width());
  const std::vector<PassPlan> plans = plan_passes(item, layout, sizeof(Real));
  const bool is_sorted = descriptor == Descriptor::se_a && item.flag("is_sorted", false);
  const bool narrow = std::is_same_v<Real, float> || item.any_narrow({"table", "table_info"}) ||
                      item.any_narrow(names_of(layout.inputs));

  NamedArrays<Real> arrays;
  for (const Field& input : layout.inputs) arrays[input.name] = item.group().read<Real>(input.name);
  for (const PassPlan& plan : plans) {
    for (const Field& input : plan.inputs) arrays[input.name] = item.group().read<Real>(input.name);
    for (const Field& result : plan.results) {
      arrays[result.name] = item.output<Real>(result.name, result.shape);
    }
    compute(item, DescriptorCall{descriptor, plan.pass, is_sorted, table}, arrays);

    const bool single = narrow || item.any_narrow(names_of(plan.inputs));
    const Rule rule =
        Rule::scaled(single ? f32_tolerance(arrays.at(layout.inputs[0].name).values, table.info())
                            : Rule::f64_tolerance);
    for (const Field& result : plan.results) item.emit(result.name, arrays.at(result.name), rule);
    if (descriptor == Descriptor::se_r && plan.pass == Pass::forward &&
        item.group().has("out_sum")) {
      item.emit("out_sum", sum_over_slots(item, arrays.at("out")), rule);
    }
    for (const Fields* fields : {&plan.inputs, &plan.results}) {
      for (const Field& field : *fields) arrays.erase(field.name);
    }
  }
}

void run_case(const Case& item, Descriptor descriptor) {
  const TableData table = io::read_table(item.group(), UnevenSteps::as_deepmd);
  if (table.has_shifted_rows()) {
    warn(item.group().where("table_info") +
         ": a step does not divide its zone, so later rows are shifted, as in DeePMD-kit");
  }
  if (item.settings().precision == Precision::f32) {
    run_passes<float>(item, descriptor, rounded_to_float(item, table));
  } else {
    run_passes<double>(item, descriptor, table);
  }
}

Kind kind(const char* name, const char* table_input, Descriptor descriptor) {
  return {name, {"table", table_input}, [=](const Case& item) { run_case(item, descriptor); }};
}

}  // namespace

std::vector<Kind> descriptor_kinds() {
  return {kind("se_a", "em_x", Descriptor::se_a), kind("se_r", "em", Descriptor::se_r),
          kind("se_t", "em_x", Descriptor::se_t), kind("se_t_tebd", "em_x", Descriptor::se_t_tebd)};
}

}  // namespace dptab::cli
