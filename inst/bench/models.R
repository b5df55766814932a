# The part of the benchmark that is about models, beside PyTorch, glm.fit() and irlba.
#
#   Rscript models.R [regular expression that picks rows] [scale, 1 by default]

source(system.file("bench", "common.R", package = "gpumat"))
arguments <- commandArgs(trailingOnly = TRUE)
only <- c(arguments, "")[1]
scale <- as.double(c(arguments[-1], 1)[1])
times <- 3
options(gpumat.results = "device", gpumat.fallback = "error")
set.seed(1)

noise <- function(rows, cols) as.matrix(vclRandom(ceiling(rows * scale), cols, "normal"))

beside_pytorch <- function(name, inputs, run) {
  c(timed_for_twin(name, inputs, run, times), twins_ms(name, times))
}

# The peers on the host take minutes, so each side is called once to warm up and once to be timed.
beside_host <- function(ours, theirs, tolerance) {
  stopifnot(all.equal(ours(), theirs(), tolerance = tolerance))
  1e3 * vapply(list(ours, theirs), function(call) system.time(call())[["elapsed"]], 0)
}

models <- list(
  lm.fit = list(peer = "torch.linalg.lstsq", target = 1, ms = function() {
    run <- function(inputs) sum(lm.fit(inputs[[1]], inputs[[2]])$coefficients^2)
    beside_pytorch("lm_fit", list(noise(5e5, 100), noise(5e5, 1)), run)
  }),
  gpuGlmFit = list(peer = "glm.fit", target = 50, ms = function() {
    x <- noise(1e6, 100)
    y <- rbinom(nrow(x), 1, plogis(rowSums(x) / 10))
    by <- function(fit) function() fit(x, y, family = binomial())$coefficients
    beside_host(by(gpuGlmFit), by(stats::glm.fit), 1e-8)
  }),
  gpuSvd = list(peer = "irlba", target = 20, ms = function() {
    counts <- function(n) rpois(n, 2) + 1
    x <- Matrix::rsparsematrix(1e5 * sqrt(scale), 2e4 * sqrt(scale), 0.05, rand.x = counts)
    ours <- function() gpuSvd(x, 50, center = TRUE, tol = 1e-5)$d
    theirs <- function() irlba::irlba(x, 50, center = Matrix::colMeans(x), tol = 1e-5)$d
    beside_host(ours, theirs, 1e-4)
  }),
  gpuKmeans = list(peer = "PyTorch", target = 1.5, ms = function() {
    run <- function(inputs) {
      sum(suppressWarnings(gpuKmeans(inputs[[1]], inputs[[1]][1:100, ], 20))$centers^2)
    }
    beside_pytorch("gpu_kmeans", list(noise(1e6, 64)), run)
  }),
  gpuKnn = list(peer = "PyTorch", target = 1.5, ms = function() {
    run <- function(inputs) sum(gpuKnn(inputs[[1]], 15)$distance)
    beside_pytorch("gpu_knn", list(noise(2e5, 50)), run)
  })
)

rows <- lapply(grep(only, names(models), value = TRUE), function(name) {
  model <- models[[name]]
  ms <- model$ms()
  data.frame(
    model = name, ms = ms[1], peer = model$peer, peer_ms = ms[2], speed = ms[2] / ms[1],
    target = model$target, verdict = verdict(ms[2] / ms[1] >= model$target)
  )
})
print(do.call(rbind, rows), digits = 3, row.names = FALSE, right = FALSE)
