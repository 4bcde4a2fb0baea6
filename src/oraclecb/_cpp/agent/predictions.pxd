from libc.stdint cimport int64_t

from oraclecb._cpp.agent.agent cimport Agent
from oraclecb._cpp.core.rounds cimport Rounds
from oraclecb._cpp.support.job cimport Job


cdef extern from "agent/predictions.hpp" namespace "ocb" nogil:
    void best_actions(Job&, Agent&, Rounds&, int64_t*) except +
    void expected_losses(Job&, Agent&, Rounds&, double*) except +
