# The part of the benchmark that is about special functions and time series, beside base R.
#
# Base R is timed once, at the full size. Its input and its result are on the host, and ours are on
# the device.
#
#   Rscript laws-and-series.R [regular expression that picks rows] [scale, 1 by default]

source(system.file("bench", "common.R", package = "gpumat"))
options(gpumat.fallback = "strict")
set.seed(1)
side <- ceiling(1e4 * sqrt(scale))

beside_base <- function(f, x, tolerance) {
  on_device <- vclMatrix(x)
  ours <- median_seconds(function() synchronize(f(on_device)), 5)
  theirs <- system.time(want <- f(x))[["elapsed"]]
  stopifnot(max(abs(c(f(on_device)[]) - c(want))) < tolerance)
  1e3 * c(ours, theirs)
}

matern <- function(points, nu = 1.3) {
  r <- sqrt(2 * nu) * if (isS4(points)) distance(points, points) else as.matrix(dist(points))
  r <- pmax(r, 1e-20)
  2^(1 - nu) / gamma(nu) * r^nu * besselK(r, nu)
}

work <- list(
  matern = list(target = 200, ms = function() {
    beside_base(matern, matrix(runif(2 * side, 0, 4), side), 1e-11)
  }),
  recursive_filter = list(target = 50, ms = function() {
    beside_base(function(x) filter(x, c(0.5, 0.3), "recursive"), normal_noise(side, side)[], 1e-12)
  })
)

rows <- lapply(grep(only, names(work), value = TRUE), function(name) {
  ms <- work[[name]]$ms()
  data.frame(
    work = name, ms = ms[1], base_ms = ms[2], speed = ms[2] / ms[1], target = work[[name]]$target,
    verdict = verdict(ms[2] / ms[1] >= work[[name]]$target)
  )
})
print(do.call(rbind, rows), digits = 3, row.names = FALSE, right = FALSE)
