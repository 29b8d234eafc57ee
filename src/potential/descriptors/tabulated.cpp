#include "potential/descriptors/tabulated.hpp"

#include "potential/dense/layer.hpp"
#include "potential/descriptors/environment.hpp"
#include "potential/model/shapes.hpp"
#include "potential/tables/type_vectors.hpp"

namespace dptab::potential::detail {
namespace {

template <class Real>
const PairConstants<Real>* upload_pairs(const StageSource& source) {
  const Descriptor& d = source.descriptor;
  const KindTraits traits = traits_of(d);
  const int types = source.model.types();
  const Statistics statistics(d);
  const std::vector<TableAddress> addresses = addresses_of(*source.tables);
  const std::vector<int> first = first_slots(d);
  const auto constants = [&](int t, int u, bool padding) {
    const int block = traits.slots_by_type ? u : 0;
    PairConstants<Real> pair{};
    pair.sel = d.sel[block];
    pair.table = addresses[source.tables->table_of[((padding ? types : 0) + t) * types + u]];
    pair.excluded = !padding && contains(d.exclude_types, t, u);
    if (pair.sel == 0) return pair;
    const int at = (t * slots(d) + first[block]) * 4;
    for (int c = 0; c < 4; ++c) {
      const double shift = !pair.excluded ? -statistics.avg[at + c] * statistics.inv_std[at + c]
                           : d.excluded_row.empty() ? 0
                                                    : d.excluded_row[t];
      pair.scale[c] = pair.excluded ? 0 : static_cast<Real>(statistics.inv_std[at + c]);
      pair.shift[c] = static_cast<Real>(shift);
      if (c == 0) pair.input_shift = static_cast<Real>(shift - pair.table.origin);
    }
    pair.weight = static_cast<Real>(
        1.0 / (traits.sum_divisor * (traits.embeds_pairs ? pair.sel : divisor(d))));
    return pair;
  };
  std::vector<PairConstants<Real>> pairs;
  pairs.reserve(2 * types * types);
  for (int i = 0; i < 2 * types * types; ++i)
    pairs.push_back(constants(i / types % types, i % types, i >= types * types));
  return source.uploader.put("dptab::tables::pairs", pairs);
}

}  // namespace

template <class Real>
TabulatedDescriptor<Real> upload_tabulated(const StageSource& source, int lanes) {
  const Descriptor& d = source.descriptor;
  const DescriptorTables& tables = *source.tables;
  Uploader& uploader = source.uploader;
  const KindTraits traits = traits_of(d);
  const int types = source.model.types();
  const SlicedTables<Real> sliced =
      upload_sliced<Real>(tables, traits.has_axis ? axis_slice : sum_slice, uploader, lanes);
  const int functions = tables.first_function.back();
  const int axis = traits.has_axis ? d.axis_neuron : 0;
  std::vector<double> shares;
  std::vector<ProductRow> rows;
  static_assert((max_tabulated_channels - 1) * max_tabulated_channels <= UINT16_MAX);
  for (const Products& products : tables.products) {
    shares.insert(shares.end(), products.shares.begin(), products.shares.end());
    const std::vector<int>& first = products.first_column;
    for (int k = 0; k < functions; ++k)
      rows.push_back({static_cast<std::uint16_t>(first[k]),
                      static_cast<std::uint16_t>(first[k + 1] - first[k])});
  }
  return {switch_in<Real>(d),
          types,
          static_cast<int>(tables.first_function.size()) - 1,
          functions,
          axis,
          source.first_column,
          tables.products.empty() ? 0 : tables.products[0].first_column.back(),
          uploader.put("dptab::tables::first_function", tables.first_function),
          put_as<Real>(uploader, "dptab::tables::axis_channels", shares),
          uploader.put("dptab::tables::product_rows", rows),
          tables.functions.size() > 1 ? functions : 0,
          upload_pairs<Real>(source),
          sliced,
          tables.gated ? put_as<Real>(uploader, "dptab::tables::strips",
                                      strip_values(d, types, types, sliced.width))
                       : nullptr,
          pads_by_first_atom(d)};
}

template decltype(upload_tabulated<float>) upload_tabulated<float>;
template decltype(upload_tabulated<double>) upload_tabulated<double>;

}  // namespace dptab::potential::detail
