#pragma once

#include "work/work.h"

namespace gpumat {

enum class Triangle : std::uint8_t { lower, upper };

// What stands on the diagonal. The last is for block reflectors, and takes a zero for a one.
enum class Diagonal : std::uint8_t { stored, ones, halved };

// Overwrites `b` with the solution of t x = b. It reads only that triangle of `t`.
void solve_triangular(const Work& t, Triangle triangle, Diagonal diagonal, const Work& b);

// Where to halve n rows or columns: at a multiple of `block`, which is less than n.
inline Index middle(Index n, Index block) { return ceil_div(n, 2 * block) * block; }

// Whether so many right-hand sides that lie across memory get a work-item each.
bool are_many_sides(const Device& device, Index count);

}  // namespace gpumat
