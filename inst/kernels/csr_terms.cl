// The terms of the product of two sparse matrices: each entry (i, k) of a, times each of row k of
// b.

// A zero, and then how many terms each entry of a has.
__kernel void count_terms(long count, __global const int* a_columns, __global const int* b_starts,
                          __global int* out) {
  ITEM(i);
  out[i] = i == 0 ? 0 : b_starts[a_columns[i - 1] + 1] - b_starts[a_columns[i - 1]];
}

// `sources` has the entry of a that each term comes from, and `firsts` each entry's first term.
__kernel void expand_terms(long count, __global const int* sources, __global const int* firsts,
                           __global const int* a_columns, __global const T* a_values,
                           __global const int* b_starts, __global const int* b_columns,
                           __global const T* b_values, __global int* columns, __global T* values) {
  ITEM(i);
  const int a = sources[i], b = b_starts[a_columns[a]] + (i - firsts[a]);
  columns[i] = b_columns[b];
  values[i] = KEEPING_NA(a_values[a], *, b_values[b]);
}

// Which of the sorted terms are the first of a cell. One more flag stands for the end.
__kernel void flag_cells(long count, __global const int* rows, __global const int* columns,
                         __global int* out) {
  ITEM(i);
  out[i] = i == 0 || i == count - 1 || columns[i] != columns[i - 1] || rows[i] != rows[i - 1];
}
