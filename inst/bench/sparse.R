# The part of the benchmark that is about sparse matrices and convolution. It needs Matrix.
#
#   Rscript sparse.R [regular expression that picks rows]

source(system.file("bench", "common.R", package = "gpumat"))
invisible(loadNamespace("Matrix"))
set.seed(1)

# These calls are short, and the pool needs this long to hold a loop's worth of blocks.
warm_up <- 2

# From the sorted numbers of its cells, counted by row from 0.
from_cells <- function(cells, n) {
  rows <- floor(cells / n)
  new("dgRMatrix",
    p = c(0L, cumsum(tabulate(rows + 1, n))), j = as.integer(cells - rows * n),
    x = runif(length(cells)), Dim = rep(as.integer(n), 2)
  )
}

graphs <- list(
  laplacian = function(side = 2000) {
    at <- seq_len(side^2) - 1
    across <- at %% side
    steps <- c(-side, -1, 0, 1, side)
    exists <- rbind(at >= side, across > 0, TRUE, across < side - 1, at < side^2 - side)
    x <- from_cells(outer(steps, at * (side^2 + 1), "+")[exists], side^2)
    x@x <- rep_len(c(-1, -1, 4, -1, -1), length(exists))[exists]
    x
  },
  # The chance of each end of an edge falls as the 0.8th power of its rank. The ranks are shuffled.
  "power law" = function(n = 2e6, draws = 5.62e7) {
    shuffled <- sample(n) - 1
    ends <- function() shuffled[ceiling(n * runif(draws)^5)]
    cells <- sort(ends() * n + ends(), method = "radix")
    from_cells(cells[c(TRUE, diff(cells) > 0)], n)
  }
)

row <- function(code, data, target, check) {
  list(code = substitute(code), data = data, target = target, check = substitute(check))
}

# Each check pairs the result `r` with numbers that it must have, found without the same kernel.
layer <- list(input = c(64, 56, 56), kernel = 3, padding = 1)
rows <- c(
  unlist(recursive = FALSE, lapply(names(graphs), function(name) {
    list(
      row(s %*% v, name, 0.8, list(r[], as.matrix(host %*% v[]))),
      row(s %*% b, name, 0.8, list(r[, 64], as.vector(host %*% b[, 64])))
    )
  })),
  list(
    row(s %*% s, "laplacian", 0.4, list((r %*% v)[], as.matrix(host %*% (host %*% v[])))),
    row(forward(x, f), "images", 0.5, list(r[1, 58], sum(x[1, patch] * f[1, ]))),
    row(to_data(f, d), "images", 0.5, list(sum(r * x), sum(forward(x, f) * d))),
    row(to_filter(x, d), "images", 0.5, list(sum(r * f), sum(forward(x, f) * d)))
  )
)
rows <- Filter(function(row) grepl(only, paste(deparse(row$code), row$data)), rows)
forward <- function(x, f) conv2d(x, f, layer$input, layer$kernel, 1, layer$padding)
to_data <- function(f, d) conv2dBackwardData(f, d, layer$input, layer$kernel, 1, layer$padding)
to_filter <- function(x, d) conv2dBackwardFilter(x, d, layer$input, layer$kernel, 1, layer$padding)

# The peer reads the same matrix from a file.
inputs <- function(name, file) {
  if (name == "images") {
    draw <- function(rows, cols) vclRandom(rows, cols, type = "float")
    patch <- c(outer(outer(1:3, 56 * 0:2, "+"), 56^2 * 0:63, "+"))
    batch <- function() draw(128, 64 * 56^2)
    return(list(x = batch(), d = batch(), f = draw(64, 576), patch = patch))
  }
  host <- graphs[[name]]()
  writeBin(c(nrow(host), host@p, host@j), file)
  cat(name, "has", length(host@j), "entries, and up to", max(diff(host@p)), "in a row\n")
  n <- nrow(host)
  list(host = host, s = vclSparseMatrix(host), v = vclRandom(n), b = vclRandom(n, 64))
}

measure <- function(row, data, file) {
  run <- function() synchronize(eval(row$code, data))
  pair <- eval(row$check, c(data, list(r = run())))
  stopifnot(all.equal(pair[[1]], pair[[2]], tolerance = if (row$data == "images") 1e-5 else 1e-12))
  gc()
  data.frame(
    work = deparse(row$code), data = row$data, ms = 1e3 * median_seconds(run),
    target = row$target, key = paste(deparse(row$code), file, "", sep = "|")
  )
}

results <- do.call(rbind, lapply(split(rows, vapply(rows, `[[`, "", "data")), function(rows) {
  file <- tempfile()
  do.call(rbind, lapply(rows, measure, inputs(rows[[1]]$data, file), file))
}))
empty_the_card()
peers <- ask_pytorch(results$key)
results$peer_ms <- 1e3 * c(peers$seconds, NA)[match(results$key, peers$key)]
results$speed <- results$peer_ms / results$ms
results$verdict <- verdict(results$speed >= results$target)
print(results[names(results) != "key"], digits = 3, row.names = FALSE, right = FALSE)
