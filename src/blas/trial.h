#pragma once

// No table guesses the speed of a card that has not been measured. There, the first large product
// of each type has an engine checked and timed against the native ones.

#include "blas/engine.h"

namespace gpumat {

// Whether a trial decides for this product's device.
bool is_on_trial(const Product& product);

// Runs the trial if the product is the first that is as large as the trial's own.
bool wins_trial(const Engine& engine, const Product& product);

// The seconds for each multiply-add of a large product, timed on the engine that would get it.
double measured_pace(const Placement& where);

}  // namespace gpumat
