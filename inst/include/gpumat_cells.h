// What gpumat tells other packages about an object. Include gpumat.h, and not this.
//
// Compiled packages depend on this layout, so fields are only ever added at the end.

#ifndef GPUMAT_CELLS_H
#define GPUMAT_CELLS_H

#include <cstdint>

// As OpenCL's headers have them, so those may come before, after or not at all.
// NOLINTBEGIN(bugprone-reserved-identifier)
using cl_command_queue = struct _cl_command_queue*;
using cl_context = struct _cl_context*;
using cl_device_id = struct _cl_device_id*;
using cl_mem = struct _cl_mem*;
// NOLINTEND(bugprone-reserved-identifier)

// Cell (i, j), counted from 0, is element offset + i * row_stride + j * col_stride of `memory`.
// One of the strides is 1. A vector is one column.
struct gpumat_cells {
  cl_mem memory;  // null if there are no cells
  std::int64_t rows, cols, offset, row_stride, col_stride;
  const char* type;  // "double", "float", "integer" or "logical". The last two are cl_int.

  int context_number;  // as in listContexts()
  cl_context context;
  cl_device_id device;
  cl_command_queue queue;  // gpumat's own, in order: work put there needs no waiting

  void (*give_back)(gpumat_cells* cells);  // gpumat.h calls it
};

#endif
