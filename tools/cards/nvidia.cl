// What libclc lacks of OpenCL 1.2 for NVIDIA's cards.

__attribute__((overloadable)) size_t get_global_offset(uint axis) {
  uint offset;
  __asm__("mov.u32 %0, %%envreg3;" : "=r"(offset));
  return offset;
}
