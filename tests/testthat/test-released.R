# Programs keep working, and stored data keeps opening. test-lending.R has the released headers.
skip_without_device()
skip_on_cran()

releases <- dir(test_path("fixtures"), "^release-", full.names = TRUE)

# Arguments may be added, but only at the end.
broken_calls <- function(released, current) {
  is_kept <- function(name) {
    identical(released[[name]], head(current[[name]], length(released[[name]])))
  }
  Filter(Negate(is_kept), names(released))
}

test_that("an argument that is dropped or changed is noticed, and an addition is not", {
  broken <- function(...) length(broken_calls(list(f = c("x", "y = 1")), list(...)))
  expect_identical(broken(f = c("x", "y = 1", "z"), g = "x"), 0L)
  expect_identical(c(broken(f = c("x", "y = 2")), broken(f = "x"), broken(g = "x")), rep(1L, 3))
})

for (file in dir(releases, "^help.rds$", full.names = TRUE)) {
  test_that(paste("the calls in the help of", basename(dirname(file)), "still work"), {
    skip_without_double()
    released <- readRDS(file)
    pages <- tools::Rd_db("gpumat")
    expect_identical(broken_calls(released$arguments, documented_arguments(pages)), character())

    # R CMD check runs the examples that have not changed.
    withr::local_pdf(NULL)
    for (code in setdiff(released$examples, documented_examples(pages))) {
      scope <- new.env(parent = globalenv())
      run <- function() capture.output(suppressMessages(eval(parse(text = code), scope)))
      expect_error(run(), NA, info = paste(code, collapse = "\n"))
    }
  })
}

m <- labelled(released_matrix())
fresh <- objects_of_every_class()

for (folder in releases) {
  test_that(paste("every dense class that", basename(folder), "saved opens and works"), {
    loaded <- readRDS(file.path(folder, "dense.rds"))
    expect_gte(length(intersect(names(loaded), names(fresh))), 24L)
    if (has_double()) expect_true(all(names(loaded) %in% names(fresh)))
    for (class in intersect(names(loaded), names(fresh))) {
      x <- loaded[[class]]
      values <- fresh[[class]][]
      expect_s4_class(x, class)
      expect_same(x, values, class)
      expect_same(x * x + sum(x), values * values + sum(values), class)
      x[2] <- TRUE
      expect_same(unserialize(serialize(x, NULL)), replace(values, 2, TRUE), class)
    }
  })

  test_that(paste("a workspace that", basename(folder), "saved opens and works"), {
    saved <- new.env()
    load(file.path(folder, "workspace.RData"), saved)
    expect_equal(saved$scaled[], scale(m))
    expect_equal(qr.coef(saved$qr, 1:3)[], qr.coef(qr(m), 1:3))
    expect_equal(solve(saved$qr)[], solve(qr(m)))
    expect_equal(with(saved$eigen, vectors %*% (values * t(vectors)))[], unname(m))
    expect_equal(with(saved$svd, u %*% (d * t(v)))[], unname(m))
    expect_equal(abs(predict(saved$prcomp, m)[]), abs(prcomp(m)$x))
    expect_same(saved$sparse %*% m, m %*% m)
    v <- vclVector(1:3, type = "float")
    saved$kernel(v, 3, global = 3)
    saved$gpur_kernel(v)
    expect_same(v, c(3, 4, 5))
    for (name in c("memory", "profile", "bandwidth", "benchmark", "distributed")) {
      expect_output(print(saved[[name]]), "[0-9]")
    }
    expect_error(sum(saved$distributed), class = "gpumat_lost_error")
  })
}

test_that("the models that release-7405e4b saved open and work", {
  saved <- new.env()
  load(test_path("fixtures", "release-7405e4b", "workspace.RData"), saved)
  design <- cbind(1, cars$speed)
  expect_equal(qr.resid(saved$lm$qr, cars$dist)[], lm.fit(design, cars$dist)$residuals)
  want <- glm.fit(design, cars$dist, family = poisson())
  expect_equal(saved$glm$fitted.values[], want$fitted.values)
  expect_equal(hat(saved$glm$qr), hat(want$qr))
  expect_equal(saved$kmeans$size, kmeans(m, m[1:2, ], algorithm = "Lloyd")$size)
})
