# The part of the benchmark that is about models, beside PyTorch, glm.fit() and irlba.
#
# lm.fit() includes the download of its residuals, fitted values and effects. Half of gpuKmeans() is
# the search for the nearest centres, whose kernel reaches a quarter of the card's speed in float.
#
#   Rscript models.R [regular expression that picks rows] [scale, 1 by default]

source(system.file("bench", "common.R", package = "gpumat"))
times <- 3
options(gpumat.fallback = "error")
set.seed(1)

noise <- function(rows, cols) as.matrix(vclRandom(ceiling(rows * scale), cols, "normal"))

beside_pytorch <- function(name, inputs, run) {
  c(timed_for_twin(name, inputs, run, times), twins_ms(name, times))
}

# The peers on the host take minutes, so each side is called once to warm up and once to be timed.
# A peer's warm-up is stopped after 30 s, which is longer than ours takes. Its timed call is stopped
# after `patience` times our time, and our speed is then a lower bound.
beside_host <- function(ours, theirs, patience, tolerance) {
  got <- ours()
  seconds <- system.time(ours())[["elapsed"]]
  time_peer <- function(limit) {
    setTimeLimit(elapsed = limit)
    on.exit(setTimeLimit())
    is_late <- function(error) if (!grepl("time limit", conditionMessage(error))) stop(error)
    taken <- system.time(gcFirst = FALSE, want <- tryCatch(theirs(), error = is_late))[["elapsed"]]
    stopifnot(is.null(want) || isTRUE(all.equal(got, want, tolerance = tolerance)))
    c(1e3 * c(seconds, taken), is_stopped = is.null(want))
  }
  time_peer(30)
  time_peer(max(30, patience * seconds))
}

# A twentieth of each column is filled.
sparse_counts <- function(rows, cols) {
  each <- ceiling(rows / 20)
  filled <- replicate(cols, sort.int(sample.int(rows, each), method = "radix")) - 1L
  methods::new(
    methods::getClass("dgCMatrix", where = asNamespace("Matrix")),
    i = c(filled), p = as.integer(each * 0:cols), x = rpois(length(filled), 2) + 1,
    Dim = as.integer(c(rows, cols))
  )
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
    beside_host(by(gpuGlmFit), by(stats::glm.fit), 1000, 1e-8)
  }),
  gpuSvd = list(peer = "irlba", target = 20, ms = function() {
    x <- sparse_counts(ceiling(1e5 * sqrt(scale)), ceiling(2e4 * sqrt(scale)))
    ours <- function() {
      found <- gpuSvd(x, 50, center = TRUE, tol = 1e-5)
      stopifnot(found$converged)
      found$d
    }
    theirs <- function() irlba::irlba(x, 50, center = Matrix::colMeans(x), tol = 1e-5)$d
    beside_host(ours, theirs, 25, 1e-4)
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
    peer_stopped = ms[3] %in% 1, target = model$target,
    verdict = verdict(ms[2] / ms[1] >= model$target)
  )
})
print(do.call(rbind, rows), digits = 3, row.names = FALSE, right = FALSE)
