// Follows prelude.cl on a device that cuts loops short. See src/device/loop_guard.h.

// The host gives the number of turns, so that the compiler cannot unroll them.
typedef volatile __global struct { int turns, was_cut_short; } * LoopReport;

INLINE void run_closing_loop(const LoopReport* guard) {
  const LoopReport report = *guard;
  int turn = 0;
  while (turn < report->turns) turn++;
  if (turn != report->turns) report->was_cut_short = 1;
}

// The attribute runs that loop wherever the kernel returns.
#define LOOP_GUARD_PARAMETER LoopReport loop_report
#define LOOP_GUARD \
  const LoopReport loop_guard __attribute__((cleanup(run_closing_loop))) = loop_report
