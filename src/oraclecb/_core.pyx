# cython: language_level=3, binding=False, auto_pickle=False, autotestdict=False
# cython: boundscheck=False, embedsignature=True, embedsignature.format=clinic
# cython: freethreading_compatible=True
"""The compiled engine. Its bindings are split by topic under _bindings/.

Each cimports what it uses from _cpp/, which has a .pxd for each C++ header.
"""

cimport numpy as cnp

cnp.import_array()

# Base classes come first, as Cython requires. The order is otherwise free.
include "_bindings/learner.pxi"
include "_bindings/decisions.pxi"
include "_bindings/oracles.pxi"

include "_bindings/action_sets.pxi"
include "_bindings/actions.pxi"
include "_bindings/arrays.pxi"
include "_bindings/capi.pxi"
include "_bindings/config.pxi"
include "_bindings/cover.pxi"
include "_bindings/encoder.pxi"
include "_bindings/erm.pxi"
include "_bindings/exp4.pxi"
include "_bindings/kernels.pxi"
include "_bindings/lock.pxi"
include "_bindings/mixture.pxi"
include "_bindings/parsers.pxi"
include "_bindings/parts.pxi"
include "_bindings/pending.pxi"
include "_bindings/policies.pxi"
include "_bindings/predictors.pxi"
include "_bindings/rankings.pxi"
include "_bindings/replay.pxi"
include "_bindings/rounds.pxi"
include "_bindings/scans.pxi"
include "_bindings/schedules.pxi"
include "_bindings/score.pxi"
include "_bindings/simulation.pxi"
include "_bindings/state.pxi"
include "_bindings/tables.pxi"
