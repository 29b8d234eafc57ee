// The parts of the interface that dptab does not have. Each reports so through its CheckOK. They
// name only the parameters that they read, since C's calling conventions let a caller pass more.

#include <stddef.h>

#include "deepmd_c/front/handle.h"
#include "isolation/report_use.h"

#define ADVICE "; run this with DeePMD-kit itself"
static const char spin[] = "spin models (DeepSpin) are not supported" ADVICE;
static const char dplr[] = "DPLR (DipoleChargeModifier) is not supported" ADVICE;
static const char edges[] =
    "edges in GPU memory, as from pair_style deepmd/kk, are not supported; "
    "use pair_style dptab/kk or deepmd";

static void refuse(Handle* handle, const char* error) {
  if (handle == NULL) fail_without_handle(error);
  set_error(handle, error);
}

#define CANNOT_OPEN(name, error) \
  EXPORT Handle* name(void) {    \
    dptab_report_use();          \
    return failed_handle(error); \
  }

#define CANNOT_CALL(name, error) \
  EXPORT void name(Handle* handle) { refuse(handle, error); }

#define CANNOT_COMPUTE(name, form, error) \
  CANNOT_CALL(name##form, error)          \
  CANNOT_CALL(name##f##form, error)

#define CANNOT_COMPUTE_SPIN(Kind)                  \
  CANNOT_COMPUTE(DP_##Kind##Compute, 2, spin)      \
  CANNOT_COMPUTE(DP_##Kind##Compute, 3, spin)      \
  CANNOT_COMPUTE(DP_##Kind##ComputeNList, 2, spin) \
  CANNOT_COMPUTE(DP_##Kind##ComputeNList, 3, spin) \
  CANNOT_CALL(DP_##Kind##SetChargeSpin, spin)

CANNOT_OPEN(DP_NewDeepSpin, spin)
CANNOT_OPEN(DP_NewDeepSpinWithParam2, spin)
CANNOT_OPEN(DP_NewDeepSpinModelDevi, spin)
CANNOT_OPEN(DP_NewDeepSpinModelDeviWithParam, spin)
CANNOT_COMPUTE_SPIN(DeepSpin)
CANNOT_COMPUTE_SPIN(DeepSpinModelDevi)
CANNOT_CALL(DP_DeepSpinComputeCanonicalGraphGPU, spin)

CANNOT_OPEN(DP_NewDipoleChargeModifier, dplr)
CANNOT_OPEN(DP_NewDipoleChargeModifierWithParam, dplr)
CANNOT_COMPUTE(DP_DipoleChargeModifierComputeNList, , dplr)

CANNOT_CALL(DP_DeepPotComputeEdgesGPU, edges)
CANNOT_CALL(DP_DeepPotComputeEdgesGPUFloat32, edges)
CANNOT_CALL(DP_DeepPotComputeCanonicalGraphGPU, edges)

EXPORT void DP_DeepPotSetChargeSpin(Handle* handle, const double* values, int count) {
  if (values != NULL && count != 0) refuse(handle, "the model takes no charge_spin");
}

EXPORT void DP_DeepPotModelDeviSetChargeSpin(Handle* handle, const double* values, int count) {
  DP_DeepPotSetChargeSpin(handle, values, count);
}

EXPORT void DP_ConvertPbtxtToPb(void) {
  fail_without_handle("DP_ConvertPbtxtToPb needs TensorFlow" ADVICE);
}
