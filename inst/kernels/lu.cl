// LU with partial pivoting, for a panel of up to SIDE columns that is held in registers, a row to
// each work-item. No row moves until the end: each only keeps track of its place.

// A row's bid to be the pivot: its size to four digits, and then who bids, so that the first of
// equals wins. The least size is kept for zero, and 0 for no bid.
#define BIDDER_BITS 0xff
INLINE uint bid_of(T value, int bidder) {
  const uint size = max(JOIN(HIGH_WORD_, T)(fabs(value)) >> 8, (uint)(value != 0));
  return 1u << 31 | size << 8 | (BIDDER_BITS - bidder);
}

INLINE int bidder_of(uint bid) { return BIDDER_BITS - (bid & BIDDER_BITS); }

// Every work-item must call it.
INLINE void offer(uint bid, __local uint* best) {
#if CAPABILITY >= 80 && THREADS >= 32
  __asm__ volatile("redux.sync.max.u32 %0, %0, 0xffffffff;" : "+r"(bid));
  if (get_local_id(0) % 32 != 0) return;
#endif
  atomic_max(best, bid);
}

#define ROW_WORDS (SIDE * (int)sizeof(T) / 4)
typedef union {
  T cells[SIDE];
  uint words[ROW_WORDS + 1];  // the last is the row's place
} Row;

// Work-groups tell each other their best rows through mail. Each word goes with a stamp of its step
// in one 64-bit store, so that no fence is needed. Even and odd steps have their own boxes.
#define BOX_WORDS (ROW_WORDS + 2)
#define PATIENCE (1 << 20)
typedef volatile __global ulong* Box;

INLINE void post(Box box, uint stamp, uint word) { *box = (ulong)stamp << 32 | word; }

// OpenCL does not promise that the sender is running, so this may give up.
INLINE uint await(Box box, uint stamp, volatile __global int* gave_up) {
  for (int turn = 0; turn < PATIENCE && !(turn % 1024 == 16 && *gave_up); turn++) {
    const ulong letter = *box;
    if (letter >> 32 == stamp) return letter;
  }
  *gave_up = 1;
  return 0;
}

// Factors the panel of a whose corner is (first, first). `swaps` gets the row that each was
// exchanged with, and has a flag at `flag` for having given up.
__kernel void lu_panel(__global T* a, long lead, int first, int rows, int cols, __global int* swaps,
                       int flag, __global ulong* mail) {
  __local uint best_here[SIDE], best_anywhere[SIDE];
  __local Row top;
  const int id = get_local_id(0), group = get_group_id(0), groups = get_num_groups(0);
  a += first + first * lead;
  int place = get_global_id(0);
  T x[SIDE];
  UNROLL for (int j = 0; j < SIDE; j++) x[j] = place < rows && j < cols ? a[place + j * lead] : 0;
  FOR_SHARE (k, 0, SIDE) best_here[k] = best_anywhere[k] = 0;
  SYNC;

  // The cells turn by one at each step, so that the current column is always the register x[0].
  for (int k = 0; k < cols; k++) {
    const uint stamp = first + k + 1;
    const Box boxes = mail + (k & 1) * groups * BOX_WORDS, own_box = boxes + group * BOX_WORDS;
    const uint bid = place >= k && place < rows ? bid_of(x[0], id) : 0;
    offer(bid, best_here + k);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id == (best_here[k] == 0 ? 0 : bidder_of(best_here[k]))) {
      if (groups > 1) post(own_box, stamp, bid == 0 ? 0 : bid_of(x[0], group));
      UNROLL for (int j = 0; j < SIDE; j++) top.cells[j] = j < SIDE - k ? x[j] : 0;
      top.words[ROW_WORDS] = place;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
#if COOPERATES
    if (groups > 1) {
      FOR_SHARE (w, 0, ROW_WORDS + 1) post(own_box + 1 + w, stamp, top.words[w]);
      offer(id < groups ? await(boxes + id * BOX_WORDS, stamp, swaps + flag) : 0,
            best_anywhere + k);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (groups > 1) {
      const Box box = boxes + min(bidder_of(best_anywhere[k]), groups - 1) * BOX_WORDS;
      FOR_SHARE (w, 0, ROW_WORDS + 1) top.words[w] = await(box + 1 + w, stamp, swaps + flag);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
    const int chosen = clamp((int)top.words[ROW_WORDS], k, rows - 1);
    if (get_global_id(0) == 0) swaps[first + k] = first + chosen;
    place = place == chosen ? k : place == k ? chosen : place;
    const T pivot = top.cells[0], current = x[0];
    const T factor = place > k && pivot != 0 ? current / pivot : 0;
    UNROLL for (int j = 1; j < SIDE; j++) x[j - 1] = x[j] - factor * top.cells[j];
    x[SIDE - 1] = place > k ? factor : current;
  }
  UNROLL for (int j = 0; j < SIDE; j++) {
    if (place < rows && j >= SIDE - cols) a[place + (j - (SIDE - cols)) * lead] = x[j];
  }
}

// Makes a panel's exchanges in all the other columns of a, COLS to a work-group. They are composed
// first, so that all the rows move at once.
__kernel void lu_swap(__global T* a, long lead, int n, int first, int count,
                      __global const int* swaps) {
  __local int with[SIDE], target[2 * SIDE], source[2 * SIDE];
  __local T values[COLS * 2 * SIDE];
  FOR_SHARE (k, 0, count) with[k] = swaps[first + k] - first;
  SYNC;
  FOR_SHARE (move, 0, 2 * SIDE) {
    const int own = move % SIDE;
    int row = own >= count ? -1 : move < SIDE ? own : with[own] < count ? -1 : with[own];
    for (int k = 0; k < own && move >= SIDE; k++) row = with[k] == row ? -1 : row;
    target[move] = row;
    for (int k = count - 1; k >= 0; k--) row = row == k ? with[k] : row == with[k] ? k : row;
    source[move] = row;
  }
  for (int writing = 0; writing < 2; writing++) {
    SYNC;
    FOR_SHARE (e, 0, COLS * 2 * SIDE) {
      const int move = e % (2 * SIDE), col = get_group_id(0) * COLS + e / (2 * SIDE);
      if (target[move] == source[move] || col >= n || (col >= first && col < first + count))
        continue;
      if (writing)
        a[first + target[move] + col * lead] = values[e];
      else
        values[e] = a[first + source[move] + col * lead];
    }
  }
}
