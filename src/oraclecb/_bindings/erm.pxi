# ERM oracles: native ones, and Python ones inside the native loop.

cimport cython
cimport numpy as cnp
from cython.operator cimport dereference
from libc.stdint cimport int64_t, uint16_t
from libc.string cimport memcpy
from libcpp.memory cimport shared_ptr
from libcpp.vector cimport vector

from oraclecb._cpp.core.round cimport ContextKind
from oraclecb._cpp.policies.contexts cimport Contexts
from oraclecb._cpp.policies.direct cimport fit_policy
from oraclecb._cpp.policies.erm cimport Callbacks, ErmOracle, HostErm
from oraclecb._cpp.policies.policy_class cimport Policy
from oraclecb._cpp.support.archive cimport restore, save_state
from oraclecb._cpp.support.registry cimport Registry

import numpy as np


cdef class Erm:
    """One learner's ERM oracle, which keeps the policies that it has found."""

    cdef shared_ptr[ErmOracle] native


@cython.final
cdef class NativeErm(Erm):
    """A registered oracle. `to_policy(oracle, handle)` builds a policy for Python."""

    cdef object settings, to_policy

    def __cinit__(self, str kind, dict settings, to_policy):
        self.native = Registry[ErmOracle].make(kind.encode(), to_settings(settings))
        self.settings, self.to_policy = settings, to_policy

    def best(self, contexts, costs):
        """The handle of the policy of least total cost."""
        cdef CheckedProblem problem = CheckedProblem.of(self.native.get(), contexts, costs, None)
        cdef Policy found
        with nogil:
            found = fit_policy(dereference(self.native), problem.contexts, problem.costs.data())
        return found

    def act(self, Policy handle, contexts, mask):
        """The position of a policy's action in each context."""
        if not self.native.get().holds(handle):
            raise ValueError(f"there is no policy {handle}")
        with cython.critical_section(self):  # the oracle has scratch space
            actions = actions_of(self.native.get(), [handle], contexts, mask)
        return actions[0].astype(np.int64)

    def describe(self, Policy handle):
        return self.native.get().describe(handle)

    def __getitem__(self, Policy handle):
        return self.to_policy(self, handle)

    def _state(self):
        cdef State state = State()
        save_state[ErmOracle](dereference(self.native), state.native)
        return state

    def _restore(self, state, Policy handle):
        """Take one policy from the state of such an oracle."""
        cdef State held = state if type(state) is State else State(state)
        cdef vector[Policy] kept = [handle]
        restore[ErmOracle](dereference(self.native), held.native)
        self.native.get().keep_only(kept)


cdef object contexts_for_python(const Contexts* contexts):
    """An array of vectors or integers, a list of dicts, or a sparse matrix."""
    cdef size_t row
    if contexts.named():
        named = [context_for_python(contexts[0][row]) for row in range(contexts.count)]
        if contexts.kind == ContextKind.keyed:
            return [{} if each is None else each for each in named]
        from scipy.sparse import vstack

        return vstack(named, "csr")
    cdef cnp.ndarray rows = new_array(cnp.NPY_DOUBLE, contexts.count, contexts.width)
    cdef size_t j, width = contexts.width
    for j in range(contexts.count if width else 0):
        memcpy(doubles(rows) + j * width, contexts.row(j), width * sizeof(double))
    return rows[:, 0].astype(np.int64) if contexts.kind == ContextKind.integer else rows


cdef int64_t call_best(void* erm, const Contexts* contexts, const double* costs) except -1:
    cdef size_t actions = (<HostedErm>erm).native.get().actions()
    table = copy_of(costs, contexts.count * actions).reshape(contexts.count, actions)
    return (<object>erm).best(contexts_for_python(contexts), table)


cdef int call_act(
    void* erm, const Policy* policies, size_t count, const Contexts* contexts, uint16_t* out
) except -1:
    cdef size_t i, j, actions = (<HostedErm>erm).native.get().actions()
    cdef cnp.ndarray returned
    cdef cnp.int64_t* chosen
    name, shape = "the result of a policy", (contexts.count,)
    for i in range(count):
        # Each gets its own contexts, since a policy may write to them.
        result = (<object>erm).policies[policies[i]](contexts_for_python(contexts))
        returned = np.ascontiguousarray(to_integers(result, name, shape), np.int64)
        chosen = integers(returned)
        for j in range(contexts.count):
            if <size_t>chosen[j] >= actions:
                to_codes(result, name, shape, actions)
            out[i * contexts.count + j] = chosen[j]
    return 0


cdef int call_keep_only(void* erm, const Policy* policies, size_t count) except -1:
    stored = (<object>erm).policies
    (<object>erm).policies = {policies[i]: stored[policies[i]] for i in range(count)}
    return 0


cdef class HostedErm(Erm):
    """The base of an oracle in Python: `best` adds to the dict `policies` and returns the key."""

    def __cinit__(self, size_t actions, *arguments):
        cdef Callbacks callbacks
        callbacks.best, callbacks.act, callbacks.keep_only = call_best, call_act, call_keep_only
        self.native.reset(<ErmOracle*>new HostErm(<void*>self, callbacks, actions))
