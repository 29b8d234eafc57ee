#ifndef DPTAB_DEEPMD_C_FRONT_HANDLE_H
#define DPTAB_DEEPMD_C_FRONT_HANDLE_H

/* libdeepmd_c.so has every DP_* function of DeePMD-kit 3.2.0, so that none of our objects can reach
 * one of theirs. Callers cast between the interface's kinds of model, so all are one `Handle`. */

#include <stddef.h>
#include <stdint.h>

#include "deepmd_c/engine/engine.h"

#define EXPORT __attribute__((visibility("default")))
#define UNUSED __attribute__((unused))

typedef struct {
  uint64_t mark;        /* tells it from an object of DeePMD-kit */
  dptab_deepmd* models; /* NULL if opening failed */
  dptab_deepmd_facts facts;
  char error[4096]; /* or empty */
  bool error_was_read;
  bool told_of_derivatives;
} Handle;

/* A handle without models, whose error lasts. */
Handle* failed_handle(const char* error);
void set_error(Handle* handle, const char* error);
/* Forgets the error of an earlier call. If the caller never asked for it, it is printed. */
void retire_error(Handle* handle);
/* `array` may be NULL. */
void fill_with_nan(void* array, bool is_float, size_t size);
/* A copy for DP_DeleteChar. */
const char* copy_text(const char* text);
/* Ends the program where the interface has no way to return an error. */
_Noreturn void fail_without_handle(const char* error);

#endif
