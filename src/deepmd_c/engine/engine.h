#ifndef DPTAB_DEEPMD_C_ENGINE_ENGINE_H
#define DPTAB_DEEPMD_C_ENGINE_ENGINE_H

/* What the engine does for libdeepmd_c.so. The many forms of DeePMD-kit's calls come down to these
 * three, which return the codes of dptab.h. */

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* One model, or several of the same elements whose deviation is wanted. */
typedef struct dptab_deepmd dptab_deepmd;

typedef struct {
  int count;
  const char** paths;
  int with_contents; /* how many of the files are given as bytes; an empty one is read */
  const char** contents;
  const int* sizes;
  int node_rank;  /* chooses the GPU, or -1 */
  bool is_tensor; /* a dipole or a polarizability is wanted, and no energy */
} dptab_deepmd_files;

typedef struct {
  int models;
  double cutoff;
  int types;
  int fparams;
  int aparams;
  bool has_default_fparam;
  const char* type_map; /* separated by spaces; it lives as long as the models */
  int tensor_size;      /* 0 for an energy */
  int selected_count;
  int* selected_types; /* those that have a tensor; they live as long as the models */
} dptab_deepmd_facts;

/* Row r of a neighbour list is that of atom `centres[r]`. */
typedef struct {
  int rows;
  const int* centres;
  const int* counts;
  int* const* neighbours;
  int mask; /* the bits of an entry that are the neighbour's index */
  bool is_from_lammps;
} dptab_deepmd_list;

/* Arrays of void hold float or double. Each output may be NULL, and has a part for each frame, or
 * for each of several models. */
typedef struct {
  bool is_float;
  int frames;
  int atoms; /* ghosts included */
  const void* positions;
  const int* types;
  bool types_for_each_frame;
  const void* cells; /* NULL for an open system */
  const void* fparam;
  const void* aparam; /* without ghosts */

  bool is_listed;
  int ghosts;
  const dptab_deepmd_list* list;
  int age; /* calls since the list last changed */

  double* energy;
  void* forces;
  void* virial;
  void* atom_energy; /* with zeros for the ghosts */
  void* atom_virial;

  /* A tensor model takes one frame, and fills these in place of the five above. */
  int* atom_tensor_size; /* the values that `atom_tensor` got; not NULL for such a model */
  void* tensor;
  void* atom_tensor; /* of the atoms of selected types, without ghosts; it has room for all */
} dptab_deepmd_call;

int dptab_deepmd_open(const dptab_deepmd_files* files, dptab_deepmd** models,
                      dptab_deepmd_facts* facts);
int dptab_deepmd_compute(dptab_deepmd* models, const dptab_deepmd_call* call);
void dptab_deepmd_close(dptab_deepmd* models);

#ifdef __cplusplus
}
#endif

#endif
