#include "checker/coverage.hpp"

#include <algorithm>
#include <cctype>
#include <dptab/core/error.hpp>
#include <sstream>

namespace dptab::checker::test {
namespace {

using dptab::detail::concat;

bool is_in_word(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

/// Whether `text` holds `phrase` other than as part of a longer name.
bool mentions(const std::string& text, const std::string& phrase) {
  for (auto at = text.find(phrase); at != std::string::npos; at = text.find(phrase, at + 1)) {
    const bool begins = at == 0 || !is_in_word(text[at - 1]);
    if (begins && !(is_in_word(phrase.back()) && is_in_word(text[at + phrase.size()]))) return true;
  }
  return false;
}

bool starts_with(const std::string& text, const std::string& start) {
  return text.rfind(start, 0) == 0;
}

std::vector<std::string> lines_of_code(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) {
    lines.push_back(line.substr(0, line.find("//")));
  }
  return lines;
}

void add_with_includes(const Sources& sources, const std::string& path,
                       std::set<std::string>& reached) {
  const auto source = sources.find(path);
  if (source == sources.end() || !reached.insert(path).second) return;
  for (const std::string& line : lines_of_code(source->second)) {
    if (!starts_with(line, "#include ")) continue;
    const auto begin = line.find_first_of("<\"") + 1;
    const std::string name = line.substr(begin, line.find_first_of(">\"", begin) - begin);
    add_with_includes(sources, "src/" + name, reached);
    add_with_includes(sources, "include/" + name, reached);
  }
}

/// The outermost classes whose call operator takes a team.
std::set<std::string> functors_in(const std::vector<std::string>& lines) {
  std::set<std::string> functors;
  std::string current;
  for (const std::string& line : lines) {
    if (starts_with(line, "struct ") || starts_with(line, "class ")) {
      const auto begin = line.begin() + static_cast<std::ptrdiff_t>(line.find(' ')) + 1;
      current.assign(begin, std::find_if_not(begin, line.end(), is_in_word));
    }
    if (!current.empty() && mentions(line, "operator()(const Team&")) functors.insert(current);
  }
  return functors;
}

bool implements_the_team_interface(const std::string& path) {
  return starts_with(path, "include/dptab/checker/") || starts_with(path, "src/checker/") ||
         path == "include/dptab/core/launch.hpp" || path == "include/dptab/core/gpu_team.hpp";
}

}  // namespace

std::vector<std::string> kernels_not_run(const std::vector<KernelShape>& held,
                                         const std::vector<KernelShape>& ran) {
  std::map<std::pair<std::string, int>, int> largest_teams;
  for (const KernelShape& launch : ran) {
    int& largest = largest_teams[{launch.name, launch.wave_size}];
    largest = std::max(largest, launch.team_size);
  }
  std::vector<std::string> gaps;
  for (const KernelShape& kernel : held) {
    const int largest = largest_teams[{kernel.name, kernel.wave_size}];
    if (largest == 0) {
      gaps.push_back(concat(kernel.name, " never ran at ", kernel.wave_size, " lanes"));
    } else if (largest == kernel.wave_size && kernel.team_size >= 2 * kernel.wave_size) {
      gaps.push_back(concat(kernel.name, " ran only in teams of one wave of ", kernel.wave_size));
    }
  }
  return gaps;
}

std::vector<std::string> sources_that_escape(const Sources& sources,
                                             const std::set<std::string>& kernel_sources,
                                             const std::vector<KernelShape>& ran) {
  std::set<std::string> checked;
  for (const std::string& path : kernel_sources) add_with_includes(sources, path, checked);

  std::vector<std::string> gaps;
  for (const auto& [path, text] : sources) {
    if (implements_the_team_interface(path)) continue;
    const std::vector<std::string> lines = lines_of_code(text);
    const auto uses = [&lines](const char* phrase) {
      return std::any_of(lines.begin(), lines.end(),
                         [&](const std::string& line) { return mentions(line, phrase); });
    };
    // The command line expands the list of spaces only to call the library.
    const bool instantiates = uses("DPTAB_FOR_EACH_SPACE(") && !starts_with(path, "src/cli/");
    if ((uses("launch(") || instantiates) && checked.count(path) == 0) {
      gaps.push_back(path + " launches kernels, but nothing in kernel_sources is or includes it");
    }
    for (const char* bypass : {"TeamPolicy", "__global__", "__shared__", "__syncthreads"}) {
      if (uses(bypass)) gaps.push_back(concat(path, " bypasses the team interface with ", bypass));
    }
    for (const std::string& functor : functors_in(lines)) {
      for (const int wave_size : {32, 64}) {
        if (std::none_of(ran.begin(), ran.end(), [&](const KernelShape& launch) {
              return launch.wave_size == wave_size && mentions(launch.name, functor);
            })) {
          gaps.push_back(concat(functor, " of ", path, " never ran at ", wave_size, " lanes"));
        }
      }
    }
  }
  return gaps;
}

}  // namespace dptab::checker::test
