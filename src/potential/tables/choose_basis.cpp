// Replaces the channels of a descriptor's tables with the fewest functions that stand for them.

#include <algorithm>
#include <numeric>

#include "core/integer_math.hpp"
#include "potential/model/shapes.hpp"
#include "potential/tables/plan.hpp"
#include "table/reduction.hpp"

namespace dptab::potential::detail {
namespace {

/// Keeps the rows of the fitting input aligned for the matrix products.
constexpr int multiple = 4;

/// Appends up to `count` evenly spread samples of `from` to `to`.
void append_some(const Samples& from, Index width, Index count, Samples& to) {
  const Index all = static_cast<Index>(from.size()) / width;
  count = std::min(count, all);
  for (Index i = 0; i < count; ++i) {
    const auto first = from.begin() + i * all / count * width;
    to.insert(to.end(), first, first + width);
  }
}

/// The samples that `basis` misses by more than `tolerance`.
Samples missed_by(const Basis& basis, const Samples& samples, double tolerance) {
  Samples missed;
  std::vector<double> coordinates(basis.size());
  std::vector<double> restored(basis.width);
  for (auto sample = samples.begin(); sample != samples.end(); sample += basis.width) {
    basis.project(&*sample, coordinates.data());
    basis.restore(coordinates.data(), restored.data());
    const auto is_close = [&](double a, double b) { return std::abs(a - b) <= tolerance; };
    if (!std::equal(restored.begin(), restored.end(), sample, is_close))
      missed.insert(missed.end(), sample, sample + basis.width);
  }
  return missed;
}

/// The search takes a time in proportion to its samples, so it gets a few for each channel, and
/// then some of those that its result misses, until there are none.
Basis basis_for(const Samples& samples, int width, double tolerance) {
  Samples chosen;
  for (Samples missed = samples;;) {
    append_some(missed, width, 4 * width + 101, chosen);
    Basis basis = find_basis(chosen, width, tolerance, multiple);
    if (basis.size() == width) return basis;
    missed = missed_by(basis, samples, 2 * tolerance);
    if (missed.empty()) return basis;
    // Below the rounding of the projection, more samples would not help.
    if (chosen.size() > samples.size()) return Basis::identity(width);
  }
}

/// Whether no table serves two types of centre, so that each type can have a basis of its own. One
/// fitting net for all then runs as one for each, which only that of an energy can.
bool is_by_centre(const Model& model, const std::vector<TableContent>& contents) {
  const auto has_one_centre = [](const TableContent& content) {
    return std::all_of(content.uses.begin(), content.uses.end(),
                       [&](const TableUse& use) { return use.centre == content.uses[0].centre; });
  };
  return (model.fitting.nets.size() > 1 || model.fitting.property == Property::energy) &&
         std::all_of(contents.begin(), contents.end(), has_one_centre);
}

/// A basis for each type of centre or one for all, and within it for each block of slots or for
/// all.
class Bases {
 public:
  Bases(int centres, int parts, int width)
      : centres_(centres),
        parts_(parts),
        width_(width),
        bases_(std::size_t{1} * centres * parts, Basis{width, {}}),
        sizes_(parts) {}

  /// Returns false as soon as a centre would have more than `most` functions.
  bool find(const std::vector<TableContent>& contents, const std::vector<Samples>& samples,
            double tolerance, int most) {
    std::vector<std::vector<std::size_t>> members(bases_.size());
    for (std::size_t i = 0; i < contents.size(); ++i) {
      if (!contents[i].uses.empty()) members[group_of(contents[i])].push_back(i);
    }
    for (std::size_t group = 0; group < bases_.size(); ++group) {
      Samples all;
      for (const std::size_t i : members[group])
        all.insert(all.end(), samples[i].begin(), samples[i].end());
      if (all.empty()) continue;
      bases_[group] = basis_for(all, width_, tolerance);
      sizes_[group % parts_] = std::max(sizes_[group % parts_], bases_[group].size());
      if (std::accumulate(sizes_.begin(), sizes_.end(), 0) > most) return false;
    }
    return widest() > 0;
  }

  /// Gives every group that has tables the channels themselves.
  void keep_channels(const std::vector<TableContent>& contents) {
    for (const TableContent& content : contents) {
      if (!content.uses.empty()) bases_[group_of(content)] = Basis::identity(width_);
    }
    std::fill(sizes_.begin(), sizes_.end(), width_);
  }

  int widest() const { return *std::max_element(sizes_.begin(), sizes_.end()); }
  const Basis& of(const TableContent& content) const { return bases_[group_of(content)]; }

  void describe(const std::vector<TableContent>& contents, DescriptorTables& result) const {
    for (std::size_t i = 0; i < contents.size(); ++i) {
      result.tables[i].basis = group_of(contents[i]) / parts_;
      result.tables[i].part = group_of(contents[i]) % parts_;
    }
    result.first_function = {0};
    std::partial_sum(sizes_.begin(), sizes_.end(), std::back_inserter(result.first_function));
    for (int t = 0; t < centres_; ++t) {
      Basis all{width_, {}};
      for (int part = 0; part < parts_; ++part) {
        const Samples& own = bases_[t * parts_ + part].vectors;
        all.vectors.insert(all.vectors.end(), own.begin(), own.end());
        all.vectors.resize(static_cast<std::size_t>(result.first_function[part + 1]) * width_);
      }
      result.functions.push_back(std::move(all));
    }
  }

 private:
  int group_of(const TableContent& content) const {
    if (content.uses.empty()) return 0;
    return content.uses[0].centre % centres_ * parts_ + content.uses[0].block % parts_;
  }

  int centres_;
  int parts_;
  int width_;
  std::vector<Basis> bases_;
  std::vector<int> sizes_;  ///< of each part, the largest for any centre
};

int centres_with_own_basis(const Model& model, const Descriptor& d,
                           const std::vector<TableContent>& contents) {
  return traits_of(d).has_axis && is_by_centre(model, contents) ? model.types() : 1;
}

std::optional<Bases> find_bases(const Model& model, const Descriptor& d,
                                const std::vector<TableContent>& contents, double tolerance,
                                const std::vector<Samples>& samples) {
  const int width = channels(d);
  const bool has_axis = traits_of(d).has_axis;
  const int centres = centres_with_own_basis(model, d, contents);
  // With a part for each block, a neighbour costs only the functions of its own, but the fitting
  // input holds those of all.
  if (const auto blocks = static_cast<int>(d.sel.size()); has_axis && blocks > 1) {
    if (Bases bases(centres, blocks, width); bases.find(contents, samples, tolerance, width))
      return bases;
  }
  if (Bases bases(centres, 1, width); bases.find(contents, samples, tolerance, width - 1))
    return bases;
  return std::nullopt;
}

/// Appends functions of zeros to each row.
std::vector<double> padded(const std::vector<double>& coefficients, Index from, Index to) {
  constexpr Index terms = TableData::coefficients_per_channel;
  const Index rows = static_cast<Index>(coefficients.size()) / (from * terms);
  std::vector<double> wider(rows * to * terms);
  for (Index row = 0; row < rows; ++row)
    std::copy_n(&coefficients[row * from * terms], from * terms, &wider[row * to * terms]);
  return wider;
}

}  // namespace

bool needs_the_channels(const Model& model) {
  const std::vector<Network>& nets = model.fitting.nets;
  return std::any_of(nets.begin(), nets.end(), [](const Network& net) {
    return !net.layers.empty() && skip_copies(net.layers[0]) > 0;
  });
}

bool may_reduce(const Model& model, const Descriptor& d,
                const std::vector<TableContent>& contents) {
  // Many networks span all channels, and the search would only take long to find that.
  constexpr int most_networks = 9;
  const bool by_centre = traits_of(d).has_axis && is_by_centre(model, contents);
  std::vector<int> networks(model.types());
  for (const TableContent& content : contents) {
    const auto has_range = [](const TableUse& use) { return use.slots == TableUse::neighbours; };
    if (std::any_of(content.uses.begin(), content.uses.end(), has_range))
      ++networks[by_centre ? content.uses[0].centre : 0];
  }
  return !needs_the_channels(model) &&
         *std::max_element(networks.begin(), networks.end()) <= most_networks;
}

void choose_basis(const Model& model, const Descriptor& d,
                  const std::vector<TableContent>& contents, double tolerance,
                  const std::vector<Samples>& samples, DescriptorTables& result) {
  const int width = channels(d);
  const std::optional<Bases> bases =
      samples.empty() ? std::nullopt : find_bases(model, d, contents, tolerance, samples);
  result.may_turn = !samples.empty() && traits_of(d).has_axis && traits_of(d).reduces_columns;
  if (bases) {
    bases->describe(contents, result);
  } else {
    Bases same(result.may_turn ? centres_with_own_basis(model, d, contents) : 1, 1, width);
    same.keep_channels(contents);
    same.describe(contents, result);
  }
  result.width =
      round_up(bases ? bases->widest() : width, traits_of(d).has_axis ? axis_slice : sum_slice);
  for (std::size_t i = 0; i < result.tables.size(); ++i) {
    std::vector<double>& coefficients = result.tables[i].coefficients;
    coefficients = bases ? project_table(coefficients, bases->of(contents[i]), result.width)
                         : padded(coefficients, width, result.width);
  }
}

}  // namespace dptab::potential::detail
