// A caller of BLAS that has threads of its own. Each squares one of `count` matrices.

#include <cstddef>
#include <thread>
#include <vector>

extern "C" void dgemm_(const char*, const char*, const int*, const int*, const int*, const double*,
                       const double*, const int*, const double*, const int*, const double*, double*,
                       const int*, std::size_t, std::size_t);

extern "C" void square_each(const double* a, const int* side, const int* count, double* squares) {
  std::vector<std::thread> threads(*count);
  for (std::size_t i = 0; i < threads.size(); i++) {
    threads[i] = std::thread([=, first = i * *side * *side] {
      const double one = 1;
      const double zero = 0;
      dgemm_("N", "N", side, side, side, &one, a + first, side, a + first, side, &zero,
             squares + first, side, 1, 1);
    });
  }
  for (std::thread& thread : threads) thread.join();
}
