#include "descriptor_case.hpp"

#include <dptab/reference/descriptors.hpp>
#include <random>

namespace dptab::benchmark {
namespace {

TableData with_width(const TableData& table, Index width) {
  std::vector<double> coefficients;
  for (Index row = 0; row < table.rows(); ++row) {
    for (Index m = 0; m < width; ++m) {
      const double* source = &table.coefficients()[(row * table.width() + m % table.width()) * 6];
      coefficients.insert(coefficients.end(), source, source + 6);
    }
  }
  return {table.zones(), table.info(), width, coefficients};
}

void cut_axis(io::Array<double>& array, std::size_t axis, Index length) {
  Index inner = 1;
  for (std::size_t later = axis + 1; later < array.shape.size(); ++later) {
    inner *= array.shape[later];
  }
  std::vector<double> kept;
  for (std::size_t i = 0; i < array.values.size(); ++i) {
    if (static_cast<Index>(i) / inner % array.shape[axis] < length) kept.push_back(array.values[i]);
  }
  array.shape[axis] = std::min(array.shape[axis], length);
  array.values = std::move(kept);
}

void add_reference_results(DescriptorCase& c) {
  auto& a = c.arrays;
  const io::Extents x = c.lookups();
  const Index width = c.table.width();
  const io::Extents out = c.kind == "se_a"   ? io::Extents{x.at(0), a["em"].shape.at(2), width}
                          : c.kind == "se_r" ? io::Extents{x.at(0), x.at(1), width}
                                             : io::Extents{x.at(0), width};
  a["out"] = a["dy"] = io::allocate<double>("out", out);
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): repeatable on purpose
  for (double& value : a["dy"].values) value = std::uniform_real_distribution<float>(-1, 1)(random);
  a["dy_dem"] = a["em"];

  using io::ref;
  if (c.kind == "se_r") {
    reference::se_r_forward(c.table, ref<2>(a["em"]), ref<3>(a["out"]));
    reference::se_r_grad(c.table, ref<2>(a["em"]), ref<3>(a["dy"]), ref<2>(a["dy_dem"]));
    return;
  }
  a["dy_dem_x"] = a["em_x"];
  if (c.kind == "se_t") {
    reference::se_t_forward(c.table, ref<3>(a["em_x"]), ref<2>(a["out"]));
    reference::se_t_grad(c.table, ref<3>(a["em_x"]), ref<2>(a["dy"]), ref<3>(a["dy_dem_x"]),
                         ref<3>(a["dy_dem"]));
    return;
  }
  const SeAInputs<double> inputs{ref<2>(a["em_x"]), ref<3>(a["em"]), {}, c.is_sorted};
  reference::se_a_forward(c.table, inputs, ref<3>(a["out"]));
  reference::se_a_grad(c.table, inputs, ref<3>(a["dy"]),
                       {ref<2>(a["dy_dem_x"]), ref<3>(a["dy_dem"])});
}

}  // namespace

DescriptorCase read_descriptor_case(const io::Group& group, Index neighbours, Index width) {
  DescriptorCase c{group.text("kind"),
                   io::read_table(group),
                   group.has_attribute("is_sorted") && group.flag("is_sorted"),
                   {{"em", group.read("em")}}};
  if (c.kind != "se_r") c.arrays["em_x"] = group.read("em_x");
  if (width > 0) c.table = with_width(c.table, width);
  if (neighbours > 0) {
    for (auto& [name, array] : c.arrays) {
      cut_axis(array, 1, neighbours);
      if (c.kind == "se_t") cut_axis(array, 2, neighbours);
    }
  }
  add_reference_results(c);
  return c;
}

}  // namespace dptab::benchmark
