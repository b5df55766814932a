// For each row of x, the first of the centres that is nearest to it. The answer is that of the
// differences, but a product of floats rules out nearly all of the centres first.
//
// With u and v a point and a centre less the first centre, the score |v|^2 / 2 - u.v ranks the
// centres. A work-group has TEAMS of LANES work-items. The teams share 4 * LANES points, and each
// scores them against a BUNCH of centres in a round. Coordinates pass through local memory, DEEP at
// a time.

#define LANES (THREADS / TEAMS)
#define POINTS (4 * LANES)
#define ROUND (TEAMS * BUNCH)
#define FOR_POINTS(p) UNROLL for (int p = 0; p < 4; p++)
#define FOR_BUNCH(j) UNROLL for (int j = 0; j < BUNCH; j++)
#define FOR_STAGED(e, i, count) \
  UNROLL for (int e = 0, i = get_local_id(0); e < ((count)-1) / THREADS + 1; e++, i += THREADS)

// Scores that are made of greater squared norms may overflow, and so settle nothing.
#define GREATEST_NORM 1e36f

// The two least scores so far, and whose the first is.
typedef struct {
  float least, second;
  int centre;
} Podium;

INLINE void enter(Podium* so_far, float score, int centre) {
  so_far->second = fmin(so_far->second, fmax(so_far->least, score));
  so_far->centre = score < so_far->least ? centre : so_far->centre;
  so_far->least = fmin(so_far->least, score);
}

#define LOADS 8  // kept in flight by each work-item

// Of the point and the centre as they are, or both multiplied by `shrink`, or with their difference
// multiplied by `stretch`.
INLINE T squared_distance(__global const T* point, long point_stride, __global const T* centre,
                          long centre_stride, __global const float* rests, int depth, T shrink,
                          T stretch) {
  T sum = 0;
  for (int first = 0; first < depth; first += LOADS) {
    T gaps[LOADS];
    UNROLL for (int e = 0; e < LOADS; e++) {
      const int k = min(first + e, depth - 1);
      gaps[e] = point[k * point_stride] * shrink - centre[k * centre_stride] * shrink;
      if (sizeof(T) == 4) gaps[e] -= rests[k * centre_stride] * shrink;
      gaps[e] *= stretch;
    }
    UNROLL for (int e = 0; e < LOADS; e++) sum =
        first + e < depth ? fma(gaps[e], gaps[e], sum) : sum;
  }
  return sum;
}

// A sum of squares that overflows is measured again in the band above, and one that may have lost
// terms to underflow in the band below. Differences are BAND_RATIO times larger in each.
#define BAND_RATIO ldexp((T)1, sizeof(T) == 8 ? 700 : 90)

typedef struct {
  T sum;
  int band, centre;
} Candidate;

INLINE bool is_nearer(Candidate a, Candidate b) {
  return a.band != b.band ? a.band < b.band : a.sum != b.sum ? a.sum < b.sum : a.centre < b.centre;
}

// `centres` are rounded to T, and `rests` has what that took from them, in the same layout. `rough`
// has the coordinates of the v, for whole rounds and whole turns of DEEP. Their `half_norms` are
// lowered by `error` times the norm, which bounds the rounding of the scores.
__kernel void nearest(__global int* out, MATRIX(x), MATRIX(centres), __global const float* rough,
                      __global const float* half_norms, __global const float* rests, long rows,
                      int count, int depth, float error) {
  __local float4 us[DEEP * LANES], vs[DEEP * ROUND / 4];
  __local Podium shared[THREADS];
  __local Candidate candidates[THREADS];
  __local int doubtful[POINTS], doubts;
  if (get_local_id(0) == 0) doubts = 0;
  const int lane = get_local_id(0) % LANES, team = get_local_id(0) / LANES;
  const long top = GROUP_ACROSS * POINTS;
  Podium podiums[4];
  float norms[4];
  FOR_POINTS (p) podiums[p] = (Podium){INFINITY, INFINITY, 0};
  for (int round = 0; round < count; round += ROUND) {
    const int first = round + team * BUNCH;
    float4 scores[BUNCH], squares = 0;
    FOR_BUNCH (j) scores[j] = half_norms[first + j];
    for (int start = 0; start < depth; start += DEEP, rough += DEEP * ROUND) {
      float next_u[DEEP * POINTS / THREADS], next_v[(DEEP * ROUND - 1) / THREADS + 1];
      FOR_STAGED (e, i, DEEP * POINTS) {
        const int k = min(start + i / POINTS, depth - 1);
        next_u[e] = AT(x, min(top + i % POINTS, rows - 1), k) - AT(centres, 0, k);
      }
      FOR_STAGED (e, i, DEEP * ROUND) next_v[e] = rough[min(i, DEEP * ROUND - 1)];
      barrier(CLK_LOCAL_MEM_FENCE);
      FOR_STAGED (e, i, DEEP * POINTS) ((__local float*)us)[i] = next_u[e];
      FOR_STAGED (e, i, DEEP * ROUND)
        if (i < DEEP * ROUND) ((__local float*)vs)[i] = next_v[e];
      barrier(CLK_LOCAL_MEM_FENCE);
      const int steps = first < count ? min(DEEP, depth - start) : 0;
#pragma unroll 4
      for (int k = 0; k < steps; k++) {
        const float4 u = -us[k * LANES + lane];
        squares = fma(u, u, squares);
        UNROLL for (int j = 0; j < BUNCH; j += 4) {
          const float4 v = vs[(k * ROUND + team * BUNCH + j) / 4];
          scores[j] = fma(u, v.xxxx, scores[j]);
          scores[j + 1] = fma(u, v.yyyy, scores[j + 1]);
          scores[j + 2] = fma(u, v.zzzz, scores[j + 2]);
          scores[j + 3] = fma(u, v.wwww, scores[j + 3]);
        }
      }
    }
    if (round == 0) vstore4(squares, 0, norms);
    FOR_BUNCH (j) {
      const float own[4] = {scores[j].x, scores[j].y, scores[j].z, scores[j].w};
      FOR_POINTS (p) enter(podiums + p, own[p], first + j);
    }
  }

  FOR_POINTS (p) {
    barrier(CLK_LOCAL_MEM_FENCE);
    shared[get_local_id(0)] = podiums[p];
    barrier(CLK_LOCAL_MEM_FENCE);
    ROLLED for (int other = 1; other < TEAMS && team == 0; other++) {
      const Podium theirs = shared[other * LANES + lane];
      enter(podiums + p, theirs.least, theirs.centre);
      podiums[p].second = fmin(podiums[p].second, theirs.second);
    }
  }
  FOR_POINTS (p) {
    const Podium found = podiums[p];
    if (team > 0 || top + 4 * lane + p >= rows) continue;
    const float size = norms[p] + half_norms[found.centre];
    const float slack = 4 * error * size + depth * FLT_MIN;
    if (size < GREATEST_NORM && error < 0.1f && found.second > found.least + slack) {
      out[top + 4 * lane + p] = found.centre + 1;
    } else {
      doubtful[atomic_inc(&doubts)] = 4 * lane + p;
    }
  }

  // The whole work-group measures each point that is in doubt.
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int turn = 0; turn < doubts; turn++) {
    const long row = top + doubtful[turn];
    Candidate best = {INFINITY, 1, 0};
    FOR_SHARE (j, 0, count) {
      Candidate own = {0, 0, j};
      ROLLED for (int pass = 0; pass < 2; pass++) {
        own.sum = squared_distance(
            &AT(x, row, 0), x_col_stride, &AT(centres, j, 0), centres_col_stride, rests + j, depth,
            own.band > 0 ? 1 / BAND_RATIO : 1, own.band < 0 ? BAND_RATIO : 1);
        if (pass == 0) own.band = !isfinite(own.sum) - (own.sum < 1 / BAND_RATIO);
        if (own.band == 0) break;
      }
      if (is_nearer(own, best)) best = own;
    }
    candidates[get_local_id(0)] = best;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int other = 1; other < min(count, THREADS) && get_local_id(0) == 0; other++) {
      if (is_nearer(candidates[other], best)) best = candidates[other];
    }
    if (get_local_id(0) == 0) out[row] = best.centre + 1;
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}
