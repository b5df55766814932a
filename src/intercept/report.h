#pragma once

// The file named by GPUMAT_BLAS_REPORT, to which every process appends lines of a routine, where it
// ran, why, its calls and their seconds.

#include "intercept/routine.h"

namespace gpumat::intercept {

void report(const Routine& routine, const char* where, const char* reason, Index calls,
            double seconds);

// Runs `body`, and gives its seconds.
double seconds_of(const std::function<void()>& body);

}  // namespace gpumat::intercept
