#include "io/models/pb/environment.hpp"

#include <algorithm>
#include <cmath>

#include "io/models/pb/formula.hpp"

namespace dptab::io::detail::pb {
namespace {

struct Entry {
  Element element;  ///< of an environment node
  std::optional<double> replaced;
};

/// An exclusion is a product with a mask, or for se_atten_v2 a choice by one.
Entry trace_entry(Graph& graph, Element element) {
  std::optional<double> replaced;
  while (!element.node->is_environment()) {
    const Node& node = *element.node;
    if (node.op == Op::select && node.input(0).known) {
      if (!replaced && graph.value(element.operand(0)) == 0) {
        replaced = graph.value(element.operand(2));
      }
      element = element.operand(1);
    } else if (node.op == Op::mul && node.input(1).known) {
      const double mask = graph.value(element.operand(1));
      expect(mask == 0 || mask == 1, node, "it scales the environment matrix");
      if (!replaced && mask == 0) replaced = 0;
      element = element.operand(0);
    } else {
      const std::optional<Element> source = graph.source(element);
      expect(source.has_value(), node, "the environment matrix was expected here");
      element = *source;
    }
  }
  return {element, replaced};
}

double read_radius(const Node& environment, std::string_view key) {
  const float radius = environment.def->real(key);
  expect(std::isfinite(radius), environment, "a radius is not finite");
  return as_typed(radius);
}

}  // namespace

void expect_frame_input(const Node& node, std::string_view name) {
  const Node& input = unwrapped(node);
  expect(input.op == Op::placeholder && input.def->name == name, input,
         "it changes the frame before the model sees it");
}

void read_environment(Graph& graph, const Node& environment, potential::Descriptor& descriptor) {
  const char* const inputs[] = {"t_coord", "t_type", "t_natoms", "t_box", "t_mesh"};
  for (std::size_t i = 0; i < std::size(inputs); ++i) {
    expect_frame_input(environment.input(i), inputs[i]);
  }
  for (const long slots : environment.def->integers("sel_r")) {
    expect(slots == 0, environment, "it has slots without angles (sel_r)");
  }
  const bool is_radial = environment.op == Op::environment_r;
  descriptor.rcut = read_radius(environment, is_radial ? "rcut" : "rcut_r");
  descriptor.rcut_smth = read_radius(environment, is_radial ? "rcut_smth" : "rcut_r_smth");
  descriptor.float32_switch = true;
  descriptor.sel = environment.sel;
  descriptor.davg = graph.values(environment.input(5));
  descriptor.dstd = graph.values(environment.input(6));
}

bool Slots::contains(const Slots& part) const {
  const long offset = part.first - first;
  return part.environment == environment && offset >= 0 && offset + part.count() <= count() &&
         std::equal(part.replaced.begin(), part.replaced.end(), replaced.begin() + offset);
}

Slots trace_slots(Graph& graph, int type, long count, Components taken, const SlotValue& at) {
  const Element start = trace_entry(graph, at(0, 0)).element;
  const Node& environment = *start.node;
  const long stride = environment.components();
  const long row = environment.input(5).shape[1];
  Slots slots{&environment, start.index % row / stride, {}};
  const auto expect_order = [&](bool holds) {
    expect(holds, *at(0, 0).node, "it does not take an atom's slots in their order");
  };
  expect_order(taken.first + taken.count <= stride && slots.first + count <= row / stride);
  for (long slot = 0; slot < count; ++slot) {
    const long first = graph.atom(type) * row + (slots.first + slot) * stride + taken.first;
    for (int component = 0; component < taken.count; ++component) {
      graph.spend_steps(1);
      const Entry entry = trace_entry(graph, at(slot, component));
      if (component == 0) slots.replaced.push_back(entry.replaced);
      expect_order(entry.element == Element{&environment, first + component} &&
                   entry.replaced == slots.replaced.back());
    }
  }
  return slots;
}

Slots trace_slots(Graph& graph, int type, Run run, Components taken) {
  return trace_slots(graph, type, run.count / taken.count, taken,
                     [&](long slot, int component) { return run[slot * taken.count + component]; });
}

std::optional<int> block_of(const Slots& slots) {
  const std::vector<int>& sel = slots.environment->sel;
  long first = 0;
  for (std::size_t block = 0; block < sel.size(); first += sel[block++]) {
    if (first == slots.first && sel[block] == slots.count()) return static_cast<int>(block);
  }
  return std::nullopt;
}

}  // namespace dptab::io::detail::pb
