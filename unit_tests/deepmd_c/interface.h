#ifndef DPTAB_UNIT_TESTS_DEEPMD_C_INTERFACE_H
#define DPTAB_UNIT_TESTS_DEEPMD_C_INTERFACE_H

/* The part of DeePMD-kit's C interface that client.c calls. */

#include <stdbool.h>

typedef struct Model Model;
typedef struct List List;

#define SYSTEM(Real) int atoms, const Real *positions, const int *types, const Real *cells
#define LIST int ghosts, const List *list, int ago
#define PARAMETERS(Real) const Real *fparam, const Real *aparam
#define OUTPUTS(Real) double *energy, Real *forces, Real *virial, Real *energies, Real *virials

Model* DP_NewDeepPot(const char* path);
Model* DP_NewDeepPotWithParam2(const char* path, int rank, const char* contents, int size);
Model* DP_NewDeepPotModelDevi(const char** paths, int count);
Model* DP_NewDeepSpin(const char* path);
Model* DP_NewDeepTensor(const char* path);
Model* DP_NewDipoleChargeModifier(const char* path);
void DP_DeleteDeepPot(Model* model);
void DP_DeleteDeepPotModelDevi(Model* model);
const char* DP_DeepPotCheckOK(Model* model);
const char* DP_DeepPotModelDeviCheckOK(Model* model);
const char* DP_DeepSpinCheckOK(Model* model);
const char* DP_DeepTensorCheckOK(Model* model);
const char* DP_DipoleChargeModifierCheckOK(Model* model);

double DP_DeepPotGetCutoff(Model* model);
int DP_DeepPotGetNumbTypes(Model* model);
int DP_DeepPotGetDimFParam(Model* model);
int DP_DeepPotGetDimAParam(Model* model);
const char* DP_DeepPotGetTypeMap(Model* model);

void DP_DeepPotCompute(Model* model, SYSTEM(double), OUTPUTS(double));
void DP_DeepPotCompute2(Model* model, int frames, SYSTEM(double), PARAMETERS(double),
                        OUTPUTS(double));
void DP_DeepPotComputef2(Model* model, int frames, SYSTEM(float), PARAMETERS(float),
                         OUTPUTS(float));
void DP_DeepPotComputeMixedType(Model* model, int frames, SYSTEM(double), PARAMETERS(double),
                                OUTPUTS(double));
void DP_DeepPotComputeNList(Model* model, SYSTEM(double), LIST, OUTPUTS(double));
void DP_DeepPotComputeNList2(Model* model, int frames, SYSTEM(double), LIST, PARAMETERS(double),
                             OUTPUTS(double));
void DP_DeepPotComputeNListf3(Model* model, int frames, SYSTEM(float), LIST, PARAMETERS(float),
                              const float* charge_spin, OUTPUTS(float));
void DP_DeepPotModelDeviCompute2(Model* model, int frames, SYSTEM(double), PARAMETERS(double),
                                 OUTPUTS(double));
void DP_DeepPotModelDeviComputeNList2(Model* model, int frames, SYSTEM(double), LIST,
                                      PARAMETERS(double), OUTPUTS(double));

int DP_DeepTensorGetOutputDim(Model* model);
int DP_DeepTensorGetNumbSelTypes(Model* model);
int* DP_DeepTensorGetSelTypes(Model* model);
void DP_DeepTensorComputeTensorf(Model* model, SYSTEM(float), float** tensors, int* size);
void DP_DeepTensorCompute(Model* model, SYSTEM(double), double* tensor, double* forces,
                          double* virial, double** tensors, double* virials, int* size);
void DP_DeepTensorComputeNList(Model* model, SYSTEM(double), int ghosts, const List* list,
                               double* tensor, double* forces, double* virial, double** tensors,
                               double* virials, int* size);
void DP_DeleteDeepTensor(Model* model);

List* DP_NewNlist(int rows, int* centres, int* counts, int** neighbours);
void DP_NlistSetMask(List* list, int mask);
void DP_DeleteNlist(List* list);
const char* DP_ReadFileToChar2(const char* path, int* size);
void DP_DeleteChar(const char* text);
void DP_SelectByType(int atoms, const int* types, int ghosts, int wanted_count, const int* wanted,
                     int* new_index, int* selected, int* old_index, int* selected_ghosts);
void DP_SelectMapInt(const int* from, const int* new_index, int width, int from_rows, int to_rows,
                     int* to);

#endif
