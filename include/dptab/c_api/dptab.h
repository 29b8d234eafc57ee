#ifndef DPTAB_C_API_DPTAB_H
#define DPTAB_C_API_DPTAB_H

/* Deep Potential models for C, Fortran and other languages; see docs/c-api.md.
 *
 * Arrays are row-major and on the host; lengths are in angstrom and energies in eV. No declaration
 * here will change; later releases only add. Calls from several threads take turns;
 * with Kokkos' Threads back end, only the thread that made the first call may call. */

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What a call returns. Unless it is DPTAB_OK, dptab_message says why. */
enum {
  DPTAB_OK = 0,
  DPTAB_WARNING = 1, /* the call did its work, but the user should see the message */
  DPTAB_BAD_INPUT = -1,
  DPTAB_OUT_OF_MEMORY = -2,
  DPTAB_FAILURE = -3,
  DPTAB_DEVICE_ERROR = -4, /* the GPU or its driver has failed, or there is none */
  DPTAB_BAD_FRAMES = -5    /* some frames of a batch have NaN; the others have their results */
};

/* Values of `precision`. */
enum {
  DPTAB_DOUBLE = 0,
  DPTAB_F64 = DPTAB_DOUBLE,
  DPTAB_MIXED = 1, /* tables and networks in float */
  DPTAB_EXACT = 2  /* double, with no tables; slow */
};

/* The type of an atom that is neither a centre nor a neighbour. */
enum { DPTAB_NO_TYPE = -1 };

/* What a model predicts. */
enum { DPTAB_ENERGY = 0, DPTAB_DIPOLE = 1, DPTAB_POLARIZABILITY = 2 };

/* The bytes that each frame has in `errors`. */
enum { DPTAB_ERROR_LENGTH = 256 };

typedef struct dptab_model dptab_model;
typedef struct dptab_committee dptab_committee;

/* Zero or NULL is the default of each. The first three are as in dptab_open. */
typedef struct {
  int precision;
  double tolerance;
  const char* space;
  const char* type_map; /* the elements of a model that names none, such as "O H" or "O,H" */
  const char* head;     /* which model of a multi-task checkpoint */
  const char* contents; /* the file's bytes; its path then only stands for it in messages */
  int64_t size;         /* of `contents` */
} dptab_options;

typedef struct {
  const double* positions; /* (atoms, 3) */
  const double* fparam;    /* NULL if the model takes none or has a default */
  const double* aparam;    /* (centres, count); NULL if the model takes none */
} dptab_inputs;

/* Each may be NULL. The others are fully written, or left alone after an error. */
typedef struct {
  double* energy;
  double* forces;      /* (atoms, 3) */
  double* virial;      /* (3, 3); stress is -virial / volume */
  double* atom_energy; /* (centres) */
  double* atom_virial; /* (atoms, 9) */
} dptab_outputs;

/* Many frames. The atoms of each follow those of the frame before. */
typedef struct {
  int64_t frames;
  const int64_t* first_atom; /* (frames + 1), from 0; the last entry is the number of atoms */
  const int32_t* types;      /* (atoms) */
  const double* positions;   /* (atoms, 3) */
  const double* cells;       /* (frames, 3, 3), or NULL for open systems */
  const int* periodic;       /* (frames, 3), or NULL if all vectors of `cells` repeat */
  const double* fparam;      /* (frames, count); NULL if the model takes none or has a default */
  const double* aparam;      /* (atoms, count); NULL if the model takes none */
} dptab_batch;

/* Each may be NULL. The first five need an energy model, and the next two a dipole (3 components)
 * or a polarizability (9). */
typedef struct {
  double* energy;      /* (frames) */
  double* forces;      /* (atoms, 3) */
  double* virial;      /* (frames, 3, 3) */
  double* atom_energy; /* (atoms) */
  double* atom_virial; /* (atoms, 9) */
  double* tensor;      /* (frames, components) */
  double* atom_tensor; /* (atoms, components) */
  /* (frames): the atoms that had more neighbours than `sel`. The caller then gives that warning. */
  int64_t* truncated_atoms;
  char* errors; /* (frames, DPTAB_ERROR_LENGTH): a string each, empty unless the frame is bad */
} dptab_batch_outputs;

const char* dptab_version(void);

/* The message of this thread's last call that returned a code; valid until its next one. */
const char* dptab_message(void);

/* Optional, before the first dptab_open. The process takes GPU number `node_rank` modulo the number
 * of GPUs, and `threads` CPU threads. -1 and 0 leave these to Kokkos. */
int dptab_start(int node_rank, int threads);

/* Reads a model file and builds its tables. `tolerance` bounds the force error that they cause; 0
 * is the default. `space` is "cuda", "hip", "openmp", "threads", "serial", or NULL for the fastest.
 * After an error, *model is NULL. */
int dptab_open(const char* path, int precision, double tolerance, const char* space,
               dptab_model** model);
/* The same with more options, which may be NULL. */
int dptab_open_with(const char* path, const dptab_options* options, dptab_model** model);
/* Accepts NULL. */
void dptab_close(dptab_model* model);

/* Reads a model file's bytes for dptab_options, as on one MPI rank for all. */
int dptab_read_file(const char* path, char** contents, int64_t* size);
void dptab_free_file(char* contents);

/* Given NULL, or a type out of range, these return 0 or NULL. */
int dptab_type_count(const dptab_model* model);
const char* dptab_type_name(const dptab_model* model, int type);
double dptab_cutoff(const dptab_model* model);
int dptab_fparam_count(const dptab_model* model);
int dptab_aparam_count(const dptab_model* model);
int dptab_has_default_fparam(const dptab_model* model);
/* 0 if the file names no elements; the types are then called Type_0, Type_1 and so on. */
int dptab_has_type_names(const dptab_model* model);
/* DPTAB_ENERGY, DPTAB_DIPOLE or DPTAB_POLARIZABILITY. */
int dptab_property(const dptab_model* model);
/* 0 for a type that the model leaves out, as a dipole model does outside its `sel_type`. */
int dptab_type_is_fitted(const dptab_model* model, int type);
/* The values in an atom's descriptor; 0 for a linear combination of models, which has none. */
int dptab_descriptor_columns(const dptab_model* model);
/* The atoms of a batch that keeps the device busy, and yet usually takes less than a second. For a
 * program that splits its frames to show progress or to be interruptible. */
int64_t dptab_batch_atoms(const dptab_model* model);

/* Finds the neighbours and evaluates; every atom is a centre. The rows of `cell` (3, 3) are lattice
 * vectors, and NULL is an open system. `periodic` (3) marks the rows that repeat; NULL marks all.
 * Returns DPTAB_WARNING if atoms had more neighbours than the model's `sel`, and the first time
 * that they lie closer than any in training, or beyond a compressed model's tables. */
int dptab_evaluate(dptab_model* model, int64_t atoms, const int32_t* types, const double* cell,
                   const int* periodic, const dptab_inputs* inputs, const dptab_outputs* outputs);

/* Copies the types and a full neighbour list, which may reach beyond the cutoff. Centre i has the
 * `indices` from offsets[i] up to offsets[i + 1], counted from 0. The atoms after the centres are
 * ghosts. The list serves until the next call of this function or of dptab_evaluate. */
int dptab_set_neighbours(dptab_model* model, int64_t atoms, const int32_t* types, int64_t centres,
                         const int64_t* offsets, const int32_t* indices);

/* Evaluates with that list. The caller adds the forces on ghosts to their owners. */
int dptab_evaluate_listed(dptab_model* model, const dptab_inputs* inputs,
                          const dptab_outputs* outputs);

/* Evaluates any number of frames, in bounded memory. It warns as dptab_evaluate does, and ends the
 * model's neighbour list likewise. With DPTAB_BAD_FRAMES, the message names the first bad frames,
 * counted from 0. After another error, some frames' outputs may have been written. */
int dptab_evaluate_batch(dptab_model* model, const dptab_batch* batch,
                         const dptab_batch_outputs* outputs);

/* The descriptor of each atom, in the model's original channels: (atoms, columns). It reads neither
 * fparam nor aparam. `errors` may be NULL; it and the codes are as for dptab_evaluate_batch. */
int dptab_describe_batch(dptab_model* model, const dptab_batch* batch, double* descriptors,
                         char* errors);

/* Models that share one copy of the atoms, one neighbour search and one workspace. They must stay
 * open while it is used. It computes on the first model's space and takes that model's types; the
 * others' are matched by name, or by number where a model names no elements. */
int dptab_open_committee(dptab_model* const* models, int count, dptab_committee** committee);
/* Accepts NULL. */
void dptab_close_committee(dptab_committee* committee);
/* As dptab_evaluate_batch, with one element of `outputs` for each model. */
int dptab_evaluate_committee(dptab_committee* committee, const dptab_batch* batch,
                             const dptab_batch_outputs* outputs);

#ifdef __cplusplus
}
#endif

#endif
