// Copies a block. With `diagonal`, it takes the part below the diagonal, those values on it, and
// zeros above it.

__kernel void copy_block(MATRIX(to), MATRIX(from), MATRIX(diagonal), long rows, long cols) {
  const long j = get_global_id(0) / rows, i = get_global_id(0) - j * rows;
  if (j >= cols) return;
  AT(to, i, j) = !diagonal || i > j ? AT(from, i, j) : i == j ? AT(diagonal, j, 0) : 0;
}
