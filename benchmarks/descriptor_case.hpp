#pragma once

#include <dptab/io/descriptor_case.hpp>
#include <map>
#include <string>

namespace dptab::benchmark {

/// The inputs of one descriptor for a few atoms, with a random `dy` and the reference's results.
struct DescriptorCase {
  std::string kind;
  TableData table;
  bool is_sorted;
  std::map<std::string, io::Array<double>> arrays;

  const io::Extents& lookups() const { return arrays.at(kind == "se_r" ? "em" : "em_x").shape; }
};

/// Keeps the first `neighbours` along each neighbour axis, and repeats or cuts the table's channels
/// to `width`; 0 keeps what the file has.
DescriptorCase read_descriptor_case(const io::Group& group, Index neighbours = 0, Index width = 0);

}  // namespace dptab::benchmark
