# apply() and outer() with functions of the user's.
skip_without_device()
skip_without_double()
local_handlers_seen()

data <- c(samples(), list(k = 2, weights = c(2, 0, 1, 0.5, 3), options = list(power = 2)))
data$groups <- factor(c("b", "a", "a", "b"))
data$M <- replace(data$Y, c(2, 13), NA)

# Each of the expressions as a function of the line `v`, on those matrices and margins.
applications <- function(bodies, matrices = alist(Y), margins = 1:2) {
  cases <- expand.grid(body = seq_along(bodies), x = seq_along(matrices), margin = margins)
  Map(function(body, x, margin) {
    bquote(apply(.(x), .(margin), function(v) .(body)))
  }, bodies[cases$body], matrices[cases$x], cases$margin)
}

expect_applied <- function(..., on_host = "^$") {
  expect_lines_like_base(data, in_families = "vcl", on_host = on_host, lines = applications(...))
}

test_that("arithmetic, reductions and running values stay on the device", {
  expect_applied(alist(
    log(sum(exp(v - max(v)))), rev(cumsum(rev(v))), (v - mean(v)) / sd(v), cummax(v), range(v),
    c(low = min(v), at = which.max(v), 1), IQR(v), mad(v), quantile(v, c(0.1, 0.9)), diff(v)^k
  ))
  expect_applied(margins = 2, alist(
    pnorm(v, mean(v), lower.tail = FALSE), pmax(0, v), cor(v, weights), weighted.mean(v, weights),
    sum(v * seq_along(v)) / length(v), stats::median(abs(v)^options$power), 7L, var(v, rev(v))
  ))
})

test_that("sorting and subscripts keep base R's names", {
  expect_applied(alist(
    sort(v), sort(v, decreasing = TRUE)[1:2], v[order(v)[2]], v[-1], v[c(9, 1)], head(v, -1),
    rank(v), replace(v, which.min(v), 0), replace(v, 7, v[[1]]), sort(v * 0 + seq_along(v))[2:1]
  ))
  expect_applied(alist(v["b"] - v["a"], unname(v), c(a = v, sort(v))), margins = 1)
})

test_that("missing values can be filled, and parts of any length reduced", {
  expect_applied(matrices = alist(M, I), margins = 2, alist(
    replace(v, is.na(v), mean(v, na.rm = TRUE)), ifelse(is.na(v), 0L, v), sum(!is.na(v)),
    mean(v[!is.na(v)]^2), length(which(v > 0)), sum(v[v > 0], na.rm = TRUE), any(v > 3)
  ))
  expect_applied(alist(replace(v, v < 0, -v[v < 0]), median(v[v > min(v)])))
})

test_that("a mean that skips missing values can be infinite", {
  expect_applied(alist(mean(v, na.rm = TRUE), mean(v[!is.na(v)])), alist(replace(M, 1, Inf)))
})

test_that("products, groups and robust statistics stay on the device", {
  expect_applied(margins = 1, alist(
    t(v) %*% Q %*% v, sqrt(drop(crossprod(v - 1))), v * (Q %*% v), c(scale(v))^3,
    tapply(v, groups, sd), v - ave(v, groups), sapply(1:2, function(i) max(v[-i])),
    mean(v[groups == "a"]), mean(v, trim = 0.25), length(unique(round(v))),
    cor(v, 4:1, method = "spearman")
  ))
})

test_that("lines may take different branches, and loops and helpers are followed", {
  expect_applied(matrices = alist(M), alist(
    if (anyNA(v)) 0L else if (sum(v) > 0 && v[1] < 9) log(sum(v)) else NA,
    ifelse(v > 3, 1.5, 0L)
  ))
  expect_lines_like_base(data, in_families = "vcl", {
    apply(Y, 1, function(v, rate = 0.5) {
      mixed <- function(old, new) rate * old + new
      for (i in 2:length(v)) v[i] <- mixed(v[i - 1], v[i])
      if (v[1] > 0) {
        return(-v)
      }
      v
    })
    apply(X, 2, function(v, p, c) c(sum(v^p), c), 2, c = 1)
    apply(X, 2, function(v) sum(v * V) / nrow(X))
    list(apply(Y, 1, which.max), apply(Y, 2, range), apply(X, 2, "/", 1:5), apply(Y, 1:2, exp))
    apply(w(array(1:24, 2:4, list(NULL, letters[1:3], NULL))), c(3, 1), function(v) v - v[1])
  })
})

test_that("both families and all types give base R's types", {
  lines <- applications(alist(cumsum(v) - min(v), sum(v) / 2), alist(X, J, L, O), 1)
  expect_lines_like_base(data, lines = lines, types = c("double", "float"))
  large <- vclMatrix(100, 2, 2, type = "float")
  expect_equal(apply(large, 1, function(v) sum(exp(v))), rep(2 * exp(100), 2))
  equal <- matrix(1:99 / 10, 7, 99, byrow = TRUE)
  expect_identical(apply(vclMatrix(equal), 2, function(v) sum(v != mean(v))), integer(99))
})

test_that("what the device cannot be sure of gives base R's value, warning or error", {
  expect_applied(on_host = "", matrices = alist(M), margins = 2, alist(
    v[v > 0], sort(v), log(v), max(v[v > 99]), paste(v), if (v > 0) 1, list(v), NULL, v + 1:2,
    if (v[1] > 0) v else 1, sum(v[v > 0]), cor(v, v * 0), range(v / 0, finite = TRUE),
    cumsum(as.integer(v * 0 + 2e9)), for (cell in v) return(cell), mean(v, 0.2), v %*% t(v),
    c(ifelse(v[1] > 0, k <- 1, 0), k), unknown(v)
  ))
  expect_error(apply(vclMatrix(data$X), 1, function(v) v[[9]]), "out of bounds")
  expect_applied(on_host = "", alist(sum(v), v - 1), alist(E))
})

test_that("a warning sends the call to the host, in a script without a handler too", {
  skip_on_cran()
  expect_identical(in_new_process({
    options(gpumat.fallback = "error")
    x <- vclMatrix(c(1, -1, -1), 3, 2)
    inherits(try(apply(x, 1, function(v) sum(log(v))), TRUE), "try-error")
  }), TRUE)
})

test_that("no side effect happens twice, or is left out", {
  effects <- function(x, code) {
    count <- 0
    note <- function(value) {
      count <<- count + 1
      warning("noted")
      value
    }
    makeActiveBinding("active", function() count <<- count + 1, environment())
    delayedAssign("lazy", note(2))
    list(observed(on_host_deeply(eval(code))), count)
  }
  calls <- alist(
    apply(x, 1, function(v) note(sum(v))), apply(x, 1, function(v) sum(v) + active),
    apply(x, 1, function(v) sum(v) + runif(1)), apply(x, 1, function(v) print(sum(v))),
    apply(x, 1, function(v) count <<- count + sum(v)), apply(x, 1, function(v) sum(v) * lazy),
    apply(x, 1, function(v) paste(sum(v) * lazy)), apply(x, 1, function(v, a) v * a, note(1)),
    apply(x, 1, function(v, a) sum(v), note(1)), apply(x, 1, function(v, a) v * a, stop("mine")),
    apply(x, 1, function(v) if (sum(v) > 99) lazy else 0),
    outer(x[, 1], 1:2, function(a, b) note(a))
  )
  for (code in calls) {
    got <- effects(vclMatrix(data$X), code)
    want <- effects(data$X, code)
    got[[1L]]$conditions <- lapply(got[[1L]]$conditions, `[[`, 2L)
    want[[1L]]$conditions <- lapply(want[[1L]]$conditions, `[[`, 2L)
    if (identical(want[[1L]]$conditions, list("mine"))) got[[1L]]$result <- want[[1L]]$result
    expect_equal(got, want, info = deparse1(code))
  }
})

test_that("a name means what it means to the function", {
  x <- vclMatrix(data$X)
  expect_as_on_host <- function(f) expect_equal(apply(x, 1, f)[], base::apply(data$X, 1, f))
  expect_as_on_host(local({
    sum <- function(v) max(v)
    `+` <- `-`
    function(v) sum(v) + 1
  }))
  expect_as_on_host(local({
    mean.numeric <- function(x, ...) 42
    function(v) mean(v)
  }))
  units <- as.difftime(2, units = "mins")
  expect_as_on_host(function(v) as.numeric(sum(v) * units, units = "secs"))
})

test_that("the launches do not depend on the number of lines, and only the result comes back", {
  costs <- lapply(c(50, 500), function(rows) {
    x <- vclMatrix(noisy(rows, 8))
    profile_costs(apply(x, 1, function(v) log(sum(exp(v - max(v))))))
  })
  expect_identical(vapply(costs, cost, 0, "kernel"), c(3, 3))
  expect_lt(cost(costs[[2L]], "download", "bytes"), 500 * 8 + 64)
})

test_that("outer() follows a function that works cell by cell", {
  expect_lines_like_base(data, types = c("double", "float"), {
    outer(V, U, function(a, b, scale) exp(-(a - b)^2 / scale), scale = k)
    outer(w(1:3), c(x = 1L, y = 2L), function(a, b) ifelse(a > b, a, b * 2L))
    outer(1:2, U, function(a, b) a)
  })
  expect_lines_like_base(data, in_families = "vcl", on_host = "", {
    outer(V, U, function(a, b) a - mean(b))
    outer(V, U, function(a, b) a + seq_along(b))
    outer(V, U, function(a, b) 1)
    outer(1, U, function(a, b) if (a > 0) a else b)
    outer(V, U, function(a, b) sqrt(a * b))
    outer(Z, U, function(a, b) a + b)
  })
  v <- vclVector(1:300 + 0)
  costs <- profile_costs(sum(outer(v, v, function(a, b) exp(-abs(a - b)))))
  expect_lte(cost(costs, "kernel"), 2)
})

test_that("a compiled call gives the same", {
  expect_lines_replayed(data[c("X", "Y")], in_families = "vcl", {
    list(apply(X, 1, range), apply(Y, 2, which.max), apply(X, 2, cummax), apply(Y, 1, IQR))
  })
})
