# The part of the benchmark that is about scripts which never mention gpumat, beside R's own BLAS.
#
#   Rscript unchanged.R [regular expression that picks rows] [scale, 1 by default]

source(system.file("bench", "common.R", package = "gpumat"))
arguments <- commandArgs(trailingOnly = TRUE)
only <- c(arguments, "")[1]
scale <- as.double(c(arguments[-1], 1)[1])

# `answer` makes a few numbers of the result `r`, which no vector's sign can change.
row <- function(data, code, answer, n, target = NA, warms_up = !is.na(target)) {
  list(
    data = substitute(data), code = substitute(code), answer = substitute(answer),
    n = ceiling(n * scale), target = target, warms_up = warms_up
  )
}

rows <- list(
  row(b <- t(a <- noise(n)) + 1, a %*% b, sum(r^2), 8192, 8),
  row(a <- noise(n), solve(a), sum(r^2), 8192, 8),
  row(s <- kernel(n), chol(s), sum(diag(r)), 8192, 8),
  row(s <- kernel(n), eigen(s, TRUE), c(r$values[1], sum(r$vectors[, 1])^2), 8192, 8),
  row(a <- noise(n), svd(a), c(r$d[1], sum(r$u[, 1]) * sum(r$v[, 1])), 8192, 8),
  row(s <- kernel(n), rrBLUP::mixed.solve(s[, 1] + rnorm(n), K = s), r$LL, 6000),
  row(a <- noise(n), MASS::ginv(a), sum(r^2), 6000),
  row(s <- kernel(n), MASS::mvrnorm(n, double(n), s), sum(solve(s, r[1, ]) * r[1, ]), 6000),
  row(a <- noise(n), prcomp(a), c(r$sdev[1], sum(r$x[, 1]^2)), 6000),
  row(d <- dist(noise(n, 10)), cmdscale(d), colSums(r^2), 6000),
  row(a <- noise(4), for (i in 1:1e6) a %*% a, 1, 1, 1 / 1.03)
)

# In a new process. Those that warm up run at a quarter of the size first. The others are whole
# scripts' worth, and so include starting the device.
script_of <- function(row) {
  bquote({
    noise <- function(rows, cols = rows) matrix(runif(rows * cols) - 0.5, rows)
    kernel <- function(n) toeplitz(1 / (1:n)) + diag(runif(n))
    timed <- function(n) {
      set.seed(1)
      .(row$data)
      list(seconds = system.time(r <- .(row$code))[["elapsed"]], answer = .(row$answer))
    }
    if (.(row$warms_up)) timed(ceiling(.(row$n) / 4))
    saveRDS(timed(.(row$n)), commandArgs(TRUE))
  })
}

measure <- function(row) {
  files <- tempfile(c("script", "result"))
  writeLines(deparse(call("invisible", script_of(row))), files[1])
  capture.output(report <- gpuRscript(files[1], files[2]))
  ours <- readRDS(files[2])
  system2(file.path(R.home("bin"), "Rscript"), shQuote(files))
  theirs <- readRDS(files[2])
  stopifnot(all.equal(ours$answer, theirs$answer, tolerance = 1e-6))
  found <- data.frame(
    work = deparse(row$code), seconds = ours$seconds, in_routines = sum(report$seconds),
    own_blas = theirs$seconds, speed = theirs$seconds / ours$seconds, target = row$target
  )
  message(toString(format(found, digits = 3)))
  found
}

results <- do.call(rbind, lapply(Filter(function(row) grepl(only, deparse(row$code)), rows), measure))
functions <- results$speed[is.na(results$target)]
results <- rbind(results, list("the functions' geometric mean", NA, NA, NA, exp(mean(log(functions))), 4))
results$verdict <- verdict(results$speed >= results$target)
print(results, digits = 3, row.names = FALSE, right = FALSE)
