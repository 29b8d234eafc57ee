// The interface's ways to compute an energy model. Each exists in double and, with an f, in float.
// The first form takes one frame; form 2 adds frames, fparam and aparam; form 3 adds a charge and
// spin, of which our models take no values.

#include <dptab/c_api/dptab.h>
#include <math.h>
#include <stddef.h>

#include "c_api/engine.h"
#include "deepmd_c/front/handle.h"

void fill_with_nan(void* array, bool is_float, size_t size) {
  for (size_t i = 0; array != NULL && i < size; ++i) {
    if (is_float) {
      ((float*)array)[i] = NAN;
    } else {
      ((double*)array)[i] = NAN;
    }
  }
}

// A caller that does not ask for errors must not go on with the forces of its last step.
static void spoil_outputs(const dptab_deepmd_call* call, int models) {
  if (call->frames < 1 || call->atoms < 0) return;
  const size_t parts = models > 1 ? models : call->frames;
  fill_with_nan(call->energy, false, parts);
  fill_with_nan(call->forces, call->is_float, parts * call->atoms * 3);
  fill_with_nan(call->virial, call->is_float, parts * 9);
  fill_with_nan(call->atom_energy, call->is_float, parts * call->atoms);
  fill_with_nan(call->atom_virial, call->is_float, parts * call->atoms * 9);
}

static void compute(Handle* handle, const dptab_deepmd_call* call) {
  if (handle == NULL) fail_without_handle("computing: the model is NULL");
  retire_error(handle);
  if (handle->models != NULL) {
    if (DPTAB_ENGINE(dptab_deepmd_compute)(handle->models, call) >= DPTAB_OK) return;
    set_error(handle, dptab_engine_message());
  }
  spoil_outputs(call, handle->facts.models);
}

// Each group of parameters, and the fields of the call that it fills.
#define SYSTEM(Real) int atoms, const Real *positions, const int *types, const Real *cells
#define LIST int ghosts, const dptab_deepmd_list *list, int age
#define SET_LIST .is_listed = true, .ghosts = ghosts, .list = list, .age = age
#define PARAMETERS(Real) const Real *fparam, const Real *aparam
#define SET_PARAMETERS .frames = frames, .fparam = fparam, .aparam = aparam
#define CHARGE_SPIN(Real) UNUSED const Real* charge_spin
#define OUTPUTS(Real) \
  double *energy, Real *forces, Real *virial, Real *atom_energy, Real *atom_virial
#define COMPUTE(Real, ...)                                                        \
  compute(handle, &(dptab_deepmd_call){.is_float = sizeof(Real) == sizeof(float), \
                                       .atoms = atoms,                            \
                                       .positions = positions,                    \
                                       .types = types,                            \
                                       .cells = cells,                            \
                                       .energy = energy,                          \
                                       .forces = forces,                          \
                                       .virial = virial,                          \
                                       .atom_energy = atom_energy,                \
                                       .atom_virial = atom_virial,                \
                                       __VA_ARGS__})

#define ALL_FORMS(Kind, Real, f)                                                                  \
  EXPORT void DP_##Kind##Compute##f(Handle* handle, SYSTEM(Real), OUTPUTS(Real)) {                \
    COMPUTE(Real, .frames = 1);                                                                   \
  }                                                                                               \
  EXPORT void DP_##Kind##Compute##f##2(Handle * handle, int frames, SYSTEM(Real),                 \
                                       PARAMETERS(Real), OUTPUTS(Real)) {                         \
    COMPUTE(Real, SET_PARAMETERS);                                                                \
  }                                                                                               \
  EXPORT void DP_##Kind##Compute##f##3(Handle * handle, int frames, SYSTEM(Real),                 \
                                       PARAMETERS(Real), CHARGE_SPIN(Real), OUTPUTS(Real)) {      \
    COMPUTE(Real, SET_PARAMETERS);                                                                \
  }                                                                                               \
  EXPORT void DP_##Kind##ComputeNList##f(Handle* handle, SYSTEM(Real), LIST, OUTPUTS(Real)) {     \
    COMPUTE(Real, .frames = 1, SET_LIST);                                                         \
  }                                                                                               \
  EXPORT void DP_##Kind##ComputeNList##f##2(Handle * handle, int frames, SYSTEM(Real), LIST,      \
                                            PARAMETERS(Real), OUTPUTS(Real)) {                    \
    COMPUTE(Real, SET_PARAMETERS, SET_LIST);                                                      \
  }                                                                                               \
  EXPORT void DP_##Kind##ComputeNList##f##3(Handle * handle, int frames, SYSTEM(Real), LIST,      \
                                            PARAMETERS(Real), CHARGE_SPIN(Real), OUTPUTS(Real)) { \
    COMPUTE(Real, SET_PARAMETERS, SET_LIST);                                                      \
  }

ALL_FORMS(DeepPot, double, )
ALL_FORMS(DeepPot, float, f)
ALL_FORMS(DeepPotModelDevi, double, )
ALL_FORMS(DeepPotModelDevi, float, f)

EXPORT void DP_DeepPotComputeMixedType(Handle* handle, int frames, SYSTEM(double),
                                       PARAMETERS(double), OUTPUTS(double)) {
  COMPUTE(double, SET_PARAMETERS, .types_for_each_frame = true);
}

EXPORT void DP_DeepPotComputeMixedTypef(Handle* handle, int frames, SYSTEM(float),
                                        PARAMETERS(float), OUTPUTS(float)) {
  COMPUTE(float, SET_PARAMETERS, .types_for_each_frame = true);
}
