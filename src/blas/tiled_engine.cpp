#include "blas/launch.h"

namespace gpumat {
namespace {

class TiledEngine final : public Engine {
 public:
  std::string_view name() const override { return "tiled"; }
  bool runs_on(const DeviceInfo& /*device*/) const override { return true; }
  bool is_fastest_for(const Product& /*product*/) const override { return true; }

  bool gemm(const Product& product) const override {
    launch_gemm(GemmKernel::tiled, product);
    return true;
  }

  bool gemv(const Product& product) const override {
    launch_gemv(product);
    return true;
  }
};

}  // namespace

const Engine& tiled_engine() {
  static const TiledEngine engine;
  return engine;
}

}  // namespace gpumat
