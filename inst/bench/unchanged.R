# The part of the benchmark that is about scripts which never mention gpumat, beside R's own BLAS.
#
# These rows depend on the host more than any others. One product of a second barely repays starting
# the device, so its warm-up may stay on the host, and the timed call then includes the start.
#
#   Rscript unchanged.R [regular expression that picks rows] [scale, 1 by default]

source(system.file("bench", "common.R", package = "gpumat"))

# `answer` makes a few numbers of the result `r`, which no vector's sign can change. Each side first
# runs once at `warm_up` times the size, so that a row without one includes starting the device.
row <- function(data, code, answer, n, target = NA, warm_up = 0) {
  list(
    data = substitute(data), code = substitute(code), answer = substitute(answer),
    n = ceiling(n * scale), target = target, warm_up = warm_up
  )
}

rows <- list(
  row(b <- t(a <- noise(n)) + 1, a %*% b, sum(r^2), 8192, 8, 1),
  row(a <- noise(n), solve(a), sum(r^2), 8192, 8, 1),
  row(s <- kernel(n), chol(s), sum(diag(r)), 8192, 8, 1),
  row(s <- kernel(n), eigen(s, TRUE), c(r$values[1], sum(r$vectors[, 1])^2), 8192, 8, 1 / 3),
  row(a <- noise(n), svd(a), c(r$d[1], sum(r$u[, 1]) * sum(r$v[, 1])), 8192, 8, 1 / 3),
  row(s <- kernel(n), rrBLUP::mixed.solve(s[, 1] + rnorm(n), K = s), r$LL, 6000),
  row(a <- noise(n), MASS::ginv(a), sum(r^2), 6000),
  row(s <- kernel(n), MASS::mvrnorm(n, double(n), s), sum(solve(s, r[1, ]) * r[1, ]), 6000),
  row(a <- noise(n), prcomp(a), c(r$sdev[1], sum(r$x[, 1]^2)), 6000),
  row(d <- dist(noise(n, 10)), cmdscale(d), colSums(r^2), 6000),
  row(a <- noise(4), for (i in 1:1e6) a %*% a, 1, 1, 1 / 1.03, rep(1, 15))
)

# It saves what it has after each step, since it may be stopped. Of many calls at full size, the
# quickest counts.
script_of <- function(row) {
  bquote({
    noise <- function(rows, cols = rows) matrix(runif(rows * cols) - 0.5, rows)
    kernel <- function(n) toeplitz(1 / (1:n)) + diag(runif(n))
    found <- list()
    for (n in ceiling(.(row$n * c(row$warm_up[row$warm_up > 0], 1)))) {
      set.seed(1)
      .(row$data)
      gc()
      saveRDS(c(found, list(started = Sys.time())), commandArgs(TRUE))
      found$seconds <- c(found$seconds, system.time(r <- .(row$code), FALSE)[["elapsed"]])
      found$answers <- c(found$answers, list(.(row$answer)))
    }
    saveRDS(found, commandArgs(TRUE))
  })
}

# With a target of its own, R's BLAS is stopped once it has taken a tenth longer than that needs.
on_host <- function(files, row, ours) {
  rscript <- file.path(R.home("bin"), "Rscript")
  unlink(files[2])
  pid <- system(paste(c(shQuote(c(rscript, files)), ">/dev/null & echo $!"), collapse = " "), TRUE)
  patience <- if (isTRUE(row$target > 1)) 1.1 * row$target * tail(ours$seconds, 1) else Inf
  while (tools::pskill(pid, 0L)) {
    Sys.sleep(0.2)
    found <- tryCatch(readRDS(files[2]), condition = function(half_written) NULL)
    if (length(found$seconds) == length(ours$seconds)) break
    waited <- as.double(Sys.time()) - as.double(found$started)
    if (length(found$seconds) == length(ours$seconds) - 1 && isTRUE(waited > patience)) {
      tools::pskill(pid, tools::SIGKILL)
      return(list(seconds = c(found$seconds, waited), answers = found$answers, is_stopped = TRUE))
    }
  }
  readRDS(files[2])
}

measure <- function(row) {
  files <- tempfile(c("script", "result"))
  writeLines(deparse(script_of(row)), files[1])
  capture.output(report <- gpuRscript(files[1], files[2]))
  ours <- readRDS(files[2])
  theirs <- on_host(files, row, ours)
  stopifnot(all.equal(ours$answers[seq_along(theirs$answers)], theirs$answers, tolerance = 1e-6))
  counted <- function(side) min(tail(side$seconds, length(row$warm_up)))
  found <- data.frame(
    work = deparse(row$code), seconds = counted(ours), in_routines = sum(report$seconds),
    own_blas = counted(theirs), stopped = isTRUE(theirs$is_stopped),
    speed = counted(theirs) / counted(ours), target = row$target
  )
  message(toString(format(found, digits = 3)))
  found
}

rows <- Filter(function(row) grepl(only, deparse(row$code)), rows)
results <- do.call(rbind, lapply(rows, measure))
overall <- exp(mean(log(results$speed[is.na(results$target)])))
results <- rbind(results, list("the functions' geometric mean", NA, NA, NA, NA, overall, 4))
results$verdict <- verdict(results$speed >= results$target)
print(results, digits = 3, row.names = FALSE, right = FALSE)
