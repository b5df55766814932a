#pragma once

// Which engine multiplies. Wherever `forced` is empty, that is the fastest.

#include <string_view>
#include <vector>

#include "blas/engine.h"

namespace gpumat {

const std::vector<const Engine*>& all_engines();

// Throws ArgumentError, with the choices, unless the device has an engine of that name.
const Engine& engine_named(std::string_view name, const DeviceInfo& device);

// The engine that a product is offered to first. It need not be pinned yet.
const Engine& first_choice(const Product& product, std::string_view forced = "");
const Engine& first_native_choice(const Product& product);

// Runs a product on the first engine that does not decline it.
void run_product(const Product& product, std::string_view forced = "");
void run_natively(const Product& product);

// What the profile calls a %*% b.
std::string_view routine_name(const Array& a, const Array& b);

// Has the programs built that adding a product of that size cannot do without, whatever its
// layouts.
void foresee_products(const Placement& where, Index m, Index k, Index n);

}  // namespace gpumat
