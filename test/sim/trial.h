#pragma once

#include <cstdint>

#include "test/sim/findings.h"

namespace colonnade::sim {

// One cluster's life from one seed: it is founded, and then goes through storms of faults under
// load, after each of which it must become whole again by itself.
Findings RunTrial(uint64_t seed);

}  // namespace colonnade::sim
