#include <algorithm>
#include <cstdio>
#include <dptab/version.hpp>
#include <memory>
#include <set>
#include <utility>

#include "c_api/calls.hpp"
#include "core/launcher.hpp"
#include "deepmd_c/engine/models.hpp"
#include "isolation/report_use.h"
#include "util/text.hpp"

namespace dptab::deepmd_c {
namespace {

using detail::concat;
using detail::fail;

constexpr const char* call_name = "opening a model";

potential::Model read_one(const dptab_deepmd_files& files, int index,
                          const io::ModelOptions& options) {
  const char* path = &c_api::required(call_name, "its path", files.paths[index]);
  if (index >= files.with_contents || files.sizes[index] == 0) return io::read_model(path, options);
  const std::size_t size = c_api::count(call_name, "the size of its content", files.sizes[index]);
  const char* bytes = &c_api::required(call_name, "its content", files.contents[index]);
  return io::parse_model({bytes, size}, path, options);
}

/// The caller gives one array of types and of parameters to all.
void require_same_inputs(const potential::Model& first, const potential::Model& other,
                         const char* path) {
  const bool both_named = first.has_type_names && other.has_type_names;
  if (first.types() != other.types() || (both_named && first.type_map != other.type_map)) {
    fail(path, "its types are ", detail::joined(other.type_map), ", but the first model's are ",
         detail::joined(first.type_map));
  }
  if (first.fparams() != other.fparams() || first.aparams() != other.aparams()) {
    fail(path, "it takes other numbers of fparam or aparam than the first model");
  }
}

dptab_deepmd_facts facts_of(dptab_deepmd& opened) {
  const potential::Model& first = opened.models.front().model();
  dptab_deepmd_facts facts{};
  facts.models = static_cast<int>(opened.models.size());
  facts.types = first.types();
  facts.fparams = first.fparams();
  facts.aparams = first.aparams();
  facts.has_default_fparam = true;
  facts.type_map = opened.type_map.c_str();
  facts.tensor_size = first.tensor_size();
  facts.selected_count = static_cast<int>(opened.selected_types.size());
  facts.selected_types = opened.selected_types.data();
  for (const c_api::OpenModel& each : opened.models) {
    facts.cutoff = std::max(facts.cutoff, each.model().cutoff());
    facts.has_default_fparam &= !each.model().default_fparam().empty();
  }
  return facts;
}

void introduce(const dptab_deepmd& opened, const c_api::Settings& settings) {
  static bool introduced = false;
  if (!std::exchange(introduced, true)) {
    const potential::Options& options = settings.options;
    const bool is_mixed = options.precision == potential::Precision::mixed;
    tell_user(concat(
        "version ", version, " computes ", opened.paths.front(), " in place of DeePMD-kit (",
        settings.space.empty() ? potential::Calculator::spaces().front() : settings.space,
        options.exact ? ", exact)"
                      : concat(is_mixed ? ", mixed" : ", f64", ", tolerance ", options.tolerance,
                               opened.models.front().model().tensor_size() > 0 ? ")" : " eV/A)")));
  }
  // LAMMPS opens the first of several models twice.
  static auto& told = *new std::set<std::string>;
  for (std::size_t index = 0; index < opened.models.size(); ++index) {
    for (const std::string& note : opened.models[index].notes()) {
      const std::string line = concat(opened.paths[index], ": ", note);
      if (told.insert(line).second) tell_user(line);
    }
  }
}

std::unique_ptr<dptab_deepmd> open_files(const dptab_deepmd_files& files) {
  dptab_report_use();
  if (files.count < 1) fail(call_name, "the number of models is ", files.count);
  c_api::required(call_name, "the array of paths", files.paths);
  if (files.with_contents > 0) {
    c_api::required(call_name, "the array of contents", files.contents);
    c_api::required(call_name, "the array of their sizes", files.sizes);
  }
  const c_api::Settings settings = c_api::settings_from_environment();
  auto opened = std::make_unique<dptab_deepmd>();
  for (int index = 0; index < files.count; ++index) {
    potential::Model model = read_one(files, index, settings.model);
    if (!files.is_tensor) potential::require_energy(files.paths[index], model);
    if (files.is_tensor && model.tensor_size() == 0)
      fail(files.paths[index],
           "this is an energy model, but DeepTensor needs a dipole or a polarizability");
    if (files.is_tensor) opened->selected_types = model.selected_types();
    if (index > 0) require_same_inputs(opened->models.front().model(), model, files.paths[index]);
    if (index == 0 && model.has_type_names) opened->type_map = detail::joined(model.type_map, " ");
    c_api::start_kokkos(call_name, std::max(files.node_rank, -1));
    opened->models.emplace_back(std::move(model), settings);
    opened->paths.emplace_back(files.paths[index]);
  }
  std::vector<potential::Potential> members;
  for (const c_api::OpenModel& model : opened->models) members.push_back(model.tables());
  opened->committee.emplace(members, settings.space);
  // A caller without MPI may pass any `node_rank` to choose its GPU, so the launcher is asked too.
  if (files.node_rank <= 0 || !detail::is_one_of_several_ranks()) introduce(*opened, settings);
  return opened;
}

}  // namespace

void tell_user(const std::string& line) { std::fprintf(stderr, "dptab: %s\n", line.c_str()); }

}  // namespace dptab::deepmd_c

int dptab_deepmd_open(const dptab_deepmd_files* files, dptab_deepmd** models,
                      dptab_deepmd_facts* facts) {
  return dptab::c_api::guarded([&] {
    *models = dptab::deepmd_c::open_files(*files).release();
    *facts = dptab::deepmd_c::facts_of(**models);
    return std::string();
  });
}

void dptab_deepmd_close(dptab_deepmd* models) { dptab::c_api::release(models); }
