// The interface's ways to compute a dipole or a polarizability, in double and, with an f, in float.

#include <dptab/c_api/dptab.h>
#include <stdio.h>
#include <stdlib.h>

#include "c_api/engine.h"
#include "deepmd_c/front/handle.h"

#define NO_DERIVATIVES "the derivatives of a tensor by position (force, virial) are not supported"

typedef struct {
  void* forces;
  void* virial;
  void* atom_virial;
} Derivatives;

// `compute deeptensor/atom` passes arrays for the derivatives and never reads them. So a call like
// its own goes on, and any other that asks for them is refused. Either way they become NaN.
static void answer_for_derivatives(Handle* handle, const dptab_deepmd_call* call,
                                   const Derivatives* asked, bool wants_atoms) {
  if (asked->forces == NULL && asked->virial == NULL && asked->atom_virial == NULL) return;
  const size_t size = handle->facts.tensor_size;
  const size_t atoms = call->atoms > 0 ? call->atoms : 0;
  fill_with_nan(asked->forces, call->is_float, size * atoms * 3);
  fill_with_nan(asked->virial, call->is_float, size * 9);
  fill_with_nan(asked->atom_virial, call->is_float, size * atoms * 9);
  if (!call->is_listed || !wants_atoms) {
    set_error(handle, NO_DERIVATIVES "; pass NULL for them, or run this with DeePMD-kit itself");
  } else if (!handle->told_of_derivatives) {
    handle->told_of_derivatives = true;
    fputs("dptab: " NO_DERIVATIVES " and are NaN; compute deeptensor/atom does not use them\n",
          stderr);
  }
}

// Returns the atoms' tensors, or NULL after an error or unless `wants_atoms`. Callers release them
// with delete[], which ends in free.
static void* compute(Handle* handle, dptab_deepmd_call call, Derivatives asked, bool wants_atoms,
                     int* size) {
  if (handle == NULL) fail_without_handle("computing: the model is NULL");
  retire_error(handle);
  const size_t per_atom = handle->facts.tensor_size;
  if (per_atom == 0) set_error(handle, "computing: the model has no tensor");
  answer_for_derivatives(handle, &call, &asked, wants_atoms);

  int written = 0;
  call.frames = 1;
  call.atom_tensor_size = &written;
  if (wants_atoms) {
    call.atom_tensor = malloc((call.atoms > 0 ? call.atoms * per_atom : 0) * sizeof(double) + 1);
    if (call.atom_tensor == NULL) set_error(handle, "out of memory");
  }
  if (handle->error[0] == '\0' &&
      DPTAB_ENGINE(dptab_deepmd_compute)(handle->models, &call) < DPTAB_OK) {
    set_error(handle, dptab_engine_message());
  }
  const bool failed = handle->error[0] != '\0';
  if (size != NULL) *size = failed || !wants_atoms ? 0 : written;
  if (!failed) return call.atom_tensor;
  fill_with_nan(call.tensor, call.is_float, per_atom);
  free(call.atom_tensor);
  return NULL;
}

#define SYSTEM(Real) int atoms, const Real *positions, const int *types, const Real *cells
#define LIST int ghosts, const dptab_deepmd_list *list
#define SET_LIST .is_listed = true, .ghosts = ghosts, .list = list
#define OUTPUTS(Real) \
  Real *tensor, Real *forces, Real *virial, Real **atom_tensor, Real *atom_virial, int *size
#define COMPUTE(Real, ...)                                                         \
  const dptab_deepmd_call call = {.is_float = sizeof(Real) == sizeof(float),       \
                                  .atoms = atoms,                                  \
                                  .positions = positions,                          \
                                  .types = types,                                  \
                                  .cells = cells,                                  \
                                  .tensor = tensor,                                \
                                  __VA_ARGS__};                                    \
  void* values = compute(handle, call, (Derivatives){forces, virial, atom_virial}, \
                         atom_tensor != NULL, size);                               \
  if (atom_tensor != NULL) *atom_tensor = values

// NOLINTBEGIN(bugprone-macro-parentheses)
#define ALL_FORMS(Real, f)                                                                         \
  EXPORT void DP_DeepTensorCompute##f(Handle* handle, SYSTEM(Real), OUTPUTS(Real)) {               \
    COMPUTE(Real, .is_listed = false);                                                             \
  }                                                                                                \
  EXPORT void DP_DeepTensorComputeNList##f(Handle* handle, SYSTEM(Real), LIST, OUTPUTS(Real)) {    \
    COMPUTE(Real, SET_LIST);                                                                       \
  }                                                                                                \
  EXPORT void DP_DeepTensorComputeTensor##f(Handle* handle, SYSTEM(Real), Real** atom_tensor,      \
                                            int* size) {                                           \
    DP_DeepTensorCompute##f(handle, atoms, positions, types, cells, NULL, NULL, NULL, atom_tensor, \
                            NULL, size);                                                           \
  }                                                                                                \
  EXPORT void DP_DeepTensorComputeTensorNList##f(Handle* handle, SYSTEM(Real), LIST,               \
                                                 Real** atom_tensor, int* size) {                  \
    DP_DeepTensorComputeNList##f(handle, atoms, positions, types, cells, ghosts, list, NULL, NULL, \
                                 NULL, atom_tensor, NULL, size);                                   \
  }
// NOLINTEND(bugprone-macro-parentheses)

ALL_FORMS(double, )
ALL_FORMS(float, f)
