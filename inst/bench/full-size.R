# The checks that need a large card, and so are not among the tests.
#
#   Rscript full-size.R [mice.RData]
#
# The last one uses the mouse markers in the BGLR package, or a copy of its data file.

library(gpumat)
say <- function(...) writeLines(sprintf(...))
difference <- function(got, want) max(abs(got - want)) / max(abs(want))
set.seed(1)

# Integers keep every sum exact, in float too.
small_integers <- function(rows, cols) {
  `dim<-`(rep_len(sample(-3:3, 1000003, replace = TRUE), rows * cols), c(rows, cols))
}

check_product <- function(m, k, n, type) {
  a <- small_integers(m, k)
  b <- small_integers(k, n)
  stopifnot(identical((vclMatrix(a, type = type) %*% vclMatrix(b, type = type))[], a %*% b))
  say("%d x %d times %d x %d in %s: equal to base R", m, k, k, n, type)
}
check_product(6144, 6144, 6144, "float")
check_product(9000, 9000, 9000, "float")
check_product(10000, 75, 9000, "float")
check_product(10000, 75, 9000, "double")

local({
  u <- small_integers(50000, 2)
  v <- small_integers(45000, 2)
  w <- small_integers(45000, 3)
  z <- small_integers(50000, 3)
  on.exit(options(gpumat.engine = NULL))
  for (engine in c("auto", "tiled")) {
    options(gpumat.engine = engine)
    for (type in c("float", "double")) {
      x <- tcrossprod(vclMatrix(u, type = type), v)
      stopifnot(
        length(x) > 2^31,
        identical((x %*% w)[], u %*% crossprod(v, w)),
        identical((x %*% w[, 1])[], u %*% crossprod(v, w[, 1])),
        identical(crossprod(x, z)[], v %*% crossprod(u, z)),
        identical(crossprod(x, z[, 1])[], v %*% crossprod(u, z[, 1]))
      )
      say("%.0f elements in %s, engine %s: equal to base R", length(x), type, engine)
      gpuRelease(x)
    }
  }
})

local({
  host <- small_integers(8192, 8192) + 0
  card <- gpuInfo()$deviceMemory
  turns <- ceiling(10 * card / (3 * 8 * length(host)))
  gpuMemoryLimit(gpuMemoryLimit())
  before <- gpuMemory()
  seconds <- system.time(for (turn in seq_len(turns)) {
    a <- vclMatrix(host)
    b <- vclMatrix(host)
    c <- a %*% b
  })[["elapsed"]]
  after <- gpuMemory()
  stopifnot(after$peak <= after$budget)
  stopifnot(identical((c %*% host[, 1])[], host %*% (host %*% host[, 1])))
  say(
    "%d turns, ten cards, in %.0f s: peak %.1f of %.1f GiB, %d minor and %d full collections",
    turns, seconds, after$peak / 2^30, after$budget / 2^30,
    after$minor_collections - before$minor_collections,
    after$full_collections - before$full_collections
  )
})

local({
  load(c(commandArgs(trailingOnly = TRUE), system.file("data/mice.RData", package = "BGLR"))[1])
  markers <- scale(get("mice.X")) / sqrt(ncol(get("mice.X")))
  relationship <- function() as.matrix(tcrossprod(gpuMatrix(markers)))
  timed <- function(call) stats::median(replicate(5, system.time(call())[["elapsed"]]))
  stopifnot(isSymmetric(relationship(), tol = 0))
  say(
    "%d mice x %d markers: %.0f ms host to host, base R %.0f ms, largest difference %.1e",
    nrow(markers), ncol(markers), 1e3 * timed(relationship),
    1e3 * timed(function() tcrossprod(markers)), difference(relationship(), tcrossprod(markers))
  )
})
