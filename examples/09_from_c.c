/* Evaluates a water molecule from C, and checks one force against the slope of the energy.
 * Usage: 09_from_c data/water_small.dp */

#include <dptab/c_api/dptab.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void check(int code) {
  if (code != DPTAB_OK) fprintf(stderr, "%s\n", dptab_message());
  if (code < 0) exit(1);
}

static int32_t type_named(const dptab_model* model, const char* name) {
  for (int type = 0; type < dptab_type_count(model); ++type) {
    if (strcmp(dptab_type_name(model, type), name) == 0) return type;
  }
  fprintf(stderr, "The model has no element %s\n", name);
  exit(1);
}

int main(int argc, char** argv) {
  if (argc != 2) {
    fprintf(stderr, "Usage: %s WATER_MODEL.dp\n", argv[0]);
    return 2;
  }
  dptab_model* model = NULL;
  check(dptab_open(argv[1], DPTAB_DOUBLE, 0, NULL, &model));

  const int32_t types[3] = {type_named(model, "O"), type_named(model, "H"), type_named(model, "H")};
  const double cell[9] = {10, 0, 0, 0, 10, 0, 0, 0, 10};
  double positions[9] = {0, 0, 0, 0.96, 0, 0, -0.24, 0.93, 0};
  double energy = 0;
  double forces[9];
  const dptab_inputs inputs = {.positions = positions};
  const dptab_outputs outputs = {.energy = &energy, .forces = forces};
  check(dptab_evaluate(model, 3, types, cell, NULL, &inputs, &outputs));
  printf("energy %.6f eV, force on O along x %.6f eV/A\n", energy, forces[0]);

  const double step = 1e-6;
  double moved_energy = 0;
  const dptab_outputs energy_only = {.energy = &moved_energy};
  positions[0] += step;
  check(dptab_evaluate(model, 3, types, cell, NULL, &inputs, &energy_only));
  const double slope = (moved_energy - energy) / step;
  printf("slope of the energy %.6f eV/A\n", slope);

  dptab_close(model);
  return fabs(slope + forces[0]) < 1e-4 ? 0 : 1;
}
