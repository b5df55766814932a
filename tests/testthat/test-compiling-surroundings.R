# Whatever a function does, and whatever changes around it, compiling it changes nothing.
skip_without_device()

x <- vclMatrix(matrix(c(1, -2, 3, 4, 0.5, 6), 3))

# `code` defines f, and uses it as g. It runs in a fresh scope for each of the two.
expect_same_program <- function(code, replays = NULL) {
  code <- substitute(code)
  run <- function(compile) {
    scope <- list2env(list(x = x, compile = compile), parent = globalenv())
    list(seen = observed(eval(code, scope)), g = scope$g)
  }
  want <- run(identity)
  got <- run(gpuCompile)
  expect_false(any(grepl("error", unlist(want$seen$conditions))))
  expect_equal(got$seen, want$seen, tolerance = 1e-12)
  if (!is.null(replays)) expect_identical(replay_counts(got$g)$replays, replays)
}

test_that("outer variables and functions may change", {
  expect_same_program(replays = 8, {
    k <- 2
    inner <- function(y) y * k
    g <- compile(function(y) inner(y) + exp(x))
    seen <- list(g(x))
    changes <- expression(
      k <- 3, k <- c(a = 1L, b = 2L, c = 3L), x <- x * 2, x <- gpuMatrix(x, type = "float"),
      inner <- function(y) y - k, exp <- abs, `+` <- `*`
    )
    for (change in changes) seen <- c(seen, list(eval(change), g(x))[2])
    seen
  })
  expect_same_program(replays = 4, {
    settings <- list2env(list(rate = 1))
    family <- list(link = function(y) -y, weights = c(1, 2, 3))
    g <- compile(function(y) family$link(y) * settings$rate * family$weights)
    first <- g(x)
    settings$rate <- 5
    second <- g(x)
    family$link <- function(y) y^2
    third <- g(x)
    family$weights[2] <- 9
    list(first, second, third, g(x))
  })
})

test_that("data may be changed in place", {
  expect_same_program(replays = 2, {
    z <- deepcopy(x)
    corner <- block(z, 1, 2, 1, 1)
    g <- compile(function() z + 1)
    first <- g()
    corner[] <- 7
    list(first, g())
  })
  expect_same_program(replays = 0, {
    z <- deepcopy(x)
    g <- compile(function(view) view[1, 1] <- view[1, 1] + 1)
    for (i in 1:2) g(block(z, 1, 2, 1, 1))
    z
  })
  expect_same_program(replays = 1, {
    z <- vclVector(c(1, 2, 3))
    g <- compile(function(view) drop(view))
    same <- g(slice(z, 1L, 2L))
    same[1] <- 7
    z
  })
  skip_if_not_installed("data.table")
  expect_same_program(replays = 2, {
    table <- data.table::data.table(w = c(1, 2, 3))
    w <- table$w
    g <- compile(function() list(x * w, numeric(2)))
    first <- g()
    data.table::set(table, 2L, "w", 50)
    data.table::setattr(first[[2]], "note", "mine")
    list(first, g())
  })
})

test_that("side effects happen once, and in their order", {
  expect_same_program(replays = 0, {
    count <- 0
    g <- compile(function(y) {
      z <- rnorm(1)
      count <<- count + 1
      cat(count, z, deparse(sys.call()), deparse(substitute(y)), ls(), "\n")
      y * z
    })
    list(g(x), g(x + 1), g(x), count)
  })
  expect_same_program(replays = 0, {
    count <- 0
    makeActiveBinding("tick", function() count <<- count + 1, environment())
    g <- compile(function(y) y * tick + tick)
    list(g(x), g(x), count)
  })
})

test_that("arguments are as lazy as ever", {
  expect_same_program(replays = 5, {
    g <- compile(function(y, a, b = a * 2, unused) if (missing(a)) y else rnorm(1) * y + b - a)
    list(
      g(x, unused = stop("forced")), g(x, rnorm(1)), g(x, rnorm(1), runif(1)),
      g(g(x, runif(1)), print(2), print(1))
    )
  })
  expect_same_program({
    g <- compile(function(a) list(rnorm(1), if (a > 0) runif(1) else cat("negative\n"), rnorm(1)))
    lapply(1:12, function(i) g(rnorm(1)))
  })
  expect_same_program({
    i <- 0
    next_batch <- function() x * (i <<- i + 1)
    g <- compile(function(batch) i * batch + i)
    list(g(x), g(next_batch()), g(next_batch()), g(x), i)
  })
  expect_same_program(replays = 2, {
    make <- function(noise) function(y) y * rnorm(1) + noise + rnorm(1)
    g <- compile(make(rnorm(3)))
    list(g(x), g(x))
  })
  expect_same_program({
    g <- compile(function(y, i) y[i, ])
    pass_on <- function(i) g(x, i)
    list(pass_on(1:2), pass_on(), pass_on(2:3))
  })
})

test_that("an argument may change an object in place", {
  changes <- alist(
    B[1, 1] <- 10 * i, inplace(`+`, X, i), permute(X, 1, 3:1), permute(Y, 1, 3:1),
    inplace(`*`, held$Z, i), gpuRelease(held$Z),
    c(B[1, 1] <- i, inplace(`-`, Y, i), held <<- list(Z = x * i))
  )
  for (change in changes) {
    eval(bquote(expect_same_program({
      X <- deepcopy(x)
      B <- block(X, 1, 2, 1, 2)
      Y <- `rownames<-`(deepcopy(x), letters[1:3])
      held <- NULL
      look <- function() list(X[1, ] * 2, rownames(Y), Y[1, ] * 2, sum(held$Z))
      g <- compile(function(a) list(look(), a, look()))
      change_all <- function(i) {
        .(change)
        i
      }
      lapply(1:4, function(i) {
        held <<- list(Z = deepcopy(x))
        seen <- try(g(if (i == 1) i else change_all(i)), silent = TRUE)
        if (is.list(seen)) seen
      })
    })))
  }
})

test_that("a function may take its arguments in any order", {
  twice <- function(f) list(f(), f())
  expect_as_uncompiled(function() base::findInterval(runif(5), sort(runif(3))), twice, 0)
  expect_as_uncompiled(function() cbind(rnorm(2), runif(2)) - rnorm(1), twice, 2)
})

test_that("warnings and errors are the function's own", {
  local_handlers_seen()
  sometimes <- function(f) lapply(c(5, -1, 6, NA), function(s) try(f(x, s), silent = TRUE))
  expect_as_uncompiled(function(y, s) list(rnorm(1), log(y + s)), sometimes, 3)
  expect_as_uncompiled(function(y, s) y * sqrt(s) + rnorm(1, sd = s), sometimes, 2)
  expect_as_uncompiled(function(y, s) if (sum(y) * s > 0) y, sometimes, 3)
  # Whether NA is an error depends on R's LAPACK.
  takes_na <- !inherits(try(chol(matrix(NA_real_, 2, 2)), silent = TRUE), "try-error")
  expect_as_uncompiled(function(y, s) chol(crossprod(y) * s), sometimes, 2 + takes_na)
  expect_as_uncompiled(function(y, s) y[s - 3, ], sometimes)
  expect_as_uncompiled(function(y, s) (sum(y) * 10^(30 * (s < 0))) %% 7, sometimes)
  expect_as_uncompiled(function(y, s) `$`(y), function(f) f(x), 0)
  expect_as_uncompiled(function(y) rnorm(1) + y, function(f) f(stop("the caller's")), 0)
  expect_as_uncompiled(function(y, s) list(sqrt(sum(y) * s), y)[[2]], sometimes, 3)
  expect_as_uncompiled(function(y, s) ifelse(y < s * 9, y, warning("used")), sometimes)
})

test_that("a type or a shape may depend on the values", {
  each <- function(f) lapply(c(0, 3.5, 9, NA, 1), f, y = x)
  expect_as_uncompiled(function(y, s) ifelse(y > s, 1L, 0.5), each, 5)
  expect_as_uncompiled(function(y, s) ifelse(y > s, y, s), each, 5)
  expect_as_uncompiled(function(y, s) ifelse(y > s, y, y), each, 5)
  expect_as_uncompiled(function(y, s) y[y > s] * 2, each, 5)
  expect_as_uncompiled(function(y, s) y[colSums(y) - s], each)
  expect_as_uncompiled(function(y, s) sum((y > s) * .Machine$integer.max), each, 5)
})

test_that("methods of the user's are found, even if they come later", {
  expect_same_program(replays = 1, {
    g <- compile(function(y) mean(y) + 1)
    first <- g(c(1, 2))
    mean.numeric <- function(x, ...) print(7)
    list(first, g(c(1, 2)))
  })
  expect_same_program(replays = 1, {
    Ops.money <- function(e1, e2) print("added")
    g <- compile(function(y) y + 1)
    list(g(1), g(structure(1, class = "money")))
  })
  expect_same_program(replays = 0, {
    g <- compile(function(y) apply(y, 2, "max"))
    max <- function(...) print(0)
    list(g(x), g(x))
  })
})

test_that("so are S4 methods, and Matrix's generics are known", {
  skip_on_cran()
  skip_if_not_installed("Matrix")
  expect_identical(in_new_process({
    library(Matrix)
    h <- gpuCompile(function(y) sum(crossprod(t(y)) + rowSums(y)))
    stopifnot(h(vclMatrix(diag(2))) == 6, gpumat:::replay_counts(h)$replays == 1)
    g <- gpuCompile(function(y) sum(y * y))
    setClass("other", representation(x = "numeric"), where = globalenv())
    setMethod("*", c("other", "other"), function(e1, e2) 0, where = globalenv())
    first <- g(vclVector(1:3))
    setMethod("*", c("ivclVector", "ivclVector"), function(e1, e2) 7L, where = globalenv())
    c(first, g(vclVector(1:3)))
  }), c(14L, 7L))
})

test_that("options and generators may change", {
  expect_same_program({
    g <- compile(function() vclMatrix(0.5, 2, 2) + rnorm(1))
    list(
      g(), withr::with_options(list(gpuR.default.type = "float"), g()),
      withr::with_seed(2, list(g(), g(), g()), .rng_normal_kind = "Box-Muller")
    )
  })
})

test_that("random programs agree when they are compiled", {
  skip_on_cran()
  for (seed in 1:12) expect_random_program_compiles(seed)
  local_budget(12000)
  for (seed in 13:14) expect_random_program_compiles(seed, c(33, 34))
})
