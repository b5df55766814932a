# Programs keep working, and stored data keeps opening. test-lending.R has the released headers.
skip_without_device()
skip_on_cran()

items <- function(value) strsplit(value, "; ", fixed = TRUE)[[1L]]

# Lists may grow, but arguments only at their end.
is_kept <- function(kind, released, current) {
  switch(kind,
    arguments = identical(items(released), head(items(current), length(items(released)))),
    slots = ,
    extends = all(items(released) %in% items(current)),
    identical(released, current)
  )
}

broken_promises <- function(released, current) {
  both <- merge(released, current, c("kind", "name"), all.x = TRUE, suffixes = c("", "_now"))
  kept <- !is.na(both$value_now) & mapply(is_kept, both$kind, both$value, both$value_now)
  with(both[!kept, ], sprintf("%s of %s: %s, and now %s", kind, name, value, value_now))
}

test_that("a promise that is dropped or changed is noticed, and an addition is not", {
  released <- promise_rows("arguments", list(f = "x; y = 1"))
  broken <- function(...) length(broken_promises(released, promise_rows("arguments", list(...))))
  expect_identical(broken(f = "x; y = 1; z", g = "x"), 0L)
  expect_identical(c(broken(f = "x; y = 2"), broken(f = "y = 1; x"), broken(g = "x")), rep(1L, 3))
})

current <- current_promises()

m <- labelled(released_matrix())

for (folder in dir(test_path("fixtures"), "^release-", full.names = TRUE)) {
  test_that(paste("the functions, classes, results and options of", basename(folder), "hold"), {
    skip_without_double()
    released <- utils::read.delim(file.path(folder, "promises.tsv"), quote = "")
    expect_identical(broken_promises(released, current), character())
  })

  test_that(paste("every dense class that", basename(folder), "saved opens and works"), {
    loaded <- readRDS(file.path(folder, "dense.rds"))
    fresh <- objects_of_every_class()
    expect_identical(lengths(list(loaded, fresh)), c(32L, if (has_double()) 32L else 24L))
    for (class in intersect(names(loaded), names(fresh))) {
      x <- loaded[[class]]
      expect_s4_class(x, class)
      expect_same(x, fresh[[class]][], class)
      expect_same(t(x) %*% x + sum(x), (t(fresh[[class]]) %*% fresh[[class]])[] + sum(x[]), class)
      x[2] <- TRUE
      expect_same(unserialize(serialize(x, NULL)), replace(fresh[[class]][], 2, TRUE), class)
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
