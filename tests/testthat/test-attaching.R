# gpumat beside other packages on the search path, attached before them or after.
skip_on_cran()
skip_if_not_installed("callr")

# The value of each line, or its error, after attaching those packages in a new R.
results_after <- function(packages, lines) {
  callr::r(args = list(packages, lines), function(packages, lines) {
    for (package in packages) library(package, character.only = TRUE)
    scope <- new.env(parent = globalenv())
    results <- lapply(lines, function(code) tryCatch(eval(code, scope), error = identity))
    stats::setNames(results, vapply(lines, deparse1, ""))
  })
}

# Lines that any of the packages may change, with plain data and with each device object.
shared_lines <- alist(
  order(w(c(3, 1, 2))), rank(w(c(3, 1, 1))), which.max(w(c(1, 5, 2))), var(w(c(1, 2, 4))),
  sd(w(c(1, 2, 4))), pmax(2, w(c(1, 3))), colSums(w(diag(2) + 1)), solve(w(diag(2) + 1)),
  crossprod(1:2, w(diag(2))), apply(w(diag(2)), 1, var), ifelse(w(c(1, 0) > 0), 1:2, 0L)
)

expect_no_harm <- function(packages, block) {
  for (package in packages) skip_if_not_installed(package)
  own <- c(as.list(substitute(block))[-1L], quote(is.null(w <- identity)), shared_lines)
  want <- results_after(packages, own)
  expect_false(any(vapply(want, inherits, NA, "error")))
  has_device <- length(devices()) > 0L
  wrap <- quote(w <- function(x) if (is.matrix(x)) vclMatrix(x) else vclVector(x))
  on_device <- if (has_device) c(wrap, lapply(shared_lines, function(code) call("[", code)))
  for (order in list(c(packages, "gpumat"), c("gpumat", packages))) {
    got <- results_after(order, c(own, on_device))
    expect_equal(got[seq_along(want)], want, info = toString(order))
    shared <- lapply(list(got, want), function(all) unname(tail(all, length(shared_lines))))
    expect_equal(shared[[1L]], shared[[2L]], info = toString(order))
  }
}

test_that("bit64 keeps its order", {
  expect_no_harm("bit64", {
    as.character(x <- as.integer64(c(5, -1, 2, -3, 2)))
    list(order(x), order(x, decreasing = TRUE), rank(x), x %in% 5, match(x, 2))
  })
})

test_that("dplyr's verbs still quote their arguments, and find the caller's variables", {
  expect_no_harm("dplyr", {
    list(filter(cars, speed > 20, dist < max(dist)), filter(.data = cars, speed == 4), filter(cars))
    (function(least) data.frame(x = 1:9) %>% group_by(x > 4) %>% filter(x > least, n() > 4))(2)
    list(lapply(list(cars), filter, dist > 90), filter(cars, !!!list(quote(dist > 90))))
    list(slice(iris, 1:2), slice(iris, n()), slice(.data = iris, 1, 3, 5, 7))
    (function(last) iris %>% group_by(Species) %>% slice(which.max(Sepal.Length), last))(2)
    mutate(cars, far = ifelse(dist > 50, pmin(dist, 80), NA), place = rank(speed))
    local({
      slice.mine <- function(.data, ...) "mine"
      slice(structure(list(), class = "mine"), 1)
    })
  })
})

test_that("data.table keeps its own ways", {
  expect_no_harm("data.table", {
    as.data.frame(as.data.table(iris)[order(-Species, Sepal.Width), .(var(Petal.Width)), Species])
  })
})

test_that("Matrix keeps its generics", {
  expect_no_harm("Matrix", {
    s <- sparseMatrix(c(1, 2, 1), c(1, 2, 2), x = c(2, 3, 1))
    list(colSums(s), solve(s), crossprod(s), diag(s), `diag<-`(s, value = 5), drop(s), norm(s))
    list(which(s > 0), rcond(s + 1), all.equal(s, s), qr.coef(qr(s), 1:2), kronecker(s, s))
    drop0(s, 1)
  })
  kept <- in_new_process({
    library(Matrix)
    class(drop0(vclSparseMatrix(diag(2))))[1]
  })
  expect_identical(kept, "vclSparseMatrix")
})

test_that("matrixStats gets the arguments that only it has", {
  expect_no_harm("matrixStats", {
    list(rowVars(1:6, dim. = 2:3), colRanks(volcano, ties.method = "min"), rowProds(diag(2) + 1))
    colQuantiles(volcano, 1:5, NULL, 0.5)
  })
})

test_that("Bioconductor keeps its generics", {
  expect_no_harm(c("Matrix", "sparseMatrixStats", "IRanges", "DelayedArray"), {
    r <- Rle(c(1, 1, 4, 2))
    list(var(r), sd(r), cor(r, rev(r)), order(r), rank(r), which(r > 1), r %in% 4)
    list(pmax(r, 2), pmin(r, rev(r)), slice(r, 2), ifelse(c(TRUE, FALSE), 1, 2), tabulate(1:3))
    list(distance(IRanges(1, 2), IRanges(5, 6)), order(DataFrame(a = c(2, 1))))
    list(var(NumericList(1:3, c(2, 7))), which.max(NumericList(1:3, 2:1)))
    s <- sparseMatrix(1:2, 1:2, x = 2)
    list(rowVars(s), colMedians(s), rowMaxs(s), colSums2(s), rowRanks(s), rowVars(volcano))
    d <- DelayedArray(volcano[1:3, 1:3] + 0)
    list(rowSums(d), rowMaxs(d), apply(d, 1, sum), drop(d[1, , drop = FALSE]), sum(dnorm(d)))
    list(as.matrix(sweep(d, 1, 1:3)), as.matrix(crossprod(d)), which(d > 101))
  })
})

test_that("every export yields to a function that it hides, for as long as that is attached", {
  found <- in_new_process({
    names <- ls("package:gpumat")
    detach("package:gpumat")
    theirs <- sapply(names, function(name) function(...) invisible(list(name, substitute(c(...)))))
    attach(theirs, name = "theirs")
    library(gpumat)
    yields <- function(name) {
      # All the arguments of these may be data.
      other <- if (name %in% c("order", "pmax", "pmin", "table")) quote(2) else quote(stop())
      result <- withVisible(eval(call(name, quote(1 + 1), other = other)))
      identical(result$value, list(name, bquote(c(1 + 1, other = .(other))))) && !result$visible
    }
    stubborn <- Filter(Negate(yields), names)
    detach("theirs")
    list(length(names) > 200L, stubborn, order(2:1))
  })
  expect_identical(found, list(TRUE, character(), 2:1))
})

# A call for each generic that has the name of one of our functions with a device method.
bioconductor_lines <- c(
  alist(
    pmax(x, 150), pmax(150, x), pmin(x, m, 120), pmax(x, x + 5), pmin(v, 120L, na.rm = TRUE),
    order(v), order(m[, 2], v, decreasing = TRUE), cbind(x, 1), cbind(first = 1, v), rbind(m, x),
    rbind(x, x), var(x), var(m, x), which(x > 190), sd(v), rank(v), sort(v), unique(v),
    duplicated(v), anyDuplicated(v), aperm(x), t(x), mean(x), which.max(x), which.min(x),
    rowOrderStats(x, which = 2), tapply(v, v > 99, sum)
  ),
  lapply(FUN = function(name) call(name, quote(x)), c(
    "colSums", "colMeans", "rowSums", "rowMeans",
    grep("SumSqs|OrderStats", matrix_stats_names, value = TRUE, invert = TRUE)
  ))
)

test_that("Bioconductor's generics find our methods, in either order", {
  skip_without_device()
  skip_if_not_installed("MatrixGenerics")
  setup <- alist(
    m <- volcano[rep(1:87, 7), ], x <- vclMatrix(m, type = "float"), v <- vclVector(x[, 1]),
    options(gpumat.fallback = "strict"),
    seen <- function(code) {
      profile <- gpuProfile(value <- synchronize(code))
      # What is allocated or freed depends on when R collects.
      work <- profile$op[!profile$phase %in% c("allocate", "free", "collect")]
      list(class(value), value[], sort(unique(work)))
    }
  )
  lines <- c(setup, lapply(bioconductor_lines, function(code) call("seen", code)))
  outcomes <- function(packages) results_after(packages, lines)[-seq_along(setup)]
  want <- outcomes("gpumat")
  expect_false(any(vapply(want, inherits, NA, "error")))
  packages <- c("BiocGenerics", "MatrixGenerics", "gpumat")
  for (order in list(packages, rev(packages))) expect_identical(outcomes(order), want)
})

test_that("work stays on the device where gpumat hides another package", {
  skip_without_device()
  for (package in c("dplyr", "IRanges")) skip_if_not_installed(package)
  got <- results_after(c("dplyr", "IRanges", "gpumat"), alist(
    options(gpumat.fallback = "strict"), x <- vclMatrix(diag(2), type = "float"),
    slice(vclVector(1:5), 2, end = 3)[], distance(diag(2), x)[] > 0, apply(x, 1, var)[],
    filter(x, 2, "recursive")[2, ]
  ))
  expect_identical(unname(got[3:6]), list(2:3, diag(2) == 0, c(0.5, 0.5), c(2, 1)))
})
