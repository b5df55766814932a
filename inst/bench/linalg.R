# The part of the benchmark that is about factorisations and statistics.
#
#   Rscript linalg.R [regular expression that picks rows]

source(system.file("bench", "common.R", package = "gpumat"))
only <- c(commandArgs(trailingOnly = TRUE), "")[1]
times <- 5

row <- function(code, check, target = NA, shape = c(4096, 4096)) {
  list(code = substitute(code), check = substitute(check), target = target, shape = shape)
}

# Each check is an error relative to the data, from the result `r`. Base R would take many minutes
# for all of cor() and dist(), so `some` of their rows and columns are compared.
relative <- function(got, want) norm(as.matrix(got - want), "F") / norm(as.matrix(want), "F")
some <- seq(1, 1e4, by = 37)
rows <- list(
  row(chol(s), relative(crossprod(r), s), 1 / 3),
  row(solve(a, b), relative(a %*% r, b), 1 / 3),
  row(solve(a), relative(a %*% (r %*% b), b), 1 / 3),
  row(qr(a), relative(qr.qy(r, qr.R(r)), a), 1 / 3),
  row(eigen(s), relative(r$vectors %*% (r$values * t(r$vectors)), s), 1 / 5),
  row(svd(a), relative(r$u %*% (r$d * t(r$v)), a), 1),
  row(qr.solve(a, b), relative(crossprod(a, a %*% r), crossprod(a, b)), shape = c(1e6, 256)),
  row(cor(a), relative(r[some, some], cor(a[, some][])), shape = c(1e4, 1e4)),
  row(dist(a), relative(r[some, some], as.matrix(dist(a[some, ][]))), shape = c(2e4, 100))
)
rows <- Filter(function(row) grepl(only, deparse(row$code)), rows)

measure <- function(row) {
  set.seed(1)
  a <- vclRandom(row$shape[1], row$shape[2], "normal")
  data <- list(
    a = a, b = vclVector(rnorm(nrow(a))), s = if ("s" %in% all.names(row$code)) crossprod(a)
  )
  error <- eval(row$check, c(data, list(r = eval(row$code, data))))
  stopifnot(error < 1e-9)
  gc()
  run <- function() {
    eval(row$code, data)
    synchronize()
  }
  data.frame(
    work = deparse(row$code), shape = sprintf("%.0f x %.0f", nrow(a), ncol(a)), error = error,
    ms = 1e3 * median_seconds(run, times), target = row$target
  )
}

results <- do.call(rbind, lapply(rows, measure))
empty_the_card()
keys <- paste(results$work, results$shape, "double", sep = "|")
peers <- ask_pytorch(keys, times)
results$peer <- c(peers$peer, NA)[match(keys, peers$key)]
results$peer_ms <- 1e3 * c(peers$seconds, NA)[match(keys, peers$key)]
results$speed <- results$peer_ms / results$ms
results$verdict <- verdict(results$speed >= results$target)
print(results, digits = 3, row.names = FALSE, right = FALSE)
