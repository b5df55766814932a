// Copies a block, or a part of one.

// As enum Copying in src/work/work.h.
enum { PLAIN, LOWER, SCALED, SCALED_UPPER };

// `other` has the values for the diagonal of a LOWER copy, or the factors of a SCALED one.
__kernel void copy_block(MATRIX(to), MATRIX(from), MATRIX(other), long rows, long cols, int how) {
  const long j = get_global_id(0) / rows, i = get_global_id(0) - j * rows;
  if (j >= cols || (how == SCALED_UPPER && i > j)) return;
  if (how == LOWER && i <= j) {
    AT(to, i, j) = i == j ? AT(other, j, 0) : 0;
  } else {
    AT(to, i, j) = how >= SCALED ? AT(from, i, j) * AT(other, i, j) : AT(from, i, j);
  }
}
