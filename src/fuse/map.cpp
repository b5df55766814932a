#include "fuse/map.h"

#include "core/profiler.h"
#include "fuse/generator.h"
#include "fuse/tiles.h"

namespace gpumat {
namespace {

// More inputs than this at a time would not stay in a work-item's registers.
constexpr Index kMostCellsInSquares = 16;

Placement placement_of(const Expression& expression) {
  return {expression.device, expression.type, Home::device};
}

Array computed_on_device(const Expression& expression) {
  Array result = uninitialised(placement_of(expression), expression.rows, expression.cols);
  const Generated generated(expression);
  const OpScope scope(
      generated.op_names().empty() ? "copy" : std::string_view(generated.op_names()), "fused");
  const Pin into(result.buffer);
  Device& device = expression.device;
  const Index threads = device.group_size();
  const Index rows = expression.rows;
  const Index cols = expression.cols;
  const auto [side, patch_rows] = device.tuning().squares;
  const Index share = side * side / threads;
  // Thin matrices would leave most of each square empty, and tiny work-groups cannot cover one.
  const bool in_squares = generated.reads_a_transpose() && std::min(rows, cols) >= side &&
                          share >= 1 && share <= kMostCellsInSquares;
  const Index cells = in_squares ? share : generated.cells_per_item();
  const Index groups = in_squares ? ceil_div(rows, side) * ceil_div(cols, side)
                                  : ceil_div(rows * cols, threads * cells);
  Defines defines;
  if (in_squares) defines.set("SQUARE", side).set("PATCH_ROWS", patch_rows);
  cl_kernel kernel = generated.kernel("map", {"map.cl"}, defines.set("CELLS", cells));
  device.launch(kernel, {threads, groups, 1, generated.seconds_at_worst()},
                generated.arguments_after({into.memory(), rows, cols}),
                generated.bytes_read() + result.bytes());
  return result;
}

Array computed_in_tiles(const Expression& expression) {
  const OpScope scope("tiles", "fused");
  Array result = uninitialised_on_host(placement_of(expression), expression.rows, expression.cols);
  Tiles tiles(expression, 2 * Index{size_of(expression.type)});
  tiles.for_each(Tiles::Order::by_column, [&](const Expression& tile, const Region& region) {
    tiles.pipeline().deliver(computed_on_device(tile), result.block(region));
  });
  return result;
}

}  // namespace

Array computed(const Expression& expression) {
  const Index bytes = expression.rows * expression.cols * size_of(expression.type);
  return expression.fits_beside({bytes}) ? computed_on_device(expression)
                                         : computed_in_tiles(expression);
}

}  // namespace gpumat
