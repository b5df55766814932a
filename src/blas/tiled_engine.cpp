#include "blas/gemm_engine.h"

namespace gpumat {
namespace {

// The last resort, which its nominal speed keeps last.
constexpr KernelShape kOneWorkItem{1, 1, 1, 1, 1, 2, 1, 1e-6, 1e-6};

// The figures are an H200's. The later shapes serve small and thin products, and devices with less
// local memory or smaller work-groups.
GemmKernel tiled_kernel() {
  return {{"gemm_tiled.cl"},
          1,
          {
              {128, 64, 8, 8, 8, 2, 2, 22, 22},
              {64, 64, 8, 4, 8, 2, 4, 18, 18},
              {16, 16, 8, 4, 4, 2, 16, 7, 7},
              kOneWorkItem,
          },
          {
              {128, 128, 8, 8, 8, 2, 2, 41, 41, 39},
              {128, 64, 16, 8, 8, 2, 3, 39, 37, 24},
              {64, 64, 8, 4, 8, 2, 5, 37, 36, 15},
              {128, 32, 16, 8, 4, 2, 4, 31, 30, 19},
              {32, 128, 16, 4, 8, 2, 4, 30, 30, 29},
              {32, 32, 16, 4, 4, 2, 8, 22, 22, 21},
              {64, 16, 16, 4, 4, 2, 8, 20, 20, 12},
              {16, 64, 16, 4, 4, 2, 8, 20, 20, 10},
              {64, 8, 32, 4, 2, 2, 8, 14, 14, 22},
              {16, 16, 8, 4, 4, 2, 16, 11, 11},
              kOneWorkItem,
          },
          {{128, 64, 32}, {8, 4}, {8, 4}, {8, 16}, {2}},
          4096,
          false,
          false};
}

class TiledEngine final : public GemmEngine {
 public:
  TiledEngine() : GemmEngine(tiled_kernel()) {}

  std::string_view name() const override { return "tiled"; }
  bool is_fastest_for(const Product& /*product*/) const override { return true; }

  bool multiply(const Product& product) const override {
    launch(product);
    return true;
  }
};

}  // namespace

const Engine& tiled_engine() {
  static const TiledEngine engine;
  return engine;
}

}  // namespace gpumat
