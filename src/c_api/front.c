// libdptab_c.so: passes each call to the engine's function of the same name.

#include <dptab/c_api/dptab.h>
#include <stddef.h>

#include "c_api/engine.h"

#define CALL_OR(fallback, name, ...) \
  (dptab_has_engine() ? DPTAB_ENGINE(name)(__VA_ARGS__) : (fallback))
#define CALL(name, ...) CALL_OR(DPTAB_FAILURE, name, __VA_ARGS__)

const char* dptab_version(void) { return DPTAB_VERSION; }

const char* dptab_message(void) { return dptab_engine_message(); }

int dptab_start(int node_rank, int threads) { return CALL(dptab_start, node_rank, threads); }

int dptab_open(const char* path, int precision, double tolerance, const char* space,
               dptab_model** model) {
  if (model != NULL) *model = NULL;
  return CALL(dptab_open, path, precision, tolerance, space, model);
}

int dptab_open_with(const char* path, const dptab_options* options, dptab_model** model) {
  if (model != NULL) *model = NULL;
  return CALL(dptab_open_with, path, options, model);
}

void dptab_close(dptab_model* model) {
  if (model != NULL) DPTAB_ENGINE(dptab_close)(model);
}

int dptab_read_file(const char* path, char** contents, int64_t* size) {
  if (contents != NULL) *contents = NULL;
  return CALL(dptab_read_file, path, contents, size);
}

void dptab_free_file(char* contents) {
  if (contents != NULL) DPTAB_ENGINE(dptab_free_file)(contents);
}

int dptab_type_count(const dptab_model* model) { return CALL_OR(0, dptab_type_count, model); }

const char* dptab_type_name(const dptab_model* model, int type) {
  return CALL_OR(NULL, dptab_type_name, model, type);
}

double dptab_cutoff(const dptab_model* model) { return CALL_OR(0, dptab_cutoff, model); }

int dptab_fparam_count(const dptab_model* model) { return CALL_OR(0, dptab_fparam_count, model); }

int dptab_aparam_count(const dptab_model* model) { return CALL_OR(0, dptab_aparam_count, model); }

int dptab_has_default_fparam(const dptab_model* model) {
  return CALL_OR(0, dptab_has_default_fparam, model);
}

int dptab_has_type_names(const dptab_model* model) {
  return CALL_OR(0, dptab_has_type_names, model);
}

int dptab_property(const dptab_model* model) { return CALL_OR(0, dptab_property, model); }

int dptab_type_is_fitted(const dptab_model* model, int type) {
  return CALL_OR(0, dptab_type_is_fitted, model, type);
}

int64_t dptab_batch_atoms(const dptab_model* model) { return CALL_OR(0, dptab_batch_atoms, model); }

int dptab_evaluate(dptab_model* model, int64_t atoms, const int32_t* types, const double* cell,
                   const int* periodic, const dptab_inputs* inputs, const dptab_outputs* outputs) {
  return CALL(dptab_evaluate, model, atoms, types, cell, periodic, inputs, outputs);
}

int dptab_set_neighbours(dptab_model* model, int64_t atoms, const int32_t* types, int64_t centres,
                         const int64_t* offsets, const int32_t* indices) {
  return CALL(dptab_set_neighbours, model, atoms, types, centres, offsets, indices);
}

int dptab_evaluate_listed(dptab_model* model, const dptab_inputs* inputs,
                          const dptab_outputs* outputs) {
  return CALL(dptab_evaluate_listed, model, inputs, outputs);
}

int dptab_evaluate_batch(dptab_model* model, const dptab_batch* batch,
                         const dptab_batch_outputs* outputs) {
  return CALL(dptab_evaluate_batch, model, batch, outputs);
}

int dptab_descriptor_columns(const dptab_model* model) {
  return CALL_OR(0, dptab_descriptor_columns, model);
}

int dptab_describe_batch(dptab_model* model, const dptab_batch* batch, double* descriptors,
                         char* errors) {
  return CALL(dptab_describe_batch, model, batch, descriptors, errors);
}

int dptab_open_committee(dptab_model* const* models, int count, dptab_committee** committee) {
  if (committee != NULL) *committee = NULL;
  return CALL(dptab_open_committee, models, count, committee);
}

void dptab_close_committee(dptab_committee* committee) {
  if (committee != NULL) DPTAB_ENGINE(dptab_close_committee)(committee);
}

int dptab_evaluate_committee(dptab_committee* committee, const dptab_batch* batch,
                             const dptab_batch_outputs* outputs) {
  return CALL(dptab_evaluate_committee, committee, batch, outputs);
}
