# gpuR 2.0.6's public surface, in the order of its classes, constructors, operators, indexing,
# references and devices. Its kernels are in test-kernels.R. Each difference from it that is
# asserted here is listed in vignettes/gpuR.Rmd.

test_that("gpuR's names are exported, with its arguments in its order", {
  signatures <- alist(
    gpuMatrix(data, nrow, ncol, type), vclMatrix(data, nrow, ncol, type),
    gpuVector(data, length, type),
    vclVector(data, length, type), as.gpuMatrix(object, type), as.gpuVector(object, type),
    as.vclVector(object, type), identity_matrix(x, type), distance(x, y, method),
    permute(x, MARGIN, order), deepcopy(object), block(object, rowStart, rowEnd, colStart, colEnd),
    slice(object, start, end), inplace(f, x, y), detectPlatforms(), detectGPUs(platform_idx),
    detectCPUs(platform_idx), listContexts(), currentContext(), setContext(id), currentDevice(),
    currentPlatform(), platformInfo(platform_idx), gpuInfo(device_idx, context_idx),
    cpuInfo(device_idx, context_idx), deviceType(device_idx, context_idx),
    deviceHasDouble(gpu_idx, context_idx), assert_has_double(device_idx, context_idx, severity),
    synchronize(), has_cpu_skip(), has_gpu_skip(), has_double_skip(), has_multiple_gpu_skip(),
    has_multiple_double_skip(), pocl_check(), set_device_context(type),
    setup_opencl(objects, intents, queues, kernel_maps), custom_opencl(kernel, cl_args, type),
    crossprod(x, y), tcrossprod(x, y), colSums(x), rowSums(x), colMeans(x), rowMeans(x), typeof(x),
    cov(x, y, use, method), dist(x, method, diag, upper, p), diag(x), norm(x, type),
    eigen(x, symmetric, only.values, EISPACK), qr.Q(qr, complete),
    qr.R(qr, complete), pmax(...), pmin(...)
  )
  for (signature in signatures) {
    wanted <- as.character(signature)
    found <- names(formals(args(getExportedValue("gpumat", wanted[1]))))
    expect_identical(c(wanted[1], head(found, length(wanted) - 1)), wanted)
  }
})

skip_without_device()
withr::local_options(gpuR.default.type = "float")
withr::local_seed(1)
m <- matrix(c(4, 1, 2, 1, 5, 3, 2, 3, 9), 3)
data <- list(A = m, B = m[3:1, ] / 16, V = c(1, -2, 3), W = 2^(1:3), I = matrix(1:6, 3), b = m + 1)

test_that("the classes and their slots", {
  slots <- c(
    address = "externalptr", .context_index = "integer", .platform_index = "integer",
    .device_index = "integer", .platform = "character", .device = "character"
  )
  for (root in c("gpuMatrix", "vclMatrix", "gpuVector", "vclVector")) {
    expect_identical(getSlots(root)[names(slots)], slots)
    for (type in device_types(c("integer", "float", "double"))) {
      x <- get(root)(1:4, type = type)
      class <- paste0(substr(type, 1, 1), root)
      part <- if (is.matrix(x)) block(x, 1L, 2L, 1L, 1L) else slice(x, 1L, 2L)
      view <- paste0(class, if (is.matrix(x)) "Block" else "Slice")
      expect_identical(c(class(x), class(part), typeof(x)), c(class, view, type))
      expect_true(is(part, class) && is(x, root))
      expect_identical(is(part, "vclVectorSlice"), root == "vclVector")
      expect_identical(x@.device, listContexts()$device[x@.context_index])
    }
  }
})

test_that("its options, and complex numbers", {
  expect_identical(c(typeof(vclMatrix(m)), typeof(gpuVector(1:2))), c("float", "integer"))
  withr::local_options(
    gpuR.default.type = NULL, gpuR.print.warning = FALSE, gpuR.default.device.type = "gpu"
  )
  expect_identical(typeof(vclMatrix(m)), real_type())
  expect_identical(pmax(c(1, NA), 0, na.rm = TRUE), c(1, 0))
  for (make in families) {
    expect_same(make(m * 1i, type = "fcomplex"), as_float(m) * 1i)
  }
})

test_that("the constructors", {
  for (make in families) {
    expect_same(make(nrow = 2, ncol = 3, ctx_id = 1L), matrix(0, 2, 3))
    expect_same(make(7L, 2L, 3L), matrix(7L, 2, 3))
    expect_same(make(c(1, 2), 2, 3, "double"), matrix(c(1, 2), 2, 3))
    expect_same(make(m[0, ]), m[0, ])
    expect_error(make("a", 1, 1), class = "gpumat_type_error")
  }
  for (make in vector_families) {
    expect_same(make(length = 3L, type = "integer"), integer(3))
    expect_same(make(2, 3L), c(2, 2, 2))
    expect_same(make(vclMatrix(m[, 1:2]), col = 2), m[, 2])
    expect_same(make(vclMatrix(m[, 1:2]), row = 3), m[3, 1:2])
    expect_error(make(vclMatrix(m), row = 4), class = "gpumat_argument_error")
  }
  expect_s4_class(as.gpuMatrix(m, "double"), real_class("gpuMatrix"))
  expect_s4_class(as.gpuVector(1:3, "float"), "fgpuVector")
  expect_same(as.vclVector(vclMatrix(data$B)), c(data$B))
  expect_s4_class(identity_matrix(2L), "fvclMatrix")
  expect_same(identity_matrix(2L, "integer"), diag(1L, 2))
})

test_that("the operators and functions give base R's answers", {
  expect_lines_like_base(data, types = "float", {
    lapply(c(`+`, `-`, `*`, `/`, `^`), function(f) list(f(A, B), f(A, b), f(b, B), f(2, A)))
    lapply(c(`+`, `-`, `*`, `/`, `^`), function(f) list(f(V, W), f(W, 2), f(2, V), f(A, 2)))
    list(-A, -V, A + V, V - A, A + 1:3, I / 2L, I * 0.5, V == 1:3, 1:3 == V, log(A, 2), log(W))
    lapply(c(sin, cos, tan, asin, acos, atan, sinh, cosh, tanh), function(f) f(B))
    list(exp(V), log10(W), abs(V), sqrt(A), sign(V))
    list(max(A), min(V), sum(A), pmax(A, 2, 3), pmin(V, 0))
    list(A %*% B, A %*% b, b %*% A, A %*% V, V %*% A, V %*% W, V %o% W, t(I))
    list(crossprod(A), crossprod(b, A), crossprod(A, V))
    list(tcrossprod(A, B), tcrossprod(V), tcrossprod(V, W))
    list(colSums(A), rowSums(B), colMeans(I), rowMeans(A), cov(A), cov(A, B, method = "pearson"))
    list(diag(I), `diag<-`(A, V), det(A), lapply(c("O", "I", "F", "M", "2"), norm, x = A), norm(B))
    list(solve(A), solve(A, B), solve(A, b), chol(A), backsolve(A, V), qr.Q(qr(A)))
    list(qr.R(qr(A), complete = TRUE), svd(B, 2, 2)$d, abs(svd(A)$u))
    lapply(eigen(A, symmetric = TRUE), abs)
    list(cbind(A, B), rbind(A, 1), cbind(A, V), cbind(1:3, A))
    list(cbind2(A, b), rbind2(A, B), rbind2(0, A), cbind2(V))
    list(dim(I), nrow(I), ncol(I), length(I), length(V), colnames(A), `colnames<-`(A, letters[1:3]))
    list(apply(A, 1, max), sweep(A, 2, 1:3), scale(A), prcomp(A)$sdev[1:2], upper.tri(A))
    list(A[], A[, ], as.matrix(A), as.vector(V))
    list(A[1, ], A[, 2], A[2, 3], A[1:2, 2:3], A[c(9, 1)], V[2])
    list(`[<-`(A, 1, 2, value = 0), `[<-`(A, 1, , value = 3:1), `[<-`(A, , 2, value = V))
    list(`[<-`(A, , 1:2, value = I), `[<-`(A, value = 0), `[<-`(A, value = B), `[<-`(V, value = W))
    list(replace(A, 8:9, 1:2), replace(V, 2, 1L), replace(V, 2:3, 0), replace(V, V > 0, 0))
  })
})

test_that("results have gpuR's classes", {
  for (family in names(families)) {
    x <- wrap(m, family)
    v <- wrap(1:3 + 0, family)
    matrices <- list(
      x + 1, exp(x), x %*% m, x %*% v, v %o% v, cov(x), distance(x, x), solve(x), chol(x), qr(x)$qr,
      svd(x)$u, eigen(x, TRUE)$vectors, cbind(x, 1)
    )
    expect_setequal(sapply(matrices, class), paste0("f", family, "Matrix"))
    expect_s4_class(-v, paste0("f", family, "Vector"))
    base <- list(v %*% v, max(x), det(x), norm(x), x[1, ], svd(x)$d, eigen(x, TRUE)$values)
    expect_false(any(sapply(c(base, list(colSums(x), diag(x))), isS4)))
    expect_s3_class(qr(x), "gpuQR")
    expect_equal(c(dist(x, "sqEuclidean")), c(dist(m))^2, tolerance = 1e-6)
    expect_equal(c(distance(x, x + 0, "euclidean")[]), c(as.matrix(dist(m))), tolerance = 1e-6)
    expect_output(print(x, n = 2, width = 2), "3 x 3")
    expect_length(capture.output(str(x, vec.len = 2, digits.d = 3)), 1)
  }
})

test_that("what writes through, and what does not", {
  for (family in names(families)) {
    x <- wrap(m, family)
    alias <- x
    alias[1, 1] <- 0
    expect_same(x, m)
    part <- block(block(x, 2L, 3L, 1L, 3L), 1L, 2L, 2L, 3L)
    copy <- deepcopy(part)
    part[1, 1] <- 0
    expect_same(copy, m[2:3, 2:3])
    for (whole in list(x, deepcopy(part, source = TRUE))) expect_same(whole, replace(m, 5, 0))

    v <- wrap(1:3 + 0, family)
    inplace(`*`, slice(v, 2L, 3L), 2)
    inplace(`-`, 1, v)
    inplace(abs, v)
    permute(v, order = 3:1)
    expect_same(v, c(5, 3, 0))

    y <- wrap(m, family)
    permute(y, 1, c(2, 3, 1))
    qr(y, inplace = TRUE)
    expect_equal(y[], qr(m[c(2, 3, 1), ])$qr, tolerance = 1e-5)
  }
  x <- vclMatrix(m)
  shared <- as.vclVector(x, shared = TRUE)
  shared[2] <- 0
  expect_same(x, replace(m, 2, 0))
})

test_that("devices and contexts are described in gpuR's words", {
  expect_named(
    listContexts(),
    c("context", "platform", "platform_index", "device", "device_index", "device_type")
  )
  expect_identical(unlist(listContexts()[1, c(1, 3, 5)], use.names = FALSE), c(1L, 0L, 0L))
  expect_named(currentDevice(), c("device", "device_index", "device_type"))
  expect_named(currentPlatform(), c("platform", "platform_index"))
  expect_named(platformInfo(), paste0("platform", c("Name", "Vendor", "Version", "Extensions")))
  expect_named(get(paste0(deviceType(), "Info"))(), c(
    "deviceName", "deviceVendor", "numberOfCores", "maxWorkGroupSize", "maxWorkItemDim",
    "maxWorkItemSizes", "deviceMemory", "clockFreq", "localMem", "maxAllocatableMem", "available",
    "deviceExtensions", "double_support"
  ))
  expect_identical(deviceHasDouble(currentDevice()$device_index, currentContext()), has_double())
  for (bad in list(0, 1:2, 99)) expect_error(detectGPUs(bad), class = "gpumat_argument_error")
  expect_error(setContext(99L), class = "gpumat_argument_error")

  skips <- function(code) inherits(tryCatch(code, skip = identity), "skip")
  helpers <- c(has_cpu_skip, has_gpu_skip, has_multiple_gpu_skip, has_multiple_double_skip)
  expect_identical(
    vapply(helpers, function(helper) skips(helper()), NA),
    c(detectCPUs(), rep(detectGPUs(), 3)) < c(1, 1, 2, 2)
  )
  expect_identical(c(skips(has_double_skip()), skips(pocl_check())), c(!has_double(), FALSE))
  expect_identical(set_device_context(deviceType()), currentContext())
})
