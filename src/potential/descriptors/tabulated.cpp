#include "potential/descriptors/tabulated.hpp"

#include "potential/dense/layer.hpp"
#include "potential/descriptors/environment.hpp"
#include "potential/descriptors/type_vectors.hpp"
#include "potential/model/shapes.hpp"

namespace dptab::potential::detail {
namespace {

const PairConstants* upload_pairs(const StageSource& source) {
  const Descriptor& d = source.descriptor;
  const KindTraits traits = traits_of(d);
  const int types = source.model.types();
  const Statistics statistics(d);
  const std::vector<TableAddress> addresses = addresses_of(*source.tables);
  const std::vector<int> first = first_slots(d);
  return source.uploader.put_pairs("dptab::tables::pairs", types, [&](int t, int u) {
    const int block = traits.slots_by_type ? u : 0;
    PairConstants pair{};
    pair.sel = d.sel[block];
    pair.table = addresses[source.tables->table_of[network_index(d, types, t, u)]];
    pair.excluded = contains(d.exclude_types, t, u);
    pair.excluded_row = d.excluded_row.empty() ? 0 : d.excluded_row[t];
    if (pair.sel == 0) return pair;
    const int at = (t * slots(d) + first[block]) * 4;
    std::copy_n(&statistics.avg[at], 4, pair.avg);
    std::copy_n(&statistics.inv_std[at], 4, pair.inv_std);
    pair.weight = 1.0 / (traits.sum_divisor * (traits.embeds_pairs ? pair.sel : divisor(d)));
    return pair;
  });
}

}  // namespace

template <class Real>
TabulatedDescriptor<Real> upload_tabulated(const StageSource& source) {
  const Descriptor& d = source.descriptor;
  const DescriptorTables& tables = *source.tables;
  Uploader& uploader = source.uploader;
  const KindTraits traits = traits_of(d);
  const int types = source.model.types();
  const SlicedTables<Real> sliced =
      upload_sliced<Real>(tables, traits.has_axis ? axis_slice : sum_slice, uploader);
  const int functions = tables.first_function.back();
  const int axis = traits.has_axis ? d.axis_neuron : 0;
  std::vector<double> shares;
  for (const Basis& all : tables.functions) {
    for (int k = 0; k < functions; ++k) shares.insert(shares.end(), all[k], all[k] + axis);
  }
  return {switch_of(d),
          types,
          static_cast<int>(tables.first_function.size()) - 1,
          functions,
          axis,
          source.first_column,
          uploader.put("dptab::tables::first_function", tables.first_function),
          put_as<Real>(uploader, "dptab::tables::axis_channels", shares),
          tables.functions.size() > 1 ? functions * axis : 0,
          upload_pairs(source),
          sliced,
          traits.gated ? put_as<Real>(uploader, "dptab::tables::strips",
                                      strip_values(d, types, types, sliced.width))
                       : nullptr};
}

template decltype(upload_tabulated<float>) upload_tabulated<float>;
template decltype(upload_tabulated<double>) upload_tabulated<double>;

}  // namespace dptab::potential::detail
