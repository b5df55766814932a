// exp(i pi k^2 / n) for k between -n and n, wrapped round a line of `length` points that is
// otherwise 0.

__kernel void chirp(__global T* out, long length, long n) {
  const long point = get_global_id(0), k = min(point, length - point);
  if (point >= length) return;
  const long square = k * k % (2 * n);
  const PART half_turns = (PART)(square > n ? square - 2 * n : square) / n;
  out[point] = k < n ? (T)(cospi(half_turns), sinpi(half_turns)) : 0;
}
