#pragma once

#include <functional>

#include "core/layout.h"

namespace gpumat {

// More threads than this add little to a copy's speed, even into pages that were never touched.
inline constexpr int kMaxWorkers = 16;

// How many threads to give to so many tasks. It respects OMP_THREAD_LIMIT.
int workers_for(Index tasks);

// Calls work(0) to work(workers - 1) at once, the first on this thread, and waits for all of them
// before it passes on an exception. The work must not call R.
void run_workers(int workers, const std::function<void(int)>& work);

// Calls work(0) to work(count - 1), on as many threads as can each have `least_share` of them.
void share_out(Index count, const std::function<void(Index)>& work, Index least_share = 64);

}  // namespace gpumat
