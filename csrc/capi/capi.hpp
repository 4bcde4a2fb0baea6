// The engine's side of the C interface.
#pragma once

#include <memory>

#include "oraclecb.h"
#include "oracles/oracle.hpp"

namespace ocb {

extern const ocb_api c_api;

// The host keeps the plug-in's state alive, and stores it if it can.
std::shared_ptr<Oracle> compiled_oracle(const ocb_oracle& plug_in);

}  // namespace ocb
