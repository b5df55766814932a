// Stable sorting of each row's entries by key. Every entry has a work-item that finds its own
// place, so the lengths of the rows do not matter. Without `rows`, all the entries are one row.

#define SORT_PARAMETERS                                                                       \
  long count, __global const int *starts, __global const int *rows, __global const int *keys, \
      __global const T *values, __global int *new_keys, __global T *new_values, long width

typedef struct {
  int first, end;
} Run;

// The `width` entries of its row, counted from the row's start, that hold entry i.
INLINE Run run_around(int i, long count, __global const int* starts, __global const int* rows,
                      long width) {
  const int start = rows ? starts[rows[i]] : 0, end = rows ? starts[rows[i] + 1] : count;
  const int first = start + ((i - start) & -width);
  return (Run){first, min(first + width, (long)end)};
}

// Sorts each run by counting.
__kernel void sort_runs(SORT_PARAMETERS) {
  ITEM(i);
  const Run run = run_around(i, count, starts, rows, width);
  const int key = keys[i];
  int place = run.first;
  for (int other = run.first; other < run.end; other++) place += keys[other] < key + (other < i);
  new_keys[place] = key;
  new_values[place] = values[i];
}

// Sorts each run, whose halves are sorted.
__kernel void merge_runs(SORT_PARAMETERS) {
  ITEM(i);
  const Run run = run_around(i, count, starts, rows, width);
  const int key = keys[i], middle = min(run.first + width / 2, (long)run.end);
  const int reached = i < middle ? first_reaching(keys, middle, run.end, key)
                                 : first_reaching(keys, run.first, middle, key + 1L);
  new_keys[i - middle + reached] = key;
  new_values[i - middle + reached] = values[i];
}
