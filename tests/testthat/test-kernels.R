skip_without_device()

axpy_source <- c(
  "__kernel void axpy(T a, __global const T* x, __global T* y) {",
  "  const size_t i = get_global_id(0);",
  "  y[i] += a * x[i];",
  "}"
)
axpy_in <- function(type) gpuKernel(gsub("\\bT\\b", sub("integer", "int", type), axpy_source))
axpy <- axpy_in(real_type())
run_axpy <- function(y, x = rep(1, length(y))) axpy(10, x, y, length(y))

test_that("a kernel is a function of its parameters, for each family and type", {
  expect_named(formals(axpy), c("a", "x", "y", "global", "local"))
  expect_output(print(axpy), gsub("T", real_type(), "axpy(T a, const T* x, T* y)"), fixed = TRUE)
  for (type in device_types(c("double", "float", "integer"))) {
    for (family in names(families)) {
      m <- in_base_type(labelled(whole(3, 5)), type)
      y <- wrap(m, family, type)
      expect_null(axpy_in(type)(y = y, x = wrap(m, family, type), a = 2, global = 15))
      expect_same(y, m * 3L)
    }
  }
  expect_null(run_axpy(vclVector(double())))
})

test_that("outputs change in place, and nothing that was made from them earlier does", {
  m <- whole(4, 3)
  for (family in names(families)) {
    original <- m + 0
    y <- wrap(original, family)
    earlier <- list(t(y), y + 1, vclMatrix(y), replace(y, 1, 99))
    run_axpy(y)
    expect_same(y, m + 10)
    expect_same(on_host_deeply(earlier), list(t(m), m + 1, m, replace(m, 1, 99)))
    expect_identical(original, m)

    run_axpy(earlier[[1]], t(y))
    run_axpy(earlier[[2]], earlier[[2]])
    expect_same(on_host_deeply(earlier[1:2]), list(t(11 * m + 100), 11 * m + 11))
    expect_same(y, m + 10)

    parent <- wrap(m, family)
    run_axpy(block(parent, 2, 3, 2, 3), block(parent, 1, 2, 1, 2))
    want <- m
    want[2:3, 2:3] <- m[2:3, 2:3] + 10 * m[1:2, 1:2]
    expect_same(parent, want)
  }
})

test_that("a loop builds once, copies nothing, and survives spilling and saving", {
  x <- vclVector(1, 1000, type = "double")
  y <- vclVector(0, 1000, type = "double")
  costs <- gpuProfile(for (turn in 1:5) run_axpy(y, x))
  expect_identical(paste(costs$op, costs$phase, costs$calls), "axpy kernel 5")
  gpuMemoryLimit(gpuMemoryLimit(1))
  unserialize(serialize(axpy, NULL))(1, x, y, 1000)
  expect_same(y, rep(51, 1000))
  local_budget(100)
  expect_error(run_axpy(vclVector(0, 1e5, type = "double")), class = "gpumat_memory_error")
})

test_that("work-groups, local memory, and every kind of number arrive", {
  skip_without_double()
  source <- "
    typedef float real;
    typedef unsigned short count;
    __kernel void group_sums(__global const real* x, __local real* part, __global real* sums) {
      part[get_local_id(0)] = x[get_global_id(0) + get_global_size(0) * get_global_id(1)];
      barrier(CLK_LOCAL_MEM_FENCE);
      real sum = 0;
      for (int i = 0; i < get_local_size(0); i++) sum += part[i];
      if (get_local_id(0) == 0) sums[get_global_id(1)] = sum;
    }
    __kernel void numbers(char c, count list, uint u, long l, real r, int3 v,
                          __global double* out) {
      out[0] = c, out[1] = list, out[2] = u, out[3] = l, out[4] = r, out[5] = v.x, out[6] = v.z;
    }"
  expect_error(gpuKernel(source), '"group_sums", "numbers"', class = "gpumat_argument_error")
  m <- whole(8, 5)
  sums <- vclVector(0, 5, type = "float")
  group_sums <- gpuKernel(source, "group_sums")
  group_sums(m, 8, sums, dim(m), c(8, 1))
  expect_same(sums, colSums(m))
  expect_error(group_sums(m, 2^30, sums, dim(m), c(8, 1)), "local memory")

  out <- vclVector(0, 7, type = "double")
  numbers <- gpuKernel(source, "numbers")
  numbers(-128, 65535L, 2^32 - 1, -2^53, 0.25, c(-1, 0, 7), out, 1)
  expect_same(out, c(-128, 65535, 2^32 - 1, -2^53, 0.25, -1, 7))
  expect_error(numbers(128, 0, 0, 0, 0, 1:3, out, 1), "`char c`.* -128 to 127")
  expect_error(numbers(0, 0, -1, 0, 0, 1:3, out, 1), "`uint u`")
  expect_error(numbers(0, 0, 0, 0.5, 0, 1:3, out, 1), "`long l`")
  expect_error(numbers(0, 0, 0, 0, 0, 1, out, 1), "`int3 v` takes 3 numbers")
})

test_that("arguments that do not fit the signature are refused", {
  skip_without_double()
  y <- vclVector(1:4, type = "double")
  narrow <- vclVector(y, type = "float")
  expect_error(axpy(1, narrow, y, 4), "takes double, not float", class = "gpumat_type_error")
  expect_error(axpy(1, "a", y, 4), class = "gpumat_type_error")
  refused <- alist(
    axpy(1, y, 1:4, 4), axpy(1:2, y, y, 4), axpy("1", y, y, 4), axpy(1, y, y, -1),
    axpy(1, y, y, NA), axpy(1, y, y, rep(1, 4)), axpy(1, y, y, 4, 3), axpy(1, y, y, 4, c(2, 2)),
    axpy(1, y, y, 2^20, 2^20), gpuKernel(1), gpuKernel("absent.cl"), gpuKernel(file = tempdir()),
    gpuKernel("__kernel void k(int a) {}", "other")
  )
  for (code in refused) {
    expect_error(eval(code), class = "gpumat_argument_error", info = deparse(code))
  }
  expect_same(y, 1:4 + 0)
  for (parameter in c("__global char* x", "Pair x")) {
    source <- sprintf("typedef struct { int a, b; } Pair; __kernel void k(%s) {}", parameter)
    expect_error(gpuKernel(source), "nothing to pass", class = "gpumat_type_error")
  }
  expect_error(gpuKernel("int f() { return 1; }"), "no __kernel", class = "gpumat_kernel_error")
})

test_that("files work however they were saved, and a build error shows the user's line", {
  skip_without_double()
  path <- file.path(withr::local_tempdir(), "my -D kernel's.cl")
  saved <- function(lines, mark, encoding, end = "\r\n") {
    text <- paste0(c("// caf\u00e9", gsub("\\bT\\b", "double", lines)), end, collapse = "")
    writeBin(c(as.raw(mark), iconv(text, "UTF-8", encoding, toRaw = TRUE)[[1]]), path)
    path
  }
  forms <- list(
    list(c(239, 187, 191), "UTF-8"), list(255:254, "UTF-16LE"), list(254:255, "UTF-16BE"),
    list(NULL, "latin1", "\r")
  )
  for (form in forms) {
    y <- vclVector(1, type = "double")
    gpuKernel(do.call(saved, c(list(axpy_source), form)))(2, 3, y, 1)
    expect_same(y, 7)
  }
  broken <- saved(sub("a * x", "b * x", axpy_source, fixed = TRUE), c(239, 187, 191), "UTF-8")
  shown <- "line 4: .*b.*\n *y\\[i\\] \\+= b"
  expect_error(gpuKernel(file = broken), shown, class = "gpumat_kernel_error")
})

gpur_file <- function(name, source, frame = parent.frame()) {
  path <- file.path(withr::local_tempdir(.local_envir = frame), name)
  writeLines(source, path, sep = "\r\n")
  path
}

test_that("gpuR's kernels get its layout, its sizes and its names", {
  path <- gpur_file("scaled_product.cl", "
    __kernel void z_product(unsigned int A_size1, unsigned int A_size2, unsigned int B_size2,
        unsigned int A_internal_size2, unsigned int B_internal_size2, unsigned int C_internal_size2,
        __global const float* A, __global const float* B, __global float* C) {
      const int i = get_global_id(0), j = get_global_id(1);
      if (i >= A_size1 || j >= B_size2) return;
      float sum = 0;
      for (int k = 0; k < A_size2; k++)
        sum += A[i * A_internal_size2 + k] * B[k * B_internal_size2 + j];
      C[i * C_internal_size2 + j] = sum;
    }
    // Not get_global_id(2). It must run second.
    __kernel void a_scale(__global float* C, float s, unsigned int C_internal_size1) {
      C[get_global_id(0) * 128] *= s + (C_internal_size1 != 256);
    }")
  for (family in c("vclMatrix", "gpuMatrix")) {
    cl_args <- setup_opencl(
      objects = c(family, family, family, "scalar"), intents = c("IN", "IN", "OUT", "IN"),
      queues = list("z_product", "z_product", c("z_product", "a_scale"), "a_scale"),
      kernel_maps = c("A", "B", "C", "s")
    )
    expect_named(cl_args, c("object", "intents", "queues", "map"))
    withr::defer(suppressWarnings(rm("scaled_product", envir = globalenv())))
    custom_opencl(path, cl_args, "float")
    expect_named(formals(globalenv()$scaled_product), c("ptrA_", "ptrB_", "ptrC_", "s_"))
    a <- whole(130, 3)
    b <- whole(3, 5)
    make <- function(x) get(family)(x, type = "float")
    result <- make(matrix(0, 130, 5))
    expect_null(scaled_product(make(a), make(b), result, 2))
    expect_same(result, sweep(a %*% b, 2, c(2, 1, 1, 1, 1), "*"))
  }
  expect_error(scaled_product(a, b, result, 2), "`A` must be a gpuMatrix", class = "gpumat_error")
})

test_that("gpuR's kernels may check no bounds, and take objects of the default type", {
  path <- gpur_file("saxpy.cl", gsub("\\bT\\b", "float", axpy_source))
  objects <- c(x = "gpuVector", y = "vclVector", a = "scalar")
  cl_args <- setup_opencl(objects, c("IN", "OUT", "IN"), rep(list("axpy"), 3))
  saxpy <- custom_opencl(path, cl_args, "float", environment())
  y <- vclVector(1:5 + 0)
  saxpy(gpuVector(5:1 + 0), slice(y, 1, 5), 10)
  expect_same(y, 1:5 + 10 * 5:1)

  cl_args <- setup_opencl(objects[1:2], c("IN", "OUT"), list("axpy", "axpy"))
  expect_error(custom_opencl(path, cl_args, "float"), "mapped to `a`", class = "gpumat_error")
  expect_error(setup_opencl("matrix", "IN", list("k"), "x"), class = "gpumat_argument_error")
  expect_error(setup_opencl("scalar", "IN", list("k")), class = "gpumat_argument_error")
})
