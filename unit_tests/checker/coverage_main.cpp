// usage: checker_coverage <records> <project root> <kernel source>...
// This program links every checked kernel, and names those that the tests' records lack.

#include <filesystem>
#include <fstream>
#include <iostream>
#include <sstream>

#include "checker/coverage.hpp"
#include "checker/observer.hpp"
#include "checker/recorder.hpp"

namespace {

namespace fs = std::filesystem;
using dptab::checker::test::KernelShape;
using dptab::checker::test::Sources;

std::vector<KernelShape> read_launches(const fs::path& records) {
  std::vector<KernelShape> launches;
  if (!fs::exists(records)) return launches;
  for (const auto& entry : fs::directory_iterator(records)) {
    std::ifstream file(entry.path());
    for (std::string line; std::getline(file, line);) {
      std::istringstream fields(line);
      std::string kind;
      KernelShape launch;
      std::getline(fields, kind, '\t');
      std::getline(fields, launch.name, '\t');
      if (kind == "ran" && fields >> launch.wave_size >> launch.team_size)
        launches.push_back(launch);
    }
  }
  return launches;
}

Sources read_sources(const fs::path& root) {
  Sources sources;
  for (const char* folder : {"include", "src"}) {
    for (const auto& entry : fs::recursive_directory_iterator(root / folder)) {
      if (entry.path().extension() != ".cpp" && entry.path().extension() != ".hpp") continue;
      std::ostringstream text;
      text << std::ifstream(entry.path()).rdbuf();
      sources[entry.path().lexically_relative(root).string()] = text.str();
    }
  }
  return sources;
}

std::vector<KernelShape> kernels_held() {
  std::vector<KernelShape> held;
  for (const auto* kernel : dptab::checker::detail::enrolled_kernels()) {
    held.push_back({kernel_name(*kernel), kernel->wave_size, kernel->max_team_size});
  }
  return held;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 3) throw std::invalid_argument("expected <records> <project root> <kernel source>...");
  const fs::path root = argv[2];
  std::set<std::string> kernel_sources;
  for (int i = 3; i < argc; ++i) {
    kernel_sources.insert(fs::path(argv[i]).lexically_normal().lexically_relative(root).string());
  }
  const std::vector<KernelShape> held = kernels_held();
  const std::vector<KernelShape> ran = read_launches(argv[1]);

  std::vector<std::string> gaps = kernels_not_run(held, ran);
  const std::vector<std::string> escapes =
      sources_that_escape(read_sources(root), kernel_sources, ran);
  gaps.insert(gaps.end(), escapes.begin(), escapes.end());
  if (held.empty()) gaps.emplace_back("no kernel is enrolled with the checker");
  for (const std::string& gap : gaps) std::cout << gap << '\n';
  std::cout << held.size() << " kernel instantiations, " << gaps.size() << " gaps\n";
  return gaps.empty() ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << "checker_coverage: " << error.what() << '\n';
  return 2;
}
