#include "core/parallel.h"

#include <cstdlib>
#include <future>
#include <thread>
#include <vector>

namespace gpumat {
namespace {

Index thread_limit() {
  const Index cores = std::clamp<Index>(std::thread::hardware_concurrency(), 1, kMaxWorkers);
  const char* setting = std::getenv("OMP_THREAD_LIMIT");
  const Index allowed = setting == nullptr ? 0 : std::strtol(setting, nullptr, 10);
  return allowed > 0 ? std::min(allowed, cores) : cores;
}

}  // namespace

int workers_for(Index tasks) {
  static const Index limit = thread_limit();
  return static_cast<int>(std::clamp<Index>(tasks, 1, limit));
}

void run_workers(int workers, const std::function<void(int)>& work) {
  std::vector<std::future<void>> others;  // their destructors wait
  for (int worker = 1; worker < workers; worker++) {
    others.push_back(std::async(std::launch::async, std::cref(work), worker));
  }
  work(0);
  for (auto& other : others) other.get();
}

void share_out(Index count, const std::function<void(Index)>& work, Index least_share) {
  const int workers = workers_for(count / least_share);
  run_workers(workers, [&](int worker) {
    for (Index i = worker; i < count; i += workers) work(i);
  });
}

}  // namespace gpumat
