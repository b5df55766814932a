# The part of the benchmark that is about factorisations and statistics.
#
#   Rscript linalg.R [regular expression that picks rows]
#
# Base R would take many minutes. So it is timed on a smaller shape, and its time scaled by the
# count of operations.

source(system.file("bench", "common.R", package = "gpumat"))
only <- c(commandArgs(trailingOnly = TRUE), "")[1]
cubic <- function(shape) prod(shape) * shape[2]

row <- function(code, check, speed, peer = "cuSOLVER", shape = c(4096, 4096), small = c(1024, 1024),
                operations = cubic) {
  list(
    code = substitute(code), check = substitute(check), speed = speed, peer = peer, shape = shape,
    small = small, scale = operations(shape) / operations(small)
  )
}

# Each check is an error relative to the data, from the result `r`.
relative <- function(got, want) norm(as.matrix(got - want), "F") / norm(as.matrix(want), "F")
rows <- list(
  row(chol(s), relative(crossprod(r), s), 1 / 3),
  row(solve(a, b), relative(a %*% r, b), 1 / 3),
  row(solve(a), relative(a %*% (r %*% b), b), 1 / 3),
  row(qr(a), relative(qr.qy(r, qr.R(r)), a), 1 / 3),
  row(eigen(s), relative(r$vectors %*% (r$values * t(r$vectors)), s), 1 / 5),
  row(svd(a), relative(r$u %*% (r$d * t(r$v)), a), 1),
  row(qr.solve(a, b), relative(crossprod(a, a %*% r), crossprod(a, b)), 50, "base R",
    shape = c(1e6, 256), small = c(1e4, 256)
  ),
  row(cor(a), relative(r[1:9, 1:9], cor(a[, 1:9][])), 50, "base R", c(1e4, 1e4), c(1e4, 400)),
  row(dist(a), relative(r[1:9, 1:9], as.matrix(dist(a[1:9, ][]))), 50, "base R",
    shape = c(2e4, 100), small = c(2e3, 100),
    operations = function(shape) shape[1] * prod(shape)
  )
)
rows <- Filter(function(row) grepl(only, deparse(row$code)), rows)

inputs <- function(row, shape) {
  a <- vclRandom(shape[1], shape[2], "normal")
  list(a = a, b = vclVector(rnorm(shape[1])), s = if ("s" %in% all.names(row$code)) crossprod(a))
}

seconds <- function(code, data) {
  start <- Sys.time()
  eval(code, data)
  synchronize()
  as.double(Sys.time() - start, units = "secs")
}

measure <- function(row) {
  set.seed(1)
  data <- inputs(row, row$shape)
  error <- eval(row$check, c(data, list(r = eval(row$code, data))))
  stopifnot(error < 1e-9)
  gc()
  ours <- stats::median(replicate(5, seconds(row$code, data)))
  small <- lapply(inputs(row, row$small), function(x) x[])
  data.frame(
    work = deparse(row$code), shape = sprintf("%.0f x %.0f", row$shape[1], row$shape[2]),
    error = error, ms = 1e3 * ours, base_ms = 1e3 * row$scale * seconds(row$code, small),
    peer = row$peer, target = row$speed
  )
}

results <- do.call(rbind, lapply(rows, measure))
empty_the_card()
keys <- paste(results$work, results$shape, "double", sep = "|")
peers <- ask_pytorch(keys)
cusolver_ms <- 1e3 * c(peers$seconds, NA)[match(keys, peers$key)]
results$peer_ms <- ifelse(results$peer == "base R", results$base_ms, cusolver_ms)
results$speed <- results$peer_ms / results$ms
results$verdict <- verdict(results$speed >= results$target)
print(results, digits = 3, row.names = FALSE, right = FALSE)
