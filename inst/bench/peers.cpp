// Times CLBlast and ViennaCL on the device named by the first argument, for peers.R, by
// gpuBenchmark()'s method. They are the portable peers, so they answer the tiled engine's rows.

#define CL_TARGET_OPENCL_VERSION 120
#define VIENNACL_WITH_OPENCL
#include <CL/cl.h>
#ifdef WITH_CLBLAST
#include <clblast.h>
#endif
#if __has_include(<viennacl/matrix.hpp>)
#define WITH_VIENNACL
#include <viennacl/linalg/prod.hpp>
#include <viennacl/matrix.hpp>
#endif

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <functional>
#include <iostream>
#include <string>
#include <vector>

namespace {

constexpr double kWarmUpSeconds = 0.5;
constexpr std::size_t kTimes = 15;

cl_context context;
cl_command_queue queue;

cl_device_id find_device(const std::string& wanted) {
  std::array<cl_platform_id, 16> platforms{};
  clGetPlatformIDs(platforms.size(), platforms.data(), nullptr);
  for (cl_platform_id platform : platforms) {
    std::array<cl_device_id, 16> devices{};
    if (platform == nullptr) break;
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, devices.size(), devices.data(), nullptr);
    for (cl_device_id device : devices) {
      std::array<char, 256> name{};
      clGetDeviceInfo(device, CL_DEVICE_NAME, name.size() - 1, name.data(), nullptr);
      if (wanted == name.data()) return device;
    }
  }
  return nullptr;
}

[[maybe_unused]] void report(const std::string& key, const char* peer,
                             const std::function<bool()>& call) {
  std::vector<double> seconds;
  double warmed = 0;
  for (int run = 0; seconds.size() < kTimes; run++) {
    const auto start = std::chrono::steady_clock::now();
    if (!call() || clFinish(queue) != CL_SUCCESS) return;
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    if (warmed >= kWarmUpSeconds) seconds.push_back(taken.count());
    if (run > 0) warmed += taken.count();
  }
  std::sort(seconds.begin(), seconds.end());
  std::cout << key << '|' << peer << '|' << seconds[kTimes / 2] << std::endl;
}

template <class T>
void time_products([[maybe_unused]] const std::string& key, std::size_t n) {
  std::vector<T> noise(n * n);
  for (std::size_t i = 0; i < noise.size(); i++) noise[i] = std::sin(static_cast<double>(i));
  std::array<cl_mem, 3> m{};
  for (cl_mem& matrix : m) {
    matrix =
        clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, n * n * sizeof(T), noise.data(), nullptr);
  }
#ifdef WITH_CLBLAST
  report(key, "CLBlast", [&] {
    using namespace clblast;
    return Gemm<T>(Layout::kColMajor, Transpose::kNo, Transpose::kNo, n, n, n, 1, m[0], 0, n, m[1],
                   0, n, 0, m[2], 0, n, &queue) == StatusCode::kSuccess;
  });
#endif
#ifdef WITH_VIENNACL
  using Matrix = viennacl::matrix<T, viennacl::column_major>;
  const Matrix a(m[0], n, n);
  const Matrix b(m[1], n, n);
  Matrix c(m[2], n, n);
  report(key, "ViennaCL", [&] {
    c = viennacl::linalg::prod(a, b);
    return true;
  });
#endif
  for (cl_mem matrix : m) clReleaseMemObject(matrix);
}

}  // namespace

int main(int argc, char** argv) try {
  cl_device_id device = argc == 2 ? find_device(argv[1]) : nullptr;
  if (device == nullptr) return 1;
  context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  queue = clCreateCommandQueue(context, device, 0, nullptr);
#ifdef WITH_VIENNACL
  viennacl::ocl::setup_context(0, context, device, queue);
#endif
  const std::string work = "a %*% b, tiled|";
  for (std::string key; std::getline(std::cin, key);) {
    if (key.rfind(work, 0) != 0) continue;
    const bool is_double = key.find("|double") != std::string::npos;
    (is_double ? time_products<double> : time_products<float>)(key,
                                                               std::stoul(key.substr(work.size())));
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
