#include "linalg/band.h"

#include "linalg/foresight.h"
#include "linalg/square.h"

namespace gpumat {
namespace {

// Fewer make each step shorter, but more work-groups repeat the corner.
constexpr Index kBeside = 2;

void eliminate(const Work& from, const Work& to, const Work& signs, bool is_symmetric) {
  Device& device = to.device();
  const Square square(device);
  std::vector<Argument> arguments;
  for (const Work* matrix : {&from, &to, &signs}) matrix->add_to(arguments);
  arguments.insert(arguments.end(),
                   {static_cast<cl_int>(to.rows()), to.cols(), static_cast<cl_int>(is_symmetric)});
  const Index groups = ceil_div(to.cols() - square.side(), kBeside * square.span);
  device.launch(to.kernel("eliminate_band", band_program(to.placement())),
                {square.threads(), std::max<Index>(1, groups)}, arguments, 2 * to.array().bytes());
}

}  // namespace

ProgramSpec band_program(const Placement& where) {
  return Square(where.device).program("band.cl", where.type, Defines().set("BESIDE", kBeside));
}

Index band_height(const Device& device) { return Square(device).side(); }

void eliminate_symmetric(const Work& from, const Work& to) { eliminate(from, to, to, true); }

void eliminate_orthonormal(const Work& from, const Work& to, const Work& signs) {
  eliminate(from, to, signs, false);
}

}  // namespace gpumat
