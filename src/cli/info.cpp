#include <dptab/version.hpp>
#include <iostream>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/registry.hpp"
#include "cli/runtime.hpp"

namespace dptab::cli {
namespace {

std::vector<std::string> dataset_row(const io::Group& group, const std::string& name) {
  try {
    const io::DatasetInfo dataset = group.describe(name);
    return {"  " + name, io::name_of(dataset.type), io::to_text(dataset.shape)};
  } catch (const Error& error) {
    // One odd dataset should not hide the rest of the file.
    return {"  " + name, "?", std::string(error.what()).substr(group.where(name).size() + 2)};
  }
}

}  // namespace

ExitCode describe_build() {
  std::vector<std::vector<std::string>> rows{{"dptab", version}, {"Kokkos", kokkos_version()}};
  const std::vector<std::string> spaces = built_spaces();
  for (const std::string& space : spaces) {
    rows.push_back({"space", space + (space == spaces.front() ? " (default): " : ": ") +
                                 describe_space(space)});
  }
  rows.push_back({"kinds", kind_names()});
  print_table(rows);
  return success;
}

ExitCode describe_file(const std::string& path) {
  const io::File file(path);
  const io::Contents contents = file.contents();
  std::size_t cases = 0;
  for (const std::string& name : contents.groups) {
    const io::Group group = file.group(name);
    std::vector<std::vector<std::string>> rows;
    for (const std::string& dataset : group.datasets()) rows.push_back(dataset_row(group, dataset));
    if (group.has_attribute("kind")) {
      ++cases;
      const std::string kind = group.text("kind");
      print_table({{name, (find_kind(kind) != nullptr ? "kind " : "unknown kind ") + kind}});
    } else if (!rows.empty()) {
      print_table({{name, "not a case"}});
    }
    print_table(rows);
  }
  for (const std::string& link : contents.broken_links) print_table({{link, "broken link"}});
  std::cout << counted(cases, "case") << " in " << path << '\n';
  return success;
}

}  // namespace dptab::cli
