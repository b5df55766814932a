#pragma once

#include <string>

#include "array/array.h"
#include "file/open_file.h"

namespace gpumat {

// Puts the cells in R's order at `path`, all or none, by way of a new file at `scratch`.
std::shared_ptr<OpenFile> write_matrix(const Array& x, const std::string& path,
                                       const std::string& scratch);

}  // namespace gpumat
