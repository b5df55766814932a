// Follows prelude.cl on a device that cuts loops short. See src/device/loop_guard.h.

// The host gives the number of turns, so that the compiler cannot unroll them.
typedef struct {
  int turns, was_cut_short;
} LoopReport;

INLINE void run_closing_loop(volatile __global LoopReport* report) {
  int turn = 0;
  while (turn < report->turns) turn++;
  if (turn != report->turns) report->was_cut_short = 1;
}
