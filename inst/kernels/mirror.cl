// Copies the upper triangle of a square matrix to the lower. A work-group takes a square of it.

#define SQUARE 32

__kernel void mirror(__global T* c, long offset, long lead, long n) {
  __local T square[SQUARE][SQUARE + 1];
  const long row = get_group_id(0) * SQUARE, col = get_group_id(1) * SQUARE;
  const int cells = row <= col ? SQUARE * SQUARE : 0;
  c += offset;
  FOR_SHARE (cell, 0, cells) {
    const int i = cell % SQUARE, j = cell / SQUARE;
    if (row + i < col + j && col + j < n) square[j][i] = c[row + i + (col + j) * lead];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  FOR_SHARE (cell, 0, cells) {
    const int i = cell / SQUARE, j = cell % SQUARE;
    if (row + i < col + j && col + j < n) c[col + j + (row + i) * lead] = square[j][i];
  }
}
