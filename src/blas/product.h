#pragma once

#include <string_view>
#include <vector>

#include "blas/engine.h"

namespace gpumat {

// The engines that a device can run, in order of preference.
std::vector<std::string_view> engines_for(const DeviceInfo& device);

// Runs a product in place, on the fastest of the engines that use the device.
void run_on_device(const Product& product);

// a %*% b, in the floating type and the home of `where`. An empty `engine` means the fastest.
Array multiply(const Array& a, const Array& b, const Placement& where, std::string_view engine);

}  // namespace gpumat
