// NVIDIA's asynchronous copies, of VEC elements of T, through inline PTX (compute capability 8.0
// on).

// Only 16-byte copies may bypass the first-level cache.
#if VEC * T_BYTES == 16
#define COPY_ASYNC "cp.async.cg.shared.global"
#else
#define COPY_ASYNC "cp.async.ca.shared.global"
#endif

// Starts a copy of VEC elements. A predicate in place of a branch lets the compiler work out the
// addresses ahead of time.
INLINE void start_copy_if(bool wanted, __local T* to, __global const T* from) {
  __asm__ volatile("{ .reg .pred p; setp.ne.b32 p, %0, 0; @p " COPY_ASYNC " [%1], [%2], %3; }"
                   :
                   : "r"((int)wanted), "r"((uint)(size_t)to), "l"(from), "n"(VEC * T_BYTES)
                   : "memory");
}

INLINE void close_copy_group(void) { __asm__ volatile("cp.async.commit_group;"); }

#define AWAIT_COPY_GROUPS(still_open) \
  __asm__ volatile("cp.async.wait_group %0;" ::"n"(still_open) : "memory")
