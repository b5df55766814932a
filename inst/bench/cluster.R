# The benchmark's part on clusters: crossprod() over two workers, against one process.

source(system.file("bench", "common.R", package = "gpumat"))
rows <- if (deviceType() == "gpu") 4e6 else 4e4
half <- function(worker) {
  set.seed(worker, "Mersenne-Twister")
  vclRandom(rows / 2, 256, type = "double")
}

time_of <- function(call) 1e3 * median_seconds(call)

x <- rbind(half(1), half(2))
want <- as.matrix(crossprod(x))
alone <- time_of(function() as.matrix(crossprod(x)))
rm(x)
empty_the_card()

clusters <- list(
  PSOCK = function() parallel::makePSOCKcluster(2),
  mirai = if (requireNamespace("mirai", quietly = TRUE)) function() mirai::make_cluster(2)
)
ms <- vapply(Filter(is.function, clusters), function(make) {
  cl <- make()
  on.exit(parallel::stopCluster(cl))
  parallel::clusterExport(cl, "rows")
  x <- clusterMatrix(cl, half)
  stopifnot(all.equal(crossprod(x), want, tolerance = 1e-12))
  time_of(function() crossprod(x))
}, 0)
print(digits = 3, data.frame(ms, alone, ratio = ms / alone, verdict = verdict(ms / alone <= 1.3)))
