#include "nn/pooling.h"

namespace gpumat {
namespace {

Array run_pooling(const char* name, const std::vector<Array>& batches, Index pixels,
                  Pooling pooling, const Windows& windows, const Placement& where) {
  const OpScope scope(name);
  const Index cols = windows.channels * pixels;
  return for_each_image(batches, where, cols, [&](const std::vector<Work>& parts) {
    const Work out(where, parts[0].rows(), cols);
    std::vector<Argument> arguments;
    Index bytes = out.array().bytes();
    for (const Work& part : parts) {
      arguments.insert(arguments.end(), {part.memory(), part.layout().offset});
      bytes += part.array().bytes();
    }
    arguments.insert(arguments.end(),
                     {out.memory(), out.array().size(), static_cast<cl_int>(pooling)});
    const std::vector<Argument> geometry = windows.arguments(out.rows());
    arguments.insert(arguments.end(), geometry.begin(), geometry.end());
    cl_kernel kernel = where.device.programs().kernel(
        name, {{"windows.cl", "pooling.cl"}, Defines().set("T", where.type)});
    where.device.launch_per_item(kernel, out.array().size(), arguments, bytes);
    return out.array();
  });
}

}  // namespace

Array pool(const Array& x, Pooling pooling, const Windows& windows, const Placement& where) {
  return run_pooling("pool", {x}, windows.out_pixels(), pooling, windows, where);
}

Array pool_gradient(const Array& x, const Array& gradient, Pooling pooling, const Windows& windows,
                    const Placement& where) {
  return run_pooling("unpool", {x, gradient}, windows.pixels(), pooling, windows, where);
}

}  // namespace gpumat
