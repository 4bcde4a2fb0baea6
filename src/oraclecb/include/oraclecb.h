/* oraclecb for compiled callers. There is nothing to link: the functions come in a table.
 *
 * Within a version, the table only grows at its end; `size` says how much of it there is.
 * No function needs the GIL, and all may be called from several threads at once. Each returns 0,
 * or -1 after refusing its input; `last_error` then says why. Arrays are contiguous, rows first.
 * The arguments are those of the functions in oraclecb.kernels. */
#ifndef ORACLECB_H
#define ORACLECB_H

#include <stddef.h>
#include <stdint.h>

#define OCB_API_VERSION 1
#define OCB_API_CAPSULE "oraclecb._core._C_API"
#define OCB_ORACLE_CAPSULE "oraclecb.oracle"

typedef struct ocb_api {
  uint32_t version, size;

  /* The last message of this thread, valid until its next call. */
  const char* (*last_error)(void);

  /* `mask` is rows x actions, non-zero where available, or NULL. */
  int (*inverse_gap)(const double* predictions, const uint8_t* mask, size_t rows, size_t actions,
                     double gamma, double* out);
  int (*certificate)(const double* probabilities, const double* predictions, const uint8_t* mask,
                     size_t rows, size_t actions, double k, double* out);

  /* `table` is rounds x policies and `advice` one row, of uint8 or uint16: `cell_bytes` is 1 or 2.
   */
  int (*policy_losses)(const void* table, size_t cell_bytes, size_t rounds, size_t policies,
                       const int64_t* played, const double* losses, const double* probabilities,
                       double* out);
  int (*policy_variances)(const void* table, size_t cell_bytes, size_t rounds, size_t policies,
                          const double* weights, size_t actions, double* out);
  int (*exp_weights)(const double* losses, double eta, const void* advice, size_t cell_bytes,
                     size_t policies, size_t actions, double* out);
  /* `penalty` may be NULL. `out` gets every policy's weight, most of them 0. */
  int (*low_variance_weights)(const void* table, size_t cell_bytes, size_t rounds, size_t policies,
                              size_t actions, double rho, const double* penalty, double* out);
} ocb_api;

/* A regression oracle. Put one in a capsule named OCB_ORACLE_CAPSULE, whose destructor frees it,
 * and pass that to oraclecb.oracles.Compiled. The functions are called one at a time, perhaps
 * without the GIL, and return 0; anything else stops the call with a RuntimeError.
 *
 * An integer context is one feature. An action is its id or, if that is a string, a hash of it. */
typedef struct ocb_oracle {
  uint32_t version; /* OCB_API_VERSION */
  void* state;
  /* Writes each action's loss; values are clipped to [0, 1]. */
  int (*predict)(void* state, const double* context, size_t features, const int64_t* actions,
                 size_t count, double* losses);
  int (*update)(void* state, const double* context, size_t features, int64_t action, double loss,
                double weight);
} ocb_oracle;

#ifdef Py_PYTHON_H
/* Needs the GIL. NULL, with an exception set, on failure. The table lives as long as the process.
 */
static inline const ocb_api* ocb_import(void) {
  const ocb_api* api = (const ocb_api*)PyCapsule_Import(OCB_API_CAPSULE, 0);
  if (api && (api->version != OCB_API_VERSION || api->size < sizeof(ocb_api))) {
    PyErr_SetString(PyExc_ImportError, "this module was built for another version of oraclecb");
    return NULL;
  }
  return api;
}
#endif

#endif
