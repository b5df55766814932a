# The part of the benchmark that is about factorisations and statistics.
#
# Up to 4096, over half of chol() and solve() is the chain of pivots, at about 0.5 and 2
# microseconds a column. eigen() takes two launches for each column, so at 1024 it follows the host.
#
#   Rscript linalg.R [regular expression that picks rows]

source(system.file("bench", "common.R", package = "gpumat"))
times <- 3

# One row for each target, on squares of these sides unless it has a shape.
sides <- c(1024, 4096, 16384)
row <- function(code, check, targets = NA, shape = NULL) {
  work <- list(code = substitute(code), check = substitute(check))
  lapply(seq_along(targets), function(i) {
    c(work, list(target = targets[i], shape = if (is.null(shape)) sides[c(i, i)] else shape))
  })
}

shape_of <- function(row) sprintf("%.0f x %.0f", row$shape[1], row$shape[2])

# Each check is an error relative to the data, from the result `r`. Base R would take many minutes
# for all of cor() and distance(), so `some` of their rows and columns are compared.
relative <- function(got, want) sqrt(sum((got - want)^2) / sum(want^2))
some <- seq(1, 1e4, by = 37)
rows <- c(
  row(chol(s), relative(crossprod(r), s), c(0.6, 0.7, 1)),
  row(solve(a, b), relative(drop(a %*% r), b), c(0.7, 0.85, 1)),
  row(solve(a), relative(drop(a %*% (r %*% b)), b), c(0.7, 0.85, 1)),
  row(qr(a), relative(qr.qy(r, qr.R(r)), a), c(0.7, 0.85, 1)),
  row(eigen(s), relative(r$vectors %*% (r$values * t(r$vectors)), s), c(0.5, 0.75, 0.9)),
  row(svd(a), relative(r$u %*% (r$d * t(r$v)), a), c(1.5, 3)),
  row(qr.Q(qr(a)), relative(r %*% crossprod(r, a), a), 1.5, c(1e6, 100)),
  row(qr.Q(qr(a)), relative(r %*% crossprod(r, a), a), 1.5, c(5e4, 60)),
  row(qr.solve(a, b), relative(crossprod(a, a %*% r), crossprod(a, b)), shape = c(1e6, 256)),
  row(cor(a), relative(r[some, some], cor(a[, some][])), shape = c(1e4, 1e4)),
  row(distance(a, a), relative(r[some, some], as.matrix(dist(a[some, ][]))), shape = c(2e4, 100))
)
rows <- Filter(function(row) grepl(only, paste(deparse(row$code), shape_of(row))), rows)

measure <- function(row) {
  set.seed(1)
  a <- vclRandom(row$shape[1], row$shape[2], "normal")
  data <- list(
    a = a, b = vclVector(rnorm(nrow(a))), s = if ("s" %in% all.names(row$code)) crossprod(a)
  )
  error <- eval(row$check, c(data, list(r = eval(row$code, data))))
  stopifnot(error < 1e-8)
  gc()
  run <- function() {
    eval(row$code, data)
    synchronize()
  }
  data.frame(
    work = deparse(row$code), shape = shape_of(row), error = error,
    ms = 1e3 * median_seconds(run, times), target = row$target
  )
}

results <- do.call(rbind, lapply(rows, measure))
empty_the_card()
keys <- paste(results$work, results$shape, "double", sep = "|")
peers <- ask_pytorch(keys, times)
results$peer <- c(peers$peer, NA)[match(keys, peers$key)]
results$peer_ms <- peer_ms(peers, keys)
results$speed <- results$peer_ms / results$ms
results$verdict <- verdict(results$speed >= results$target)
print(results, digits = 3, row.names = FALSE, right = FALSE)
