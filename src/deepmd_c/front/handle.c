// Opening and deleting models, their errors, and what a caller can ask of them.

#include "deepmd_c/front/handle.h"

#include <dptab/c_api/dptab.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "c_api/engine.h"
#include "isolation/report_use.h"

void fail_without_handle(const char* error) {
  fprintf(stderr, "dptab: %s\n", error);
  exit(EXIT_FAILURE);
}

const char* copy_text(const char* text) {
  const char* copy = strdup(text);
  if (copy == NULL) fail_without_handle("out of memory");
  return copy;
}

// No address has this value, and DeePMD-kit's models begin with one.
static const uint64_t our_mark = 0xd97abd97abd97abdU;

// A program that opens DeePMD-kit's library by its path gets that library's models. The library
// passes them to its own DP_DeepBaseModel* functions, and the loader gives it ours instead.
static void require_ours(const Handle* handle) {
  if (handle != NULL && handle->mark != our_mark) {
    fail_without_handle(
        "this program opened DeePMD-kit's libdeepmd_c.so by its path, so dptab cannot take its "
        "place; have it open \"libdeepmd_c.so\", or run it without dptab exec");
  }
}

static Handle* new_handle(void) {
  Handle* handle = calloc(1, sizeof *handle);
  if (handle == NULL) fail_without_handle("out of memory");
  handle->mark = our_mark;
  handle->facts.type_map = "";
  return handle;
}

Handle* failed_handle(const char* error) {
  Handle* handle = new_handle();
  set_error(handle, error);
  return handle;
}

void retire_error(Handle* handle) {
  require_ours(handle);
  if (handle->error[0] != '\0' && !handle->error_was_read) fprintf(stderr, "%s\n", handle->error);
  handle->error_was_read = true;
  if (handle->models != NULL) handle->error[0] = '\0';
}

void set_error(Handle* handle, const char* error) {
  retire_error(handle);
  if (handle->error[0] != '\0') return;
  snprintf(handle->error, sizeof handle->error, "dptab: %s", error);
  handle->error_was_read = false;
}

static Handle* open_files(dptab_deepmd_files files) {
  Handle* handle = new_handle();
  if (!dptab_has_engine() ||
      DPTAB_ENGINE(dptab_deepmd_open)(&files, &handle->models, &handle->facts) < DPTAB_OK) {
    set_error(handle, dptab_engine_message());
  }
  return handle;
}

EXPORT Handle* DP_NewDeepPot(const char* path) {
  return open_files((dptab_deepmd_files){1, &path, 0, NULL, NULL, -1, false});
}

EXPORT Handle* DP_NewDeepPotWithParam(const char* path, int node_rank, const char* contents) {
  if (contents != NULL && contents[0] != '\0') {
    return failed_handle("a model's content needs its size; use DP_NewDeepPotWithParam2");
  }
  return open_files((dptab_deepmd_files){1, &path, 0, NULL, NULL, node_rank, false});
}

EXPORT Handle* DP_NewDeepPotWithParam2(const char* path, int node_rank, const char* contents,
                                       int size) {
  return open_files((dptab_deepmd_files){1, &path, 1, &contents, &size, node_rank, false});
}

EXPORT Handle* DP_NewDeepPotModelDevi(const char** paths, int count) {
  return open_files((dptab_deepmd_files){count, paths, 0, NULL, NULL, -1, false});
}

EXPORT Handle* DP_NewDeepPotModelDeviWithParam(const char** paths, int count, int node_rank,
                                               const char** contents, int with_contents,
                                               const int* sizes) {
  return open_files(
      (dptab_deepmd_files){count, paths, with_contents, contents, sizes, node_rank, false});
}

EXPORT Handle* DP_NewDeepTensor(const char* path) {
  return open_files((dptab_deepmd_files){1, &path, 0, NULL, NULL, -1, true});
}

EXPORT Handle* DP_NewDeepTensorWithParam(const char* path, int node_rank, const char* name_scope) {
  if (name_scope != NULL && name_scope[0] != '\0') {
    dptab_report_use();
    return failed_handle(
        "a tensor model inside another graph (name_scope), as DPLR has it, is not supported; run "
        "this with DeePMD-kit itself");
  }
  return open_files((dptab_deepmd_files){1, &path, 0, NULL, NULL, node_rank, true});
}

static void delete_handle(Handle* handle) {
  if (handle == NULL) return;
  retire_error(handle);
  if (handle->models != NULL) DPTAB_ENGINE(dptab_deepmd_close)(handle->models);
  free(handle);
}

static const char* read_error(Handle* handle) {
  if (handle == NULL) return copy_text("dptab: the model is NULL");
  require_ours(handle);
  handle->error_was_read = true;
  return copy_text(handle->error);
}

// LAMMPS' plugin may ask before it has opened a model.
static const dptab_deepmd_facts* facts_of(const Handle* handle) {
  static const dptab_deepmd_facts none = {.type_map = ""};
  require_ours(handle);
  return handle != NULL ? &handle->facts : &none;
}

#define QUERY(type, name, value) \
  EXPORT type name(UNUSED const Handle* handle) { return value; }

#define OF_ANY_MODEL(Kind)                                                             \
  EXPORT void DP_Delete##Kind(Handle* handle) { delete_handle(handle); }               \
  EXPORT const char* DP_##Kind##CheckOK(Handle* handle) { return read_error(handle); } \
  QUERY(double, DP_##Kind##GetCutoff, facts_of(handle)->cutoff)                        \
  QUERY(int, DP_##Kind##GetNumbTypes, facts_of(handle)->types)

#define OF_AN_ENERGY_MODEL(Kind)                                                 \
  OF_ANY_MODEL(Kind)                                                             \
  QUERY(int, DP_##Kind##GetNumbTypesSpin, 0)                                     \
  QUERY(int, DP_##Kind##GetDimFParam, facts_of(handle)->fparams)                 \
  QUERY(int, DP_##Kind##GetDimAParam, facts_of(handle)->aparams)                 \
  QUERY(bool, DP_##Kind##HasDefaultFParam, facts_of(handle)->has_default_fparam) \
  QUERY(bool, DP_##Kind##IsAParamNAll, false)

// clang-format off
OF_AN_ENERGY_MODEL(DeepBaseModel)
OF_AN_ENERGY_MODEL(DeepBaseModelDevi)
OF_AN_ENERGY_MODEL(DeepPot)
OF_AN_ENERGY_MODEL(DeepPotModelDevi)
OF_AN_ENERGY_MODEL(DeepSpin)
OF_AN_ENERGY_MODEL(DeepSpinModelDevi)
OF_ANY_MODEL(DeepTensor)
OF_ANY_MODEL(DipoleChargeModifier)

QUERY(const char*, DP_DeepBaseModelGetTypeMap, copy_text(facts_of(handle)->type_map))
QUERY(const char*, DP_DeepPotGetTypeMap, copy_text(facts_of(handle)->type_map))
QUERY(const char*, DP_DeepSpinGetTypeMap, copy_text(""))
QUERY(const char*, DP_DeepTensorGetTypeMap, copy_text(facts_of(handle)->type_map))

QUERY(int, DP_DeepPotGetDimChgSpin, 0)
QUERY(int, DP_DeepPotModelDeviGetDimChgSpin, 0)
QUERY(int, DP_DeepSpinGetDimChgSpin, 0)
QUERY(int, DP_DeepSpinModelDeviGetDimChgSpin, 0)

QUERY(bool, DP_DeepPotSupportsDeviceEdgeInference, false)
QUERY(bool, DP_DeepPotUsesCanonicalGraphInference, false)
QUERY(bool, DP_DeepPotUsesFP32EdgeVectors, false)
QUERY(bool, DP_DeepSpinUsesCanonicalGraphInference, false)
QUERY(bool, DP_DeepSpinUsesNativeSpinScheme, false)

QUERY(int, DP_DeepTensorGetOutputDim, facts_of(handle)->tensor_size)
QUERY(int, DP_DeepTensorGetNumbSelTypes, facts_of(handle)->selected_count)
QUERY(int*, DP_DeepTensorGetSelTypes, facts_of(handle)->selected_types)
QUERY(int, DP_DipoleChargeModifierGetNumbSelTypes, 0)
QUERY(int*, DP_DipoleChargeModifierGetSelTypes, NULL)
// clang-format on
