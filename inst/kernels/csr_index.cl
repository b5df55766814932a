// Finding a sparse matrix's entries. They are in order of row and then of column, and `starts` has
// the first entry of each row, followed by the number of entries.

// The row of each entry. A work-item takes `run` neighbours, which mostly spares it the search.
__kernel void find_rows(long count, __global const int* starts, int rows, int entries, int run,
                        __global int* out) {
  ITEM(item);
  int next_row = 0;
  for (int entry = item * run; entry - item * run < run && entry < entries; entry++) {
    if (starts[next_row] <= entry) next_row++;
    if (starts[next_row] <= entry) next_row = first_reaching(starts, next_row, rows, entry + 1L);
    out[entry] = next_row - 1;
  }
}

// Between a sparse matrix's values and the same cells of a dense one.
__kernel void move_cells(long count, __global const int* rows, __global const int* columns,
                         __global T* values, MATRIX(dense), int to_dense) {
  ITEM(i);
  if (to_dense)
    AT(dense, rows[i], columns[i]) = values[i];
  else
    values[i] = AT(dense, rows[i], columns[i]);
}

// For each entry of one matrix, how many of another's come before it, and whether that one lacks
// it.
__kernel void find_entries(long count, __global const int* rows, __global const int* columns,
                           __global const int* other_starts, __global const int* other_columns,
                           __global int* before, __global int* lacked) {
  ITEM(i);
  const int end = other_starts[rows[i] + 1];
  const int place = first_reaching(other_columns, other_starts[rows[i]], end, columns[i]);
  before[i] = place;
  lacked[i] = place == end || other_columns[place] != columns[i];
}

// The cells in the wanted rows and columns, whether they are stored or not.
__kernel void read_cells(long count, __global const int* wanted_rows,
                         __global const int* wanted_columns, __global const int* starts,
                         __global const int* columns, __global const T* values, __global T* out) {
  ITEM(i);
  const int end = starts[wanted_rows[i] + 1];
  const int place = first_reaching(columns, starts[wanted_rows[i]], end, wanted_columns[i]);
  out[i] = place < end && columns[place] == wanted_columns[i] ? values[place] : 0;
}
