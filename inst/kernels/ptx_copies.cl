// NVIDIA's asynchronous copies, through inline PTX (compute capability 8.0 on).

#define COPY_ASYNC(cache, bytes)                                                    \
  __asm__ volatile("{ .reg .pred p; setp.ne.b32 p, %0, 0; @p cp.async." cache       \
                   ".shared.global [%1], [%2], %3; }"                               \
                   :                                                                \
                   : "r"((int)wanted), "r"((uint)(size_t)to), "l"(from), "n"(bytes) \
                   : "memory")

// Starts a copy of one T, or of 16 bytes, which alone may bypass the first-level cache. A predicate
// in place of a branch lets the compiler work out the addresses ahead of time.
INLINE void start_copy_if(bool wanted, __local T* to, __global const T* from, bool is_wide) {
  if (is_wide) {
    COPY_ASYNC("cg", 16);
  } else {
    COPY_ASYNC("ca", T_BYTES);
  }
}

INLINE void close_copy_group(void) { __asm__ volatile("cp.async.commit_group;"); }

#define AWAIT_COPY_GROUPS(still_open) \
  __asm__ volatile("cp.async.wait_group %0;" ::"n"(still_open) : "memory")
