// One column of the reduction of a symmetric matrix to a tridiagonal one, in two launches.
//
// What is left of the matrix is A - P Q', as in LAPACK's dlatrd: the panel P has the columns v0,
// w0, v1, w1, ..., of which `filled` are complete, and Q has w0, v0, w1, v1, ... The next reflector
// v is x / norm + e, where x is the part of column top - 1 below the diagonal. Everything that is
// needed of v follows from products with x, so no launch has to find the norm first.
//
// Only the lower triangle of A is read, in tiles of side SIDE. Zeros pad it to whole tiles, `lead`
// rows in all. Work-items form a square of side SPAN.

#define OWN 4
#define SIDE (OWN * SPAN)
#define FOR_OWN(r) UNROLL for (int r = 0; r < OWN; r++)
#define DOWN ((int)get_local_id(0) % SPAN)
#define ACROSS ((int)get_local_id(0) / SPAN)

// Shares are kept in lines of SPAN, a little apart so that their readers use different banks.
#define LINE (SPAN + 1)

INLINE T line_sum(__local const T* line) {
  T sums[2] = {0};
  UNROLL for (int e = 0; e < SPAN; e++) sums[e % 2] += line[e];
  return sums[0] + sums[1];
}

// Counts a triangle's cells from its last corner, so that neighbours lie in one column.
INLINE int2 tile_at(int number, int last) {
  int back = (sqrt(8.0f * number + 1) - 1) / 2;
  back += ((back + 1) * (back + 2) / 2 <= number) - (back * (back + 1) / 2 > number);
  return (int2)(last - (number - back * (back + 1) / 2), last - back);
}

// The columns of `parts`, from that of the first tile on, add up to A x. Each work-group leaves a
// note: the first ones the products of P's columns with x, the next the squares of x after its
// first cell, and the rest their shares of x'A x. That first cell comes last.
__kernel void multiply_trailing(__global const T* a, __global const T* p, long lead, int top,
                                int filled, __global T* parts, __global T* notes) {
  __local T shares[2 * SIDE * LINE];
  __global const T* x = a + (top - 1) * lead;
  const int group = get_group_id(0), tilers = get_num_groups(0) - filled - 1;
  const int last = lead / SIDE - 1, across = last + 1 - top / SIDE;
  const int count = across * (across + 1) / 2;
  T note = 0;
  if (group <= filled) {
    __global const T* other = group < filled ? p + group * lead : x;
#pragma unroll 8
    FOR_SHARE (i, top + (group == filled), lead) note += other[i] * x[i];
  }
  for (int turn = group > filled ? group - filled - 1 : count; turn < count; turn += tilers) {
    // Going to and fro starts each launch on what the last one left in the cache.
    const int2 tile = tile_at(top % 2 ? turn : count - 1 - turn, last);
    const int i = tile.x * SIDE + DOWN, j = tile.y * SIDE + ACROSS;
    T cells[OWN][OWN], x_down[OWN], x_across[OWN], row_sums[OWN] = {0}, col_sums[OWN] = {0};
    FOR_OWN (c) {
      FOR_OWN (r) cells[r][c] = a[i + r * SPAN + (j + c * SPAN) * lead];
      x_down[c] = i + c * SPAN >= top ? x[i + c * SPAN] : 0;
      x_across[c] = j + c * SPAN >= top ? x[j + c * SPAN] : 0;
    }
    FOR_OWN (c) {
      FOR_OWN (r) {
        // The diagonal is counted both ways.
        const int below = i - j + (r - c) * SPAN;
        const T cell = below > 0 ? cells[r][c] : below == 0 ? cells[r][c] / 2 : 0;
        row_sums[r] += cell * x_across[c];
        col_sums[c] += cell * x_down[r];
      }
    }
    FOR_OWN (r) {
      note += 2 * row_sums[r] * x_down[r];
      shares[(DOWN + r * SPAN) * LINE + ACROSS] = row_sums[r];
      shares[(SIDE + ACROSS + r * SPAN) * LINE + DOWN] = col_sums[r];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    FOR_SHARE (e, 0, 2 * SIDE) {
      const long place = e < SIDE ? tile.x * SIDE + e + tile.y * lead
                                  : tile.y * SIDE + e - SIDE + (tile.x + 1) * lead;
      parts[place] = line_sum(shares + e * LINE);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  shares[DOWN * LINE + ACROSS] = note;
  barrier(CLK_LOCAL_MEM_FENCE);
  FOR_SHARE (e, 0, SPAN) shares[SPAN * LINE + e] = line_sum(shares + e * LINE);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) != 0) return;
  notes[group] = line_sum(shares + SPAN * LINE);
  if (group == filled) notes[get_num_groups(0)] = x[top];
}

// A work-group takes SPAN rows. It puts v in place of x, adds v and w to the panel, and brings
// column `top` up to date. `bands` gets the diagonal and, `lead` further on, the one below it.
__kernel void add_reflector(__global T* a, __global T* p, __global T* q, long lead, int top,
                            int filled, __global const T* parts, __global const T* notes,
                            int note_count, __global T* bands) {
  // With y for (A - P Q') v: its cell in this row and in the first, v'y, and the column's change.
  enum { Y, Y_TOP, V_Y, CHANGE, SUMS };
  __local T shares[SUMS * SPAN * LINE], sums[SUMS * SPAN];
  const int i = min(top + (int)get_group_id(0) * SPAN + DOWN, (int)lead - 1);
  const int first_part = top / SIDE, end_part = lead / SIDE + 1;
  const T x_top = notes[note_count], norm = signed_norm(x_top, notes[filled]);
  const T inverse = norm == 0 ? 0 : 1 / norm, corner = a[top + top * lead];
  const bool writes = ACROSS == 0 && top + get_group_id(0) * SPAN + DOWN < lead;
  const T x = writes ? a[i + (top - 1) * lead] : 0, beside = writes ? a[i + top * lead] : 0;
#define PANEL_TIMES_V(c) (notes[c] * inverse + p[top + (c)*lead])

  T own[SUMS] = {0};
#pragma unroll 4
  for (int part = first_part + ACROSS; part < end_part; part += SPAN) {
    own[Y] += parts[i + part * lead] * inverse;
  }
#pragma unroll 4
  for (int c = ACROSS; c < filled; c += SPAN) {
    own[Y] -= p[i + c * lead] * PANEL_TIMES_V(c ^ 1);
    own[CHANGE] -= p[i + c * lead] * p[top + (c ^ 1) * lead];
  }
  FOR_SHARE (part, first_part, end_part) own[Y_TOP] += parts[top + part * lead] * inverse;
  own[V_Y] = 2 * own[Y_TOP];
#pragma unroll 4
  FOR_SHARE (note, filled + 1, note_count) own[V_Y] += notes[note] * inverse * inverse;
  FOR_SHARE (c, 0, filled) {
    own[Y_TOP] -= p[top + c * lead] * PANEL_TIMES_V(c ^ 1);
    own[V_Y] -= PANEL_TIMES_V(c) * PANEL_TIMES_V(c ^ 1);
  }
  UNROLL for (int s = 0; s < SUMS; s++) shares[(s * SPAN + DOWN) * LINE + ACROSS] = own[s];
  barrier(CLK_LOCAL_MEM_FENCE);
  FOR_SHARE (e, 0, SUMS * SPAN) sums[e] = line_sum(shares + e * LINE);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (!writes) return;

  const T v_top = norm == 0 ? 0 : 1 + x_top * inverse, tau = norm == 0 ? 0 : 1 / v_top;
  const T shift = (corner + line_sum(sums + V_Y * SPAN)) * tau / 2;
  const T w_top = tau * (corner + line_sum(sums + Y_TOP * SPAN) - shift * v_top);
  const T v = i == top ? v_top : x * inverse;
  const T w = i == top ? w_top : tau * (beside + sums[Y * SPAN + DOWN] - shift * v);
  const T updated = beside + sums[CHANGE * SPAN + DOWN] - v * w_top - w * v_top;
  a[i + (top - 1) * lead] = p[i + filled * lead] = q[i + (filled + 1) * lead] = v;
  p[i + (filled + 1) * lead] = q[i + filled * lead] = w;
  if (i > top) {
    a[i + top * lead] = updated;
  } else {
    bands[top] = updated;
    bands[lead + top - 1] = -norm;
  }
}
