#pragma once

#include "fuse/expression.h"

namespace gpumat {

// Draws by an op that takes a stream, whose parameters are recycled. The same key gives the same
// numbers on any device.
Array random_matrix(std::string_view op, std::vector<Term> parameters, const RandomKey& key,
                    const Placement& where, Index rows, Index cols);

Array normal_noise(const RandomKey& key, const Placement& where, Index rows, Index cols);

}  // namespace gpumat
