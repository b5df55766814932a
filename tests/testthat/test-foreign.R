# What foreign code may do to a dense object, and what that costs.
skip_without_device()
skip_on_cran()
skip_if_not_installed("callr")
skip_if_not(file.exists(file.path(R.home("include"), "Rinternals.h")), "needs R's headers")
withr::local_seed(4)

folder <- withr::local_tempdir()
file.copy(test_path("foreign-code.cpp"), folder)
callr::rcmd("SHLIB", "foreign-code.cpp", wd = folder, fail_on_status = TRUE)
library <- dyn.load(file.path(folder, paste0("foreign-code", .Platform$dynlib.ext)))
foreign <- function(name, ...) .Call(getNativeSymbolInfo(name, library), ...)

moved <- function(code, phase = "download", what = "bytes") cost(profile_costs(code), phase, what)
small <- whole(9, 8)
large <- whole(500, 400)

test_that("a write changes that object alone, and every later use sees it", {
  for (m in list(small, large)) {
    for (family in names(families)) {
      x <- wrap(m, family, "float")
      others <- list(t(t(x)), x + 0, `attr<-`(x, "note", 1))
      for (value in c(77, 0.5)) {
        foreign("set_in_place", x, value)
        expect_same(x * 1, replace(m, 1, value))
        expect_identical(foreign("sum_by_element", x), sum(m[-1], value))
      }
      expect_identical(typeof(x), "float")
      for (other in others) expect_same(as.vector(other), c(m))
      expect_same(unserialize(serialize(x, NULL)), replace(m, 1, 0.5))
    }
  }
})

test_that("writes through a pointer that is kept are seen, and a double is never rounded", {
  skip_without_double()
  for (m in list(small, large)) {
    x <- vclMatrix(m, type = "float")
    expect_identical(foreign("try_values", x, c(5, 6, 7), sum), sum(m[-1]) + 5:7)
    expect_identical(foreign("try_values", x, 0.1, function(x) x[1, 1]), 0.1)
    expect_same(x, m)
  }
})

test_that("foreign code sees what was written on the device since it last looked", {
  for (m in list(small, large)) {
    x <- vclMatrix(m)
    corner <- block(x, 1, 2, 1, 2)
    for (read in c("sum_by_pointer", "sum_by_element")) {
      foreign(read, x)
      foreign(read, corner)
      inplace(`+`, corner, 1)
      m[1:2, 1:2] <- m[1:2, 1:2] + 1
      expect_identical(c(foreign(read, x), foreign(read, corner)), c(sum(m), sum(m[1:2, 1:2])))
    }
  }
})

test_that("another thread reads the values, whatever state they are in", {
  file <- withr::local_tempfile()
  writeBin(c(large), file)
  for (by_element in c(FALSE, TRUE)) {
    makers <- list(
      function() vclMatrix(large), function() t(gpuMatrix(large, type = "float")) * 1,
      function() unserialize(serialize(vclMatrix(large), NULL)),
      function() gpuFileMatrix(file, nrow(large), ncol(large)) + 0
    )
    for (make in makers) {
      expect_identical(foreign("sums_by_threads", make(), 1L, by_element), sum(large))
    }
    local_budget(2e5)
    x <- vclMatrix(large) * 2
    expect_identical(foreign("sums_by_threads", x, 4L, TRUE), rep(2 * sum(large), 4))
  }
  gpuRelease(x <- vclMatrix(large))
  expect_identical(foreign("sums_by_threads", x, 1L, FALSE), NA_real_)
  expect_warning(synchronize(), "Another thread read NA.*gpuRelease")
})

test_that("reading downloads once, and the next operation moves nothing", {
  for (read in c("sum_by_pointer", "sum_by_element")) {
    x <- vclMatrix(large)
    expect_lte(moved(foreign(read, t(x)), what = "calls"), 5)
    expect_lte(moved(foreign(read, x)), 2 * real_bytes() * length(x))
    expect_identical(moved(foreign(read, x)), 0)
    expect_identical(moved(synchronize(x + 1), "upload"), 0)
  }
})

test_that("attributes, sizes and summaries of structure download no more than a page", {
  x <- vclMatrix(whole(1000, 400))
  expect_identical(moved({
    attr(x, "note") <- "shared, so R wraps it"
    y <- base::drop(`attr<-`(x, "dim", c(1L, length(x))))
    list(object.size(x), attributes(x), dim(y), rownames(x), is.double(x), synchronize(y * 2))
  }), 0)
  expect_lt(moved(capture.output(str(list(x)), ls.str(list2env(list(x = x))))), 200)
  expect_identical(moved(.subset2(x, 70000)), real_bytes() * 2^15)
  expect_identical(.subset(t(x), c(1, 399999)), c(t(x[]))[c(1, 399999)])
})

test_that("the vector's shape and type count, and not its class or its pointer", {
  for (m in list(small, large)) {
    x <- vclMatrix(m)
    turned <- `attr<-`(t(x), "dim", dim(m))
    expect_same(turned + x, `dim<-`(t(m), dim(m)) + m)
    inplace(abs, turned)
    expect_same(turned, abs(`dim<-`(t(m), dim(m))))
    expect_same(x, m)
    expect_same(base::drop(x %*% m[1, ]) + 1, drop(m %*% m[1, ]) + 1)
    expect_same(`storage.mode<-`(x, "integer") %/% 2L, in_base_type(m, "integer") %/% 2L)
    expect_same(stats::qunif(x * 0, 2, 3) + x, m + 2)
  }
  expect_error(inplace(abs, stats::punif(x)), "deepcopy", class = "gpumat_argument_error")
})

test_that("our class on what no device can take leaves base R's answers", {
  as_text <- function(x) `storage.mode<-`(x, "character")
  expect_lines_like_base(c(samples(), as_text = as_text), on_host = "", {
    lapply(c(Re, Mod, Conj, t, sum, mean, dim, exp, `-`, is.na), function(f) f(fft(X)))
    list(fft(X) * x, x - fft(X), fft(Q) %*% Q, solve(fft(Q)), fft(X)[2, ], fft(U)[[2]], fft(U)[])
    list(as_text(Y), as_text(U)[2:3], nchar(as_text(U)), head(as_text(U), 2), c(as_text(U), "a"))
    list(`[<-`(fft(U), 2, value = 0i), apply(`attr<-`(X, "dim", c(5L, 2L, 2L)), 3, sum))
    list(`attr<-`(X, "dim", c(5L, 2L, 2L))[2, , 1], marginSums(Y, 2) + 1, rep_len(U, 3))
    capture.output(`mode<-`(J, "numeric"), str(as_text(U)))
  })
})

test_that("an object that is gone is an error for foreign code too", {
  x <- vclMatrix(small)
  foreign("sum_by_pointer", x)
  gpuRelease(x)
  expect_error(foreign("sum_by_pointer", x), class = "gpumat_released_error")
  expect_error(foreign("sum_by_element", x), class = "gpumat_released_error")
})
