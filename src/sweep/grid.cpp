#include "sweep/grid.hpp"

#include <algorithm>

#include "tuning/operations.hpp"

namespace dptab::sweep {
namespace {

using detail::Family;
using detail::Operation;
using detail::Scalar;
using detail::Variant;

/// A kind's values in the full grid and in the quick one, which skips it if it has no widths.
struct Axes {
  Operation operation;
  Variant variant;
  std::vector<int> widths, quick_widths;
  std::vector<int> neighbours, quick_neighbours;
};

std::vector<Axes> all_axes() {
  std::vector<Axes> all;
  const auto add_passes = [&](Operation forward, int passes, const Axes& axes) {
    for (int pass = 0; pass < passes; ++pass) {
      all.push_back(axes);
      all.back().operation = static_cast<Operation>(static_cast<int>(forward) + pass);
      // Only training needs second derivatives.
      if (pass == 2) all.back().quick_widths.clear();
    }
  };
  const Operation se_a = Operation::se_a_forward;
  add_passes(se_a, 3,
             {se_a, Variant::plain, {16, 32, 64, 100, 128, 256}, {32, 100}, {8, 46, 138}, {46}});
  add_passes(se_a, 2, {se_a, Variant::reduced, {100, 128}, {}, {46, 138}, {}});
  add_passes(se_a, 2, {se_a, Variant::two_embed, {32, 100}, {}, {46, 120}, {}});
  const Operation se_r = Operation::se_r_forward;
  add_passes(se_r, 3, {se_r, Variant::plain, {8, 20, 32, 64, 128}, {20, 64}, {8, 92}, {92}});
  const Operation se_t = Operation::se_t_forward;
  add_passes(se_t, 3, {se_t, Variant::plain, {8, 32, 100}, {8, 32}, {64, 400, 1600}, {64, 1600}});

  const std::vector<int> rows{64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384};
  const std::vector<int> few_rows{128, 1024, 4096};
  for (const Operation operation : {Operation::rms_norm, Operation::layer_norm}) {
    all.push_back({operation, Variant::plain, rows, few_rows, {0}, {0}});
    all.push_back({operation, Variant::quantized, rows, {}, {0}, {0}});
  }
  all.push_back({Operation::softmax, Variant::plain, rows, few_rows, {0}, {0}});
  for (const Operation operation : {Operation::rms_norm_backward, Operation::layer_norm_backward,
                                    Operation::softmax_backward}) {
    all.push_back({operation, Variant::plain, rows, {}, {0}, {0}});
  }
  all.push_back({Operation::group_quantize, Variant::plain, {32, 64, 128, 256}, {128}, {0}, {0}});
  all.push_back({Operation::scan, Variant::plain, {1}, {1}, {0}, {0}});
  return all;
}

/// Up to where a device is full, or the arrays would take more than about 2 GB.
std::vector<Index> usual_items(const Line& line, bool full) {
  const Family family = detail::info_of(line.kind.operation).family;
  const Index lookups = std::max(line.neighbours, 1);
  Index first = 192;
  Index last = 49152;
  Index per_item = 10 * lookups + Index{4} * line.width;
  if (family == Family::model) {
    if (!full) return {192, 768, 3072, 12288};
    return {64, 192, 384, 768, 1536, 3072, 12288, 49152};
  }
  if (family == Family::pointwise) {
    first = std::max<Index>(4096 / lookups, 1);
    last = 1024 * first;
    per_item = lookups * (line.width + 2);
  } else if (is_se_t(line.kind.operation)) {
    last = 12288;
  } else if (family == Family::rows) {
    first = line.kind.operation == Operation::group_quantize ? 256 : 32;
    last = Index{1} << 20;
    per_item = Index{4} * line.width;
  } else if (family == Family::scan) {
    first = 1024;
    last = Index{1} << 26;
    per_item = 2;
  } else if (line.kind.variant == Variant::two_embed) {
    per_item += 2 * lookups * line.width;
  }
  last = std::clamp<Index>((Index{1} << 28) / per_item, 1, last);
  // The last rule serves all larger sizes, so its own must be far beyond the caches.
  std::vector<Index> items;
  for (Index size = first; 2 * size <= last; size *= full ? 4 : 16) items.push_back(size);
  items.push_back(last);
  return items;
}

template <class T>
bool allows(const std::vector<T>& chosen, T value) {
  return chosen.empty() || std::find(chosen.begin(), chosen.end(), value) != chosen.end();
}

template <class T>
std::vector<T> ascending(std::vector<T> values) {
  std::sort(values.begin(), values.end());
  values.erase(std::unique(values.begin(), values.end()), values.end());
  return values;
}

/// Adds `line` for each selected scalar type, unless it is there already.
void add_line(std::vector<Line>& lines, Line line, const Selection& selection) {
  if (!allows(selection.operations, line.kind.operation)) return;
  // Beyond these, the table and the reference's results would exhaust the host.
  if (line.neighbours > 0 && (line.width > 8192 || Index{line.width} * line.neighbours > 1 << 24)) {
    throw Error(detail::concat(detail::rule_name(line.kind.operation),
                               " can be tuned up to a width of ",
                               "8192 and 2^24 values per atom, not at ", line.width, " with ",
                               line.neighbours, " neighbours; choose operations with --operation"));
  }
  line.items =
      selection.items.empty() ? usual_items(line, selection.full) : ascending(selection.items);
  for (const std::string& name : detail::names_of<Scalar>()) {
    const Scalar scalar = line.kind.scalar = *detail::named<Scalar>(name);
    if (!exists(line.kind)) continue;
    const auto same = [&](const Line& other) {
      return other.kind == line.kind && other.width == line.width &&
             other.neighbours == line.neighbours;
    };
    if (allows(selection.scalars, scalar) && std::none_of(lines.begin(), lines.end(), same)) {
      lines.push_back(line);
    }
  }
}

void add_descriptor_lines(std::vector<Line>& lines, const potential::Descriptor& d,
                          const Selection& selection) {
  using Kind = potential::DescriptorKind;
  const auto used = std::find_if(d.embeddings.begin(), d.embeddings.end(),
                                 [](const auto& network) { return !network.layers.empty(); });
  if (used == d.embeddings.end()) return;
  // No kernel of the library takes type vectors as inputs, or sums those of pairs.
  if (d.kind == Kind::se_e3_tebd || used->layers[0].inputs > 1) return;
  const Operation forward = d.kind == Kind::se_r    ? Operation::se_r_forward
                            : d.kind == Kind::se_e3 ? Operation::se_t_forward
                                                    : Operation::se_a_forward;
  const Variant variant = d.strip.layers.empty() ? Variant::plain : Variant::two_embed;
  std::vector<int> lookups;
  for (const int slots : d.sel) {
    for (const int others : d.kind == Kind::se_e3 ? d.sel : std::vector<int>{1}) {
      if (slots * others > 0) lookups.push_back(slots * others);
    }
  }
  for (const int neighbours : ascending(lookups)) {
    for (int pass = 0; pass < (selection.full ? 3 : 2); ++pass) {
      const auto operation = static_cast<Operation>(static_cast<int>(forward) + pass);
      add_line(lines,
               {{operation, Scalar::f64, variant}, used->layers.back().outputs, neighbours, {}, {}},
               selection);
    }
  }
}

}  // namespace

std::vector<Line> kernel_lines(const Selection& selection) {
  std::vector<Line> lines;
  for (const Axes& axes : all_axes()) {
    // An operation that is asked for by name is measured even where the quick grid skips it.
    const bool named = !selection.operations.empty() && axes.variant == Variant::plain;
    if (!selection.full && axes.quick_widths.empty() && !named) continue;
    const bool quick = !selection.full && !axes.quick_widths.empty();
    std::vector<int> widths = quick ? axes.quick_widths : axes.widths;
    std::vector<int> neighbours = quick ? axes.quick_neighbours : axes.neighbours;
    if (!selection.widths.empty() && axes.operation != Operation::scan) widths = selection.widths;
    if (!selection.neighbours.empty() && neighbours[0] != 0) neighbours = selection.neighbours;
    for (const int width : ascending(widths)) {
      for (const int count : ascending(neighbours)) {
        add_line(lines, {{axes.operation, Scalar::f64, axes.variant}, width, count, {}, {}},
                 selection);
      }
    }
  }
  std::stable_sort(lines.begin(), lines.end(),
                   [](const Line& a, const Line& b) { return a.kind.key() < b.kind.key(); });
  return lines;
}

std::vector<Line> model_lines(const potential::Model& model, const Selection& selection) {
  std::vector<Line> lines;
  for (const Operation operation : {Operation::model_forward, Operation::model_backward}) {
    // A step is checked by its forces, and a linear model's kernels are those of its members.
    if (!model.descriptors.empty() && model.tensor_size() == 0)
      add_line(lines, {{operation}, 1, 0, {}, {}}, selection);
  }
  std::shared_ptr<const potential::Potential> in_double;
  std::shared_ptr<const potential::Potential> mixed;
  for (Line& line : lines) {
    const bool is_mixed = line.kind.scalar == Scalar::f32;
    auto& built = is_mixed ? mixed : in_double;
    potential::Options options;
    options.precision = is_mixed ? potential::Precision::mixed : potential::Precision::f64;
    // A recorded step would keep the launches of an earlier candidate.
    options.replay = false;
    if (!built) built = std::make_shared<potential::Potential>(model, options);
    line.potential = built;
  }
  for (const potential::Descriptor& d : model.descriptors)
    add_descriptor_lines(lines, d, selection);
  for (const potential::Member& member : model.members) {
    const std::vector<Line> own = model_lines(member.model, selection);
    lines.insert(lines.end(), own.begin(), own.end());
  }
  return lines;
}

}  // namespace dptab::sweep
