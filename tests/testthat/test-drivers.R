# What other makers' drivers are known to do, as the fault layer imitates it.
skip_without_device()

test_that("without fp64, everything works in float and small groups, and never mentions double", {
  under_faults({
    set_layer(hide_fp64 = TRUE)
    expect_warning(x <- vclMatrix(volcano), "no double precision")
    expect_s4_class(x, "fvclMatrix")
    # Work-groups are small too, which saves building every kernel once more for that.
    set_layer(group_limit = 128)
    options(gpumat.engine = "tiled")
    expect_lines_like_base(operation_data(), lines = operations, in_families = "vcl")
    # CLBlast's own source names every precision, and its preprocessor picks one.
    for (engine in own_engines()) {
      options(gpumat.engine = engine)
      products <- operations[c("gemm", "gemm_with_na", "syrk", "gemv")]
      expect_lines_like_base(operation_data(), lines = products, in_families = "vcl")
    }
    expect_lines_like_base(samples(), in_families = "vcl", types = "float", {
      list(I / J, sqrt(abs(I)), I %*% t(L), I + 0.5, mean(I), sum(I), prod(J), cumprod(J[, 1]))
      list(colMeans(I), scale(X), pnorm(X), round(X / 3, 2), X^2, X %% 2, norm(X, "F"), X > 0.1)
      list(rowSums(L), apply(I, 2, sum), apply(J, 1, var), cumsum(I), range(X), solve(Q) * 0)
    })
    loaded <- readRDS(test_path("fixtures", "format-1.rds"))$double
    expect_identical(typeof(loaded + 1), "float")
    expect_identical(layer_count("sources_with_double"), 0)
  })
})

test_that("without fp64, large integers are exact or refused", {
  under_faults({
    set_layer(hide_fp64 = TRUE)
    suppressWarnings(vclVector(0.5))
    i <- c(16777217L, 123456789L, 2000000001L, NA)
    x <- vclVector(i)
    expect_identical(list((x %% 2)[], (x %/% 1000)[]), list(i %% 2, i %/% 1000))
    for (other in list(16777216, 16777217, i + 0, 0.5)) {
      expect_identical(list((x == other)[], (other < x)[]), list(i == other, other < i))
    }
    expect_equal(colSums(vclMatrix(c(i[1:2], 1L, 2L), 2))[], c(sum(i[1:2]), 3), tolerance = 0)
    expect_equal(sqrt(x)[], sqrt(i), tolerance = 1e-6)
    inexact <- alist(
      x + 1, floor(x), x %/% 1, pmax(x, 0.5), ifelse(x > 2e7, x, 0.5), replace(x, 4, 0.5),
      c(x, 0.5), sum(vclVector(i[c(3, 3)])), colSums(vclMatrix(i[3], 2, 1))
    )
    for (code in inexact) expect_error(eval(code)[], "2\\^24", class = "gpumat_type_error")
    expect_error(x[vclVector(16777217)], "integer", class = "gpumat_subscript_error")
  })
})

test_that("work-groups shrink to what each kernel allows", {
  under_faults({
    options(gpumat.engine = "tiled")
    for (limit in c(128, 24)) {
      set_layer(group_limit = limit)
      expect_lines_like_base(operation_data(), in_families = "vcl", {
        list(A + 1, sum(A), A %*% B)
      })
    }
  })
})

test_that("a product that is split along k can be the first to find that out", {
  under_faults({
    options(gpumat.engine = "tiled")
    set_layer(group_limit = 24)
    a <- whole(6007, 3)
    expect_same(crossprod(vclMatrix(a), vclMatrix(a + 1)), crossprod(a, a + 1))
  })
})

test_that("Apple's refusals fall back and keep the log, and its clock is scaled", {
  under_faults({
    set_layer(maker = pretended_makers[["apple"]])
    options(gpumat.engine = "tiled")
    a <- whole(70, 70)
    x <- vclMatrix(a)
    # The second call of a build is clBuildProgram, and the third clCreateKernel.
    for (refusal in list(c(call = 2, status = -2), c(call = 3, status = -48))) {
      cpp_forget_kernels(currentContext())
      set_layer(status = refusal[["status"]])
      expect_same(with_fault(x %*% x, "build", refusal[["call"]]), a %*% a)
      error <- with_fault(sum(x), "build", refusal[["call"]])
      expect_match(conditionMessage(error), "cannot build the kernel reduce")
    }
    costs <- gpuProfile(x + 1)
    expect_equal(cost(costs, "kernel", "seconds") / cost(costs, "kernel"), 1e-3)
  })
})

test_that("AMD's cards at one address are told apart, and none has more free than it has", {
  skip_without_pocl()
  withr::local_envvar(POCL_DEVICES = "pthread pthread")
  under_faults({
    set_layer(maker = pretended_makers[["amd"]])
    expect_identical(field(devices(), "identity", ""), c("PCI-0000:01:01.1", "PCI-0000:01:01.1 2"))
    expect_identical(cpp_free_on_card(1), devices()[[1L]]$memory)
    sum(vclVector(1L))
  })
})

test_that("Microsoft's duplicate of a card gives way to the card's own driver", {
  under_faults({
    set_layer(maker = pretended_makers[["microsoft"]])
    copy <- replace(devices()[[1L]], c("kind", "shares_host_memory"), list("gpu", FALSE))
    own <- replace(copy, c("is_translated", "shares_host_memory"), list(FALSE, TRUE))
    cpu <- replace(own, "kind", "cpu")
    expect_identical(c(best_kind(list(copy, own)), strongest(list(copy, own))), c(2L, 2L))
    expect_identical(c(best_kind(list(cpu, copy)), strongest(list(cpu, copy))), c(2L, 2L))
    sum(vclVector(1L))
  })
})
