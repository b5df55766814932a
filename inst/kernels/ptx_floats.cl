// NVIDIA's tensor cores on both real types, through inline PTX (compute capability 8.0 on).
//
// multiply_add(c, a, b) adds a 16 x 8 by 8 x 8 product to c. The 32 lanes of a warp hold the three
// matrices between them. With g = lane / 4 and t = lane % 4, a lane's elements are
//   a: (g, t) (g + 8, t) (g, t + 4) (g + 8, t + 4)
//   b: (t, g) (t + 4, g)
//   c: (g, 2t) (g, 2t + 1) (g + 8, 2t) (g + 8, 2t + 1)

// The value that the lane 16 away gives.
INLINE uint word_from_other_half(uint word) {
  __asm__ volatile("shfl.sync.bfly.b32 %0, %0, 16, 31, 0xffffffff;" : "+r"(word));
  return word;
}

INLINE T from_other_half(T own) {
#if T_BYTES == 4
  return as_float(word_from_other_half(as_uint(own)));
#else
  const uint2 words = as_uint2(own);
  return JOIN(as_, T)((uint2)(word_from_other_half(words.x), word_from_other_half(words.y)));
#endif
}

#if T_BYTES == 4

// Reads each operand as TF32: float's range, with the last 13 bits of the fraction ignored.
INLINE void multiply_add(T* c, const T* a, T b0, T b1) {
  __asm__(
      "mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 "
      "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
      : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
      : "r"(as_uint(a[0])), "r"(as_uint(a[1])), "r"(as_uint(a[2])), "r"(as_uint(a[3])),
        "r"(as_uint(b0)), "r"(as_uint(b1)));
}

#elif CAPABILITY >= 90

INLINE void multiply_add(T* c, const T* a, T b0, T b1) {
  __asm__(
      "mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 "
      "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
      : "+d"(c[0]), "+d"(c[1]), "+d"(c[2]), "+d"(c[3])
      : "d"(a[0]), "d"(a[1]), "d"(a[2]), "d"(a[3]), "d"(b0), "d"(b1));
}

#else

// Before 9.0 the only 64-bit shape is 8 x 4 by 4 x 8.
INLINE void multiply_add_quarter(T* c, T a, T b) {
  __asm__("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};"
          : "+d"(c[0]), "+d"(c[1])
          : "d"(a), "d"(b));
}

INLINE void multiply_add(T* c, const T* a, T b0, T b1) {
  UNROLL for (int e = 0; e < 4; e++) multiply_add_quarter(c + e % 2 * 2, a[e], e < 2 ? b0 : b1);
}

#endif
