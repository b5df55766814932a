#include "core/profiler.h"
#include "fuse/generator.h"

namespace gpumat {
namespace {

// The side of a work-group's tile when an operand is transposed.
constexpr Index kSquare = 32;

}  // namespace

void launch_map(const Expression& expression, cl_mem into) {
  const Generated generated(expression);
  const OpScope scope(
      generated.op_names().empty() ? "copy" : std::string_view(generated.op_names()), "fused");
  Device& device = expression.device;
  const Index threads = device.group_size();
  const Index rows = expression.rows;
  const Index cols = expression.cols;
  // Thin matrices would leave most of each square empty, and tiny work-groups cannot cover one.
  const bool in_squares =
      generated.reads_a_transpose() && std::min(rows, cols) >= kSquare && threads >= 4 * kSquare;
  const Index cells = in_squares ? kSquare * kSquare / threads : generated.cells_per_item();
  const Index groups = in_squares ? ceil_div(rows, kSquare) * ceil_div(cols, kSquare)
                                  : ceil_div(rows * cols, threads * cells);
  cl_kernel kernel = generated.kernel(
      "map", {"map.cl"}, Defines().set("CELLS", cells).set("SQUARE", in_squares ? kSquare : 0));
  device.launch(kernel, {threads, groups}, generated.arguments_after({into, rows, cols}),
                generated.bytes_read() + rows * cols * size_of(expression.type));
}

}  // namespace gpumat
