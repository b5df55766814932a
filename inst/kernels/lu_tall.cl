// LU with partial pivoting, for a panel of up to SIDE columns and any height.

typedef struct {
  T size;
  int row;
} Candidate;

// Of equals, the first wins, as in LAPACK.
INLINE Candidate larger(Candidate a, Candidate b) {
  return b.size > a.size || (b.size == a.size && b.row < a.row) ? b : a;
}

// Each round, an eighth of the work-items that are left take in the others' candidates.
INLINE int pivot_row(Candidate own, __local Candidate* all) {
  const int id = get_local_id(0);
  all[id] = own;
  SYNC;
  UNROLL for (int left = THREADS; left > 1; left = (left + 7) / 8) {
    const int staying = (left + 7) / 8;
    if (id < staying) {
      UNROLL for (int gap = staying; gap < left; gap += staying) own = larger(own, all[id + gap]);
      all[id] = own;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  return all[0].row;
}

// One work-group factors the panel of a whose corner is (first, first). `swaps` gets the row that
// each was exchanged with.
//
// Its speed is that of one compute unit's link to memory. So it goes in Crout's order, where a step
// writes two columns and not all of those that are left.
__kernel void lu_tall_panel(__global T* a, long lead, int first, int rows, int cols,
                            __global int* swaps) {
  __local Candidate all[THREADS];
  __local T top[SIDE], u[SIDE][SIDE];
  a += first + first * lead;
  Candidate own = {-1, 0};
  FOR_SHARE (i, 0, rows) own = larger(own, (Candidate){fabs(a[i]), i});
  for (int k = 0; k < cols; k++) {
    const int chosen = max(k, pivot_row(own, all));
    if (get_local_id(0) == 0) swaps[first + k] = first + chosen;
    FOR_SHARE (j, 0, cols) {
      const T displaced = a[k + j * lead];
      top[j] = a[chosen + j * lead];
      a[chosen + j * lead] = displaced;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    FOR_SHARE (j, 0, cols) {
      T value = top[j];
      UNROLL for (int m = 0; m < SIDE - 1; m++) {
        if (m < k && j > k) value -= top[m] * u[m][j];
      }
      a[k + j * lead] = u[k][j] = value;
    }
    SYNC;
    own = (Candidate){-1, 0};
    const int next = min(k + 1, cols - 1);
    FOR_SHARE (i, k + 1, rows) {
      T row[SIDE - 1], value = a[i + next * lead];
      UNROLL for (int m = 0; m < SIDE - 1; m++) row[m] = m < k ? a[i + m * lead] : 0;
      const T factor = top[k] == 0 ? 0 : a[i + k * lead] / top[k];
      a[i + k * lead] = factor;
      if (next == k) continue;
      UNROLL for (int m = 0; m < SIDE - 1; m++) {
        if (m < k) value -= row[m] * u[m][next];
      }
      a[i + next * lead] = value -= factor * u[k][next];
      own = larger(own, (Candidate){fabs(value), i});
    }
  }
}
