// Debian's compiler has the instruction for cl_khr_integer_dot_product, but predates the extension.

#if __OPENCL_C_VERSION__ >= 300
#define __opencl_c_integer_dot_product_input_4x8bit_packed 1
int __builtin_IB_dp4a_ss(int sum, int a, int b) __attribute__((const));
#define dot_4x8packed_ss_int(a, b) __builtin_IB_dp4a_ss(0, a, b)
#endif
