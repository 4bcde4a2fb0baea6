/* A kernel call, and an oracle that keeps each action's mean loss, in plain C. */
#include <Python.h>

#include "oraclecb.h"

enum { ACTIONS = 3 };

typedef struct {
  ocb_oracle oracle;
  double totals[ACTIONS], weights[ACTIONS];
} Averages;

static int predict(void* state, const double* context, size_t features, const int64_t* actions,
                   size_t count, double* losses) {
  const Averages* own = state;
  for (size_t a = 0; a < count; ++a) {
    if (actions[a] < 0 || actions[a] >= ACTIONS) return 7;
    losses[a] = own->totals[actions[a]] / own->weights[actions[a]];
  }
  return 0;
}

static int update(void* state, const double* context, size_t features, int64_t action, double loss,
                  double weight) {
  Averages* own = state;
  own->totals[action] += weight * loss;
  own->weights[action] += weight;
  return 0;
}

static void release(PyObject* capsule) { free(PyCapsule_GetPointer(capsule, OCB_ORACLE_CAPSULE)); }

static PyObject* averages(PyObject* module, PyObject* arguments) {
  unsigned version = OCB_API_VERSION;
  if (!PyArg_ParseTuple(arguments, "|I", &version)) return NULL;
  Averages* own = malloc(sizeof(Averages));
  if (!own) return PyErr_NoMemory();
  *own = (Averages){{version, own, predict, update}, {0.5, 0.5, 0.5}, {1, 1, 1}};
  return PyCapsule_New(own, OCB_ORACLE_CAPSULE, release);
}

static PyObject* inverse_gap(PyObject* module, PyObject* arguments) {
  double losses[2], gamma;
  if (!PyArg_ParseTuple(arguments, "(dd)d", losses, losses + 1, &gamma)) return NULL;
  const ocb_api* api = ocb_import();
  if (!api) return NULL;
  PyThreadState* thread = PyEval_SaveThread();
  const int status = api->inverse_gap(losses, NULL, 1, 2, gamma, losses);
  PyEval_RestoreThread(thread);
  if (status != 0) return PyErr_Format(PyExc_ValueError, "%s", api->last_error());
  return Py_BuildValue("[dd]", losses[0], losses[1]);
}

static PyMethodDef methods[] = {{"averages", averages, METH_VARARGS, NULL},
                                {"inverse_gap", inverse_gap, METH_VARARGS, NULL},
                                {NULL, NULL, 0, NULL}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "in_c", NULL, -1, methods};

PyMODINIT_FUNC PyInit_in_c(void) { return PyModule_Create(&definition); }
