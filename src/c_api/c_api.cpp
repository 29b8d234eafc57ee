// The functions of dptab.h for a model and for one frame. A host reaches them through front.c.

#include <dptab/c_api/dptab.h>

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <memory>
#include <utility>

#include "c_api/arguments.hpp"
#include "c_api/calls.hpp"
#include "util/text.hpp"

namespace c_api = dptab::c_api;
namespace potential = dptab::potential;
using c_api::count;
using c_api::guarded;
using c_api::make_cell;
using c_api::required;
using c_api::span;
using c_api::usable;
using dptab::detail::fail;
using dptab::detail::joined;

namespace {

c_api::Settings make_settings(const char* call, const dptab_options& given) {
  const int precision = given.precision;
  if (precision != DPTAB_DOUBLE && precision != DPTAB_MIXED && precision != DPTAB_EXACT) {
    fail(call, "precision must be DPTAB_DOUBLE, DPTAB_MIXED or DPTAB_EXACT, got ", precision);
  }
  c_api::Settings settings;
  settings.options.exact = precision == DPTAB_EXACT;
  if (precision == DPTAB_MIXED) settings.options.precision = potential::Precision::mixed;
  if (given.tolerance != 0) settings.options.tolerance = given.tolerance;
  if (given.space != nullptr) settings.space = given.space;
  if (given.type_map != nullptr) settings.model.type_map = c_api::type_names_in(given.type_map);
  if (given.head != nullptr) settings.model.head = given.head;
  return settings;
}

int open_model(const char* call, const char* path, const dptab_options& options,
               dptab_model** model) {
  return guarded([&] {
    required(call, "model", model) = nullptr;
    required(call, "path", path);
    const c_api::Settings settings = make_settings(call, options);
    const std::size_t size = count(call, "size", options.size, INT64_MAX);
    potential::Model source =
        options.contents != nullptr
            ? dptab::io::parse_model({options.contents, size}, path, settings.model)
            : dptab::io::read_model(path, settings.model);
    c_api::start_kokkos(call);
    auto opened = std::make_unique<dptab_model>(std::move(source), settings);
    opened->calculator();  // A space that is missing or full shows now.
    std::string notes = joined(opened->notes(), "\n");
    *model = opened.release();
    return notes;
  });
}

potential::Request make_request(const char* call, const dptab_model& model,
                                dptab_model::Sizes sizes, const dptab_inputs* inputs,
                                const dptab_outputs* outputs) {
  const auto given = [&](const char* name, const double* data, int each, std::size_t rows) {
    if (data != nullptr && each == 0) fail(call, "the model takes no ", name);
    return potential::Span<double>(data, data != nullptr ? rows * each : 0);
  };
  potential::require_energy(call, model.model());
  required(call, "inputs", inputs);
  potential::Request request;
  request.positions = span(call, "positions", inputs->positions, 3 * sizes.atoms);
  request.fparam = given("fparam", inputs->fparam, dptab_fparam_count(&model), 1);
  request.aparam = given("aparam", inputs->aparam, dptab_aparam_count(&model), sizes.centres);
  request.atom_virial = required(call, "outputs", outputs).atom_virial != nullptr;
  return request;
}

std::string deliver(dptab_model& model, const potential::Results& results,
                    const dptab_outputs& outputs) {
  const auto copy = [](const auto& values, double* target) {
    if (target != nullptr) std::copy(values.begin(), values.end(), target);
  };
  if (outputs.energy != nullptr) *outputs.energy = results.energy;
  copy(results.forces, outputs.forces);
  copy(results.virial, outputs.virial);
  copy(results.atom_energy, outputs.atom_energy);
  copy(results.atom_virial, outputs.atom_virial);
  return joined(model.new_warnings(results.status, true), "\n");
}

}  // namespace

const char* dptab_message() { return c_api::last_message(); }

int dptab_start(int node_rank, int threads) {
  return guarded([&]() -> std::string {
    if (node_rank < -1) fail("dptab_start", "node_rank must be -1 or more, got ", node_rank);
    if (threads < 0) fail("dptab_start", "threads must be 0 or more, got ", threads);
    if (c_api::kokkos_runs()) return "dptab_start: Kokkos runs already and stays as it is";
    c_api::start_kokkos("dptab_start", node_rank, threads);
    return "";
  });
}

int dptab_open(const char* path, int precision, double tolerance, const char* space,
               dptab_model** model) {
  return open_model(__func__, path, {precision, tolerance, space, nullptr, nullptr, nullptr, 0},
                    model);
}

int dptab_open_with(const char* path, const dptab_options* options, dptab_model** model) {
  return open_model(__func__, path, options != nullptr ? *options : dptab_options{}, model);
}

void dptab_close(dptab_model* model) { c_api::release(model); }

int dptab_read_file(const char* path, char** contents, int64_t* size) {
  return guarded([&, call = __func__] {
    required(call, "contents", contents) = nullptr;
    required(call, "size", size) = 0;
    const std::string bytes = dptab::io::read_model_bytes(&required(call, "path", path));
    *contents = static_cast<char*>(std::malloc(bytes.size() + 1));
    if (*contents == nullptr) throw std::bad_alloc();
    *size = static_cast<int64_t>(bytes.copy(*contents, bytes.size()));
    return std::string();
  });
}

void dptab_free_file(char* contents) { std::free(contents); }

int dptab_type_count(const dptab_model* model) {
  return model != nullptr ? model->model().types() : 0;
}

const char* dptab_type_name(const dptab_model* model, int type) {
  if (type < 0 || type >= dptab_type_count(model)) return nullptr;
  return model->model().type_map[type].c_str();
}

double dptab_cutoff(const dptab_model* model) {
  return model != nullptr ? model->model().cutoff() : 0;
}

int dptab_fparam_count(const dptab_model* model) {
  return model != nullptr ? model->model().fparams() : 0;
}

int dptab_aparam_count(const dptab_model* model) {
  return model != nullptr ? model->model().aparams() : 0;
}

int dptab_has_default_fparam(const dptab_model* model) {
  return model != nullptr && !model->model().default_fparam().empty();
}

int dptab_has_type_names(const dptab_model* model) {
  return model != nullptr && model->model().has_type_names;
}

int dptab_property(const dptab_model* model) {
  if (model == nullptr) return DPTAB_ENERGY;
  const potential::Property property = model->model().property();
  if (property == potential::Property::energy) return DPTAB_ENERGY;
  return property == potential::Property::dipole ? DPTAB_DIPOLE : DPTAB_POLARIZABILITY;
}

int dptab_type_is_fitted(const dptab_model* model, int type) {
  if (model == nullptr) return 0;
  const std::vector<int> fitted = model->model().selected_types();
  return std::binary_search(fitted.begin(), fitted.end(), type);
}

int64_t dptab_batch_atoms(const dptab_model* model) {
  return model != nullptr ? model->batch_atoms() : 0;
}

int dptab_evaluate(dptab_model* model, int64_t atoms, const int32_t* types, const double* cell,
                   const int* periodic, const dptab_inputs* inputs, const dptab_outputs* outputs) {
  return guarded([&, call = __func__] {
    usable(call, model).list.reset();
    const std::size_t size = count(call, "atoms", atoms);
    const potential::Request request = make_request(call, *model, {size, size}, inputs, outputs);
    return deliver(*model,
                   model->calculator().evaluate(span(call, "types", types, size),
                                                make_cell(call, cell, periodic), request),
                   *outputs);
  });
}

int dptab_set_neighbours(dptab_model* model, int64_t atoms, const int32_t* types, int64_t centres,
                         const int64_t* offsets, const int32_t* indices) {
  return guarded([&, call = __func__] {
    usable(call, model).list.reset();
    const dptab_model::Sizes sizes{count(call, "atoms", atoms),
                                   count(call, "centres", centres, atoms)};
    const auto rows = span(call, "offsets", offsets, sizes.centres + 1);
    const std::size_t entries =
        count(call, "the last offset", offsets[centres], std::numeric_limits<std::int64_t>::max());
    model->calculator().set_neighbours(span(call, "types", types, sizes.atoms), rows,
                                       span(call, "indices", indices, entries));
    model->list = sizes;
    return std::string();
  });
}

int dptab_evaluate_listed(dptab_model* model, const dptab_inputs* inputs,
                          const dptab_outputs* outputs) {
  return guarded([&, call = __func__] {
    if (!usable(call, model).list) fail(call, "call dptab_set_neighbours first");
    const potential::Request request = make_request(call, *model, *model->list, inputs, outputs);
    return deliver(*model, model->calculator().evaluate(request), *outputs);
  });
}
