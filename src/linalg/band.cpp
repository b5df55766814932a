#include "linalg/band.h"

#include "linalg/square.h"

namespace gpumat {
namespace {

void eliminate(const Work& from, const Work& to, const Work& signs, bool is_symmetric) {
  Device& device = to.device();
  const Square square(device);
  std::vector<Argument> arguments;
  for (const Work* matrix : {&from, &to, &signs}) matrix->add_to(arguments);
  arguments.insert(arguments.end(),
                   {static_cast<cl_int>(to.rows()), to.cols(), static_cast<cl_int>(is_symmetric)});
  device.launch(square.kernel(to, "eliminate_band", "band.cl"),
                {square.threads(), std::max<Index>(1, ceil_div(to.cols(), square.side()) - 1)},
                arguments, 2 * to.array().bytes());
}

}  // namespace

Index band_height(const Device& device) { return Square(device).side(); }

void eliminate_symmetric(const Work& from, const Work& to) { eliminate(from, to, to, true); }

void eliminate_orthonormal(const Work& from, const Work& to, const Work& signs) {
  eliminate(from, to, signs, false);
}

}  // namespace gpumat
