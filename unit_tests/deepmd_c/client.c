// usage: client results|more|errors|tensors MODEL OTHER_MODEL
// Calls DeePMD-kit's C interface in each of its ways, and prints a line "name: values" for each
// answer. It runs with dptab's library and with DeePMD-kit's own; `more` adds calls that not
// all of DeePMD-kit's back ends can serve.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "interface.h"

// Four waters in a cell that is short along x only, so that two images are all the ghosts.
enum { locals = 12, all = 3 * locals, special_bond = 1 << 30 };
static const double cells[18] = {6.5, 0, 0, 1, 20, 0, 0, 2, 20, 6.7, 0, 0, 0, 20, 0, 0, 0, 20};
static const double fparam[4] = {0.5, 1.5, -1, 0.25};
static double aparam[2 * locals], frames[2 * 3 * locals], with_ghosts[3 * all];
static int types[all], centres[locals], counts[locals], entries[locals][all], *rows[locals];

static double energy[2], forces[2 * 3 * all], virial[18], energies[2 * all], virials[2 * 9 * all];
#define RESULTS energy, forces, virial, energies, virials

static void make_system(void) {
  static const double water[9] = {0, 0, 0, 0.96, 0, 0.1, -0.24, 0.93, 0};
  static const double sites[12] = {0.4, 5, 5, 3.3, 5.5, 5.2, 1.7, 7.6, 6, 4.9, 6.1, 7.7};
  for (int i = 0; i < 3 * locals; ++i) {
    frames[i] = sites[i / 9 * 3 + i % 3] + water[i % 9];
    frames[3 * locals + i] = frames[i] + 0.02 * (i % 5);
  }
  for (int i = 0; i < 3 * all; ++i) {
    const int image = i / (3 * locals) == 2 ? -1 : i / (3 * locals);
    with_ghosts[i] = frames[i % (3 * locals)] + (i % 3 == 0 ? image * cells[0] : 0);
    types[i / 3] = i / 3 % 3 != 0;
  }
  for (int i = 0; i < 2 * locals; ++i) aparam[i] = 0.1 * i;
  for (int row = 0; row < locals; ++row) {
    centres[row] = (5 * row + 3) % locals;
    rows[row] = entries[row];
    for (int atom = all - 1; atom >= 0; --atom) {
      if (atom != centres[row]) rows[row][counts[row]++] = atom | (atom % 4 ? 0 : special_bond);
    }
  }
}

static List* new_list(int row_count) {
  List* list = DP_NewNlist(row_count, centres, counts, rows);
  DP_NlistSetMask(list, special_bond - 1);
  return list;
}

static void print(const char* name, const char* part, const double* values, int count) {
  printf("%s%s:", name, part);
  for (int i = 0; i < count; ++i) printf(" %.17g", values[i]);
  puts("");
}

static void print_text(const char* name, const char* text) {
  printf("%s: %s\n", name, text);
  DP_DeleteChar(text);
}

static void require_empty(const char* error) {
  if (error[0] != '\0') {
    fprintf(stderr, "%s\n", error);
    exit(3);
  }
  DP_DeleteChar(error);
}

static void print_results(const char* name, const char* error, int parts, int atoms) {
  require_empty(error);
  print(name, ".energy", energy, parts);
  print(name, ".forces", forces, parts * atoms * 3);
  print(name, ".virial", virial, parts * 9);
  print(name, ".energies", energies, parts * atoms);
  print(name, ".virials", virials, parts * atoms * 9);
}

static float* narrow(float* to, const double* from, int count) {
  for (int i = 0; i < count; ++i) to[i] = (float)from[i];
  return to;
}

static void compute_in_float(Model* model, const List* list) {
  float x[3 * all], cell[9], f[2], a[locals], out[3 * all];
  narrow(x, with_ghosts, 3 * all), narrow(cell, cells, 9);
  narrow(f, fparam, 2), narrow(a, aparam, locals);
  DP_DeepPotComputef2(model, 1, locals, x, types, cell, f, a, NULL, out, NULL, NULL, NULL);
  for (int i = 0; i < 3 * locals; ++i) forces[i] = out[i];
  print("float", ".forces", forces, 3 * locals);
  DP_DeepPotComputeNListf3(model, 1, all, x, types, cell, all - locals, list, 0, f, a, NULL, NULL,
                           out, NULL, NULL, NULL);
  for (int i = 0; i < 3 * all; ++i) forces[i] = out[i];
  print("float_listed", ".forces", forces, 3 * all);
}

static void compute_listed(const char* name, Model* model, const List* list, int ago) {
  DP_DeepPotComputeNList2(model, 1, all, with_ghosts, types, cells, all - locals, list, ago, fparam,
                          aparam, RESULTS);
  print_results(name, DP_DeepPotCheckOK(model), 1, all);
}

static void select_atoms(void) {
  const int kinds[5] = {2, 0, 1, 2, 1}, wanted[2] = {2, 0},
            pairs[10] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9};
  int new_index[5], old_index[5], selected = 0, ghosts = 0, out[6];
  DP_SelectByType(5, kinds, 2, 2, wanted, new_index, &selected, old_index, &ghosts);
  DP_SelectMapInt(pairs, new_index, 2, 5, selected, out);
  printf("selection: %d %d %d %d %d %d\n", selected, ghosts, new_index[2], new_index[3],
         old_index[2], out[5]);
}

static void print_all_results(const char** paths, bool more) {
  int size = 0;
  const char* contents = DP_ReadFileToChar2(paths[0], &size);
  Model* model = DP_NewDeepPotWithParam2(more ? "only a name" : paths[0], 0, contents, size);
  DP_DeleteChar(contents);
  require_empty(DP_DeepPotCheckOK(model));
  printf("facts: %g %d %d %d\n", DP_DeepPotGetCutoff(model), DP_DeepPotGetNumbTypes(model),
         DP_DeepPotGetDimFParam(model), DP_DeepPotGetDimAParam(model));
  print_text("type_map", DP_DeepPotGetTypeMap(model));
  print("positions", "", frames, 2 * 3 * locals);
  print("cells", "", cells, 18);

  DP_DeepPotCompute2(model, 2, locals, frames, types, cells, fparam, aparam, RESULTS);
  print_results("frames", DP_DeepPotCheckOK(model), 2, locals);
  DP_DeepPotCompute2(model, 1, locals, frames, types, NULL, fparam, aparam, RESULTS);
  print_results("cluster", DP_DeepPotCheckOK(model), 1, locals);

  List* list = new_list(locals);
  compute_in_float(model, list);
  compute_listed("listed", model, list, 0);
  List* empty = new_list(0);
  compute_listed("old_list", model, more ? empty : list, 1);

  Model* several = DP_NewDeepPotModelDevi(paths, 2);
  require_empty(DP_DeepPotModelDeviCheckOK(several));
  DP_DeepPotModelDeviCompute2(several, 1, locals, frames, types, cells, fparam, aparam, RESULTS);
  print_results("models", DP_DeepPotModelDeviCheckOK(several), 2, locals);
  DP_DeepPotModelDeviComputeNList2(several, 1, all, with_ghosts, types, cells, all - locals, list,
                                   0, fparam, aparam, RESULTS);
  print_results("models_listed", DP_DeepPotModelDeviCheckOK(several), 2, all);

  for (int atom = 4; atom < all; atom += locals) types[atom] = -1;
  compute_listed("virtual", model, list, more ? 2 : 0);
  if (more) {
    types[locals + 4] = 0;
    DP_DeepPotComputeMixedType(model, 2, locals, frames, types, cells, fparam, aparam, RESULTS);
    print_results("mixed_types", DP_DeepPotCheckOK(model), 2, locals);
  }
  select_atoms();
  DP_DeleteNlist(list), DP_DeleteNlist(empty);
  DP_DeleteDeepPotModelDevi(several), DP_DeleteDeepPot(model);
}

static void print_refusal(const char* name, Model* model, const char* (*check)(Model*)) {
  print_text(name, check(model));
  DP_DeleteDeepPot(model);
}

static void print_errors(const char** paths) {
  print_refusal("absent", DP_NewDeepPot("absent.pb"), DP_DeepPotCheckOK);
  print_refusal("spin", DP_NewDeepSpin(paths[0]), DP_DeepSpinCheckOK);
  print_refusal("tensor", DP_NewDeepTensor(paths[0]), DP_DeepTensorCheckOK);
  print_refusal("dplr", DP_NewDipoleChargeModifier(paths[0]), DP_DipoleChargeModifierCheckOK);
  print_refusal("unlike", DP_NewDeepPotModelDevi(paths, 2), DP_DeepPotModelDeviCheckOK);
  int size = 0;
  print_text("unread", DP_ReadFileToChar2("absent.pb", &size));
  printf("unread_size: %d\n", size);

  Model* model = DP_NewDeepPot(paths[0]);
  List* lacking = new_list(locals - 1);
  DP_DeepPotComputeNList(model, all, with_ghosts, types, cells, all - locals, lacking, 0, RESULTS);
  print_text("lacking", DP_DeepPotCheckOK(model));
  print("spoilt", "", forces + 3 * all - 1, 1);
  centres[1] = centres[0];
  DP_DeepPotComputeNList(model, all, with_ghosts, types, cells, all - locals, lacking, 1, RESULTS);
  print_text("twice", DP_DeepPotCheckOK(model));
  types[0] = 2;
  DP_DeepPotCompute(model, locals, frames, types, cells, RESULTS);  // Its error is never read.
  types[0] = 0;
  DP_DeepPotCompute(model, locals, frames, types, cells, RESULTS);
  print_results("after_errors", DP_DeepPotCheckOK(model), 1, locals);
  // A rank of LAMMPS may have no atoms.
  List* empty = DP_NewNlist(0, NULL, NULL, NULL);
  DP_DeepPotComputeNList(model, 0, NULL, NULL, cells, 0, empty, 0, RESULTS);
  print_results("no_atoms", DP_DeepPotCheckOK(model), 1, 0);
  DP_DeleteNlist(lacking), DP_DeleteNlist(empty), DP_DeleteDeepPot(model);
}

static void print_tensors(const char* path) {
  print_refusal("as_energy", DP_NewDeepPot(path), DP_DeepPotCheckOK);
  Model* model = DP_NewDeepTensor(path);
  require_empty(DP_DeepTensorCheckOK(model));
  printf("facts: %d %d %d\n", DP_DeepTensorGetOutputDim(model), DP_DeepTensorGetNumbSelTypes(model),
         DP_DeepTensorGetSelTypes(model)[1]);
  print("positions", "", frames, 3 * locals);
  print("cells", "", cells, 9);
  for (int atom = 4; atom < all; atom += locals) types[atom] = 2;

  static double sum[9], derivatives[9 * 3 * all];
  double* tensors = NULL;
  int size = 0;
  List* list = new_list(locals);
  DP_DeepTensorComputeNList(model, all, with_ghosts, types, cells, all - locals, list, sum,
                            derivatives, NULL, &tensors, NULL, &size);
  require_empty(DP_DeepTensorCheckOK(model));
  print("listed", ".sum", sum, 9);
  print("listed", ".tensors", tensors, size);
  print("listed", ".derivatives", derivatives, 9 * 3 * all);
  free(tensors);

  DP_DeepTensorCompute(model, locals, frames, types, cells, sum, derivatives, NULL, NULL, NULL,
                       NULL);
  print_text("derivatives", DP_DeepTensorCheckOK(model));

  float x[3 * locals], cell[9], *narrowed = NULL;
  DP_DeepTensorComputeTensorf(model, locals, narrow(x, frames, 3 * locals), types,
                              narrow(cell, cells, 9), &narrowed, &size);
  require_empty(DP_DeepTensorCheckOK(model));
  for (int i = 0; i < size; ++i) derivatives[i] = narrowed[i];
  print("float", ".tensors", derivatives, size);
  free(narrowed);
  DP_DeleteNlist(list), DP_DeleteDeepTensor(model);
}

int main(int argc, const char** argv) {
  if (argc != 4) return 2;
  make_system();
  if (strcmp(argv[1], "errors") == 0) {
    print_errors(argv + 2);
  } else if (strcmp(argv[1], "tensors") == 0) {
    print_tensors(argv[2]);
  } else {
    print_all_results(argv + 2, strcmp(argv[1], "more") == 0);
  }
  return 0;
}
