// For a stand-in, which must be quick to build more than quick to run.

#undef UNROLL
#define UNROLL ROLLED
