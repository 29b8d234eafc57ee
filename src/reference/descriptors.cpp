#include <algorithm>
#include <dptab/reference/descriptors.hpp>
#include <numeric>

#include "descriptor/checks.hpp"
#include "reference/lookup.hpp"

namespace dptab::reference {
namespace {

using detail::Lookup;
using dptab::detail::DescriptorCheck;

template <int Rank>
void clear(const Output<Rank>& array) {
  std::fill_n(array.data(), array.size(), 0.0);
}

double dot(const std::vector<double>& channels, const double* other) {
  return std::inner_product(channels.begin(), channels.end(), other, 0.0);
}

/// Calls `body(atom, slot, weight, lookup)` for each slot that the fold keeps; `slot` counts from
/// the first atom's first slot.
template <class Body>
void for_each_se_a_slot(const TableData& table, const SeAInputs<double>& inputs, const Body& body) {
  const Index nnei = inputs.em_x.extent(1);
  const Index basis = inputs.em.extent(2);
  Lookup lookup(table);
  for (Index atom = 0; atom < inputs.em_x.extent(0); ++atom) {
    const Index end = (atom + 1) * nnei;
    for (Index slot = atom * nnei; slot < end; ++slot) {
      const double x = inputs.em_x.data()[slot];
      const double* em = inputs.em.data() + slot * basis;
      const bool folds = inputs.is_sorted && x == inputs.em_x.data()[end - 1] && em[1] == 0 &&
                         em[2] == 0 && em[3] == 0;
      lookup.at(x);
      body(atom, slot, folds ? static_cast<double>(end - slot) : 1.0, lookup);
      if (folds) break;
    }
  }
}

double element_or_zero(const Input<3>& array, Index index) {
  return array.given() ? array.data()[index] : 0.0;
}

// se_r and se_t_tebd differ only in their zones and in the rank of their arrays.

template <int Rank>
void pointwise_forward(const TableData& table, const Input<Rank>& x, double* out) {
  Lookup lookup(table);
  for (Index i = 0; i < x.size(); ++i) {
    lookup.at(x.data()[i]);
    std::copy(lookup.value.begin(), lookup.value.end(), out + i * table.width());
  }
}

template <int Rank>
void pointwise_grad(const TableData& table, const Input<Rank>& x, const double* dy, double* dy_dx) {
  Lookup lookup(table);
  for (Index i = 0; i < x.size(); ++i) {
    lookup.at(x.data()[i]);
    dy_dx[i] = dot(lookup.slope, dy + i * table.width());
  }
}

template <int Rank>
void pointwise_grad_grad(const TableData& table, const Input<Rank>& x, const double* direction,
                         double* dz_dy) {
  Lookup lookup(table);
  for (Index i = 0; i < x.size(); ++i) {
    lookup.at(x.data()[i]);
    for (Index m = 0; m < table.width(); ++m) {
      dz_dy[i * table.width() + m] = lookup.slope[m] * direction[i];
    }
  }
}

/// Calls `body(atom, pair, x, lookup)`; `pair` counts from the first atom's first pair.
template <class Body>
void for_each_se_t_pair(const TableData& table, const Input<3>& em_x, const Body& body) {
  Lookup lookup(table);
  for (Index pair = 0; pair < em_x.size(); ++pair) {
    lookup.at(em_x.data()[pair]);
    body(pair / (em_x.extent(1) * em_x.extent(2)), pair, em_x.data()[pair], lookup);
  }
}

}  // namespace

void se_a_forward(const TableData& table, const SeAInputs<double>& inputs, const Output<3>& out) {
  DescriptorCheck("dptab::reference::se_a_forward", table, Zones::radial)
      .se_a_inputs(inputs)
      .per_atom("out", out);
  const Index basis = inputs.em.extent(2);
  const Index width = table.width();
  clear(out);
  for_each_se_a_slot(table, inputs, [&](Index atom, Index slot, double n, const Lookup& g) {
    for (Index c = 0; c < basis; ++c) {
      for (Index m = 0; m < width; ++m) {
        const double f = 1 + element_or_zero(inputs.two_embed, slot * width + m);
        out.data()[(atom * basis + c) * width + m] +=
            n * g.value[m] * f * inputs.em.data()[slot * basis + c];
      }
    }
  });
}

void se_a_grad(const TableData& table, const SeAInputs<double>& inputs, const Input<3>& dy,
               const SeADerivatives<double>& dy_d) {
  DescriptorCheck("dptab::reference::se_a_grad", table, Zones::radial)
      .se_a_inputs(inputs)
      .per_atom("dy", dy)
      .se_a_derivatives(dy_d);
  const Index basis = inputs.em.extent(2);
  const Index width = table.width();
  clear(dy_d.em_x);
  clear(dy_d.em);
  clear(dy_d.two_embed);
  for_each_se_a_slot(table, inputs, [&](Index atom, Index slot, double n, const Lookup& g) {
    for (Index m = 0; m < width; ++m) {
      const double f = 1 + element_or_zero(inputs.two_embed, slot * width + m);
      double s = 0;
      for (Index c = 0; c < basis; ++c) {
        const double weight = dy.data()[(atom * basis + c) * width + m];
        s += inputs.em.data()[slot * basis + c] * weight;
        dy_d.em.data()[slot * basis + c] += n * g.value[m] * f * weight;
      }
      dy_d.em_x.data()[slot] += n * g.slope[m] * f * s;
      if (inputs.two_embed.given()) dy_d.two_embed.data()[slot * width + m] = n * g.value[m] * s;
    }
  });
}

void se_a_grad_grad(const TableData& table, const SeAInputs<double>& inputs,
                    const SeADerivatives<const double>& dz_dy_d, const Output<3>& dz_dy) {
  DescriptorCheck("dptab::reference::se_a_grad_grad", table, Zones::radial)
      .se_a_inputs(inputs)
      .se_a_derivatives(dz_dy_d)
      .per_atom("dz_dy", dz_dy);
  const Index basis = inputs.em.extent(2);
  const Index width = table.width();
  clear(dz_dy);
  for_each_se_a_slot(table, inputs, [&](Index atom, Index slot, double n, const Lookup& g) {
    for (Index c = 0; c < basis; ++c) {
      for (Index m = 0; m < width; ++m) {
        const double f = 1 + element_or_zero(inputs.two_embed, slot * width + m);
        const double change = g.slope[m] * f * dz_dy_d.em_x.data()[slot] +
                              g.value[m] * element_or_zero(dz_dy_d.two_embed, slot * width + m);
        dz_dy.data()[(atom * basis + c) * width + m] +=
            n * (g.value[m] * f * dz_dy_d.em.data()[slot * basis + c] +
                 change * inputs.em.data()[slot * basis + c]);
      }
    }
  });
}

void se_r_forward(const TableData& table, const Input<2>& em, const Output<3>& out) {
  DescriptorCheck("dptab::reference::se_r_forward", table, Zones::radial)
      .lookups("em", em)
      .per_lookup_and_channel("out", out);
  pointwise_forward(table, em, out.data());
}

void se_r_grad(const TableData& table, const Input<2>& em, const Input<3>& dy,
               const Output<2>& dy_dem) {
  DescriptorCheck("dptab::reference::se_r_grad", table, Zones::radial)
      .lookups("em", em)
      .per_lookup_and_channel("dy", dy)
      .per_lookup("dy_dem", dy_dem);
  pointwise_grad(table, em, dy.data(), dy_dem.data());
}

void se_r_grad_grad(const TableData& table, const Input<2>& em, const Input<2>& dz_dy_dem,
                    const Output<3>& dz_dy) {
  DescriptorCheck("dptab::reference::se_r_grad_grad", table, Zones::radial)
      .lookups("em", em)
      .per_lookup("dz_dy_dem", dz_dy_dem)
      .per_lookup_and_channel("dz_dy", dz_dy);
  pointwise_grad_grad(table, em, dz_dy_dem.data(), dz_dy.data());
}

void se_t_forward(const TableData& table, const Input<3>& em_x, const Output<2>& out) {
  DescriptorCheck("dptab::reference::se_t_forward", table, Zones::angular)
      .lookups("em_x", em_x)
      .per_atom("out", out);
  const Index width = table.width();
  clear(out);
  for_each_se_t_pair(table, em_x, [&](Index atom, Index /*pair*/, double x, const Lookup& g) {
    for (Index m = 0; m < width; ++m) out.data()[atom * width + m] += x * g.value[m];
  });
}

void se_t_grad(const TableData& table, const Input<3>& em_x, const Input<2>& dy,
               const Output<3>& dy_dem_x, const Output<3>& dy_dem) {
  DescriptorCheck("dptab::reference::se_t_grad", table, Zones::angular)
      .lookups("em_x", em_x)
      .per_atom("dy", dy)
      .per_lookup("dy_dem_x", dy_dem_x)
      .per_lookup("dy_dem", dy_dem);
  for_each_se_t_pair(table, em_x, [&](Index atom, Index pair, double x, const Lookup& g) {
    dy_dem_x.data()[pair] = x * dot(g.slope, dy.data() + atom * table.width());
    dy_dem.data()[pair] = dot(g.value, dy.data() + atom * table.width());
  });
}

void se_t_grad_grad(const TableData& table, const Input<3>& em_x, const Input<3>& dz_dy_dem_x,
                    const Input<3>& dz_dy_dem, const Output<2>& dz_dy) {
  DescriptorCheck("dptab::reference::se_t_grad_grad", table, Zones::angular)
      .lookups("em_x", em_x)
      .per_lookup("dz_dy_dem_x", dz_dy_dem_x)
      .per_lookup("dz_dy_dem", dz_dy_dem)
      .per_atom("dz_dy", dz_dy);
  const Index width = table.width();
  clear(dz_dy);
  for_each_se_t_pair(table, em_x, [&](Index atom, Index pair, double x, const Lookup& g) {
    for (Index m = 0; m < width; ++m) {
      dz_dy.data()[atom * width + m] +=
          g.value[m] * dz_dy_dem.data()[pair] + x * g.slope[m] * dz_dy_dem_x.data()[pair];
    }
  });
}

void se_t_tebd_forward(const TableData& table, const Input<3>& em_x, const Output<4>& out) {
  DescriptorCheck("dptab::reference::se_t_tebd_forward", table, Zones::angular)
      .lookups("em_x", em_x)
      .per_lookup_and_channel("out", out);
  pointwise_forward(table, em_x, out.data());
}

void se_t_tebd_grad(const TableData& table, const Input<3>& em_x, const Input<4>& dy,
                    const Output<3>& dy_dem_x) {
  DescriptorCheck("dptab::reference::se_t_tebd_grad", table, Zones::angular)
      .lookups("em_x", em_x)
      .per_lookup_and_channel("dy", dy)
      .per_lookup("dy_dem_x", dy_dem_x);
  pointwise_grad(table, em_x, dy.data(), dy_dem_x.data());
}

void se_t_tebd_grad_grad(const TableData& table, const Input<3>& em_x, const Input<3>& dz_dy_dem_x,
                         const Output<4>& dz_dy) {
  DescriptorCheck("dptab::reference::se_t_tebd_grad_grad", table, Zones::angular)
      .lookups("em_x", em_x)
      .per_lookup("dz_dy_dem_x", dz_dy_dem_x)
      .per_lookup_and_channel("dz_dy", dz_dy);
  pointwise_grad_grad(table, em_x, dz_dy_dem_x.data(), dz_dy.data());
}

}  // namespace dptab::reference
