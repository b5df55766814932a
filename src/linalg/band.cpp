#include "linalg/band.h"

namespace gpumat {
namespace {

constexpr Index kOwnRows = 4;  // OWN in band.cl

// The side of the largest square of work-items.
Index span(const Device& device) {
  Index side = 1;
  while (4 * side * side <= device.group_size()) side *= 2;
  return side;
}

void eliminate(const Work& from, const Work& to, const Work& signs, bool is_symmetric) {
  Device& device = to.device();
  const Index side = span(device);
  std::vector<Argument> arguments;
  for (const Work* matrix : {&from, &to, &signs}) matrix->add_to(arguments);
  arguments.insert(arguments.end(),
                   {static_cast<cl_int>(to.rows()), to.cols(), static_cast<cl_int>(is_symmetric)});
  device.launch(to.kernel("eliminate_band", "band.cl", side * side, Defines().set("SPAN", side)),
                {side * side, std::max<Index>(1, ceil_div(to.cols(), band_height(device)) - 1)},
                arguments, 2 * to.array().bytes());
}

}  // namespace

Index band_height(const Device& device) { return kOwnRows * span(device); }

void eliminate_symmetric(const Work& from, const Work& to) { eliminate(from, to, to, true); }

void eliminate_orthonormal(const Work& from, const Work& to, const Work& signs) {
  eliminate(from, to, signs, false);
}

}  // namespace gpumat
