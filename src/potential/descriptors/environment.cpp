#include "potential/descriptors/environment.hpp"

#include "potential/model/shapes.hpp"
#include "potential/tables/type_vectors.hpp"

namespace dptab::potential::detail {

Statistics::Statistics(const Descriptor& d) {
  const std::size_t spacing = 4 / traits_of(d).components;
  avg.resize(d.davg.size() * spacing);
  inv_std.resize(avg.size());
  for (std::size_t i = 0; i < d.davg.size(); ++i) {
    avg[i * spacing] = d.davg[i];
    inv_std[i * spacing] = 1 / d.dstd[i];
  }
}

Environment upload_environment(const Model& model, const Descriptor& d, int first_column,
                               Uploader& uploader, const TypeSet& in_use) {
  const int types = model.types();
  const KindTraits traits = traits_of(d);
  const Statistics statistics(d);
  TypeVectors vectors{nullptr, output_width(d.type_embedding),
                      traits.embeds_types ? type_inputs(d) : 0, inner_type_columns(model, d)};
  if (vectors.inputs + vectors.columns > 0)
    vectors.values = uploader.put("dptab::environment::type_vectors", type_vectors(d, types));
  const auto is_excluded = [&](int t, int u) -> std::uint8_t {
    return contains(d.exclude_types, t, u);
  };
  return {switch_of(d),
          types,
          static_cast<int>(d.sel.size()),
          slots(d),
          channels(d),
          traits.has_axis ? d.axis_neuron : 0,
          first_column,
          divisor(d),
          uploader.put("dptab::environment::first_slot", first_slots(d)),
          uploader.put("dptab::environment::avg", statistics.avg),
          uploader.put("dptab::environment::inv_std", statistics.inv_std),
          uploader.put_pairs("dptab::environment::excluded", types, is_excluded),
          uploader.put("dptab::environment::excluded_row", d.excluded_row),
          traits.gated ? uploader.put("dptab::environment::strips",
                                      strip_values(d, types, types + 1, channels(d), in_use))
                       : nullptr,
          vectors,
          d.padding_type,
          d.smooth,
          shares_one_list(model) ? INFINITY : d.rcut * d.rcut};
}

}  // namespace dptab::potential::detail
