# The part of the benchmark that is about users' own functions, and groups.
#
#   Rscript lines.R [regular expression that picks rows] [scale, 1 by default]

source(system.file("bench", "common.R", package = "gpumat"))
options(gpumat.fallback = "error")

log_sum_exp <- function(v) log(sum(exp(v - max(v))))

# Each makes its data, and gives the work and a check of a part of its result against base R.
rows <- list(
  "apply(x, 1, log_sum_exp)" = list(shape = c(1e6, 100), make = function(rows, cols) {
    x <- deepcopy(normal_noise(rows, cols))
    list(
      run = function() apply(x, 1, log_sum_exp),
      check = function(result) all.equal(result[1:5], apply(x[1:5, ][], 1, log_sum_exp))
    )
  }),
  "tapply(v, g, mean)" = list(shape = c(1e8, 1e4), make = function(count, groups) {
    v <- deepcopy(c(normal_noise(count, 1)))
    g <- deepcopy(c(vclSample(groups, count, replace = TRUE)))
    list(
      run = function() tapply(v, g, mean),
      check = function(result) all.equal(result[["1"]], mean(v[g == 1L]))
    )
  })
)

measure <- function(name) {
  set.seed(1)
  shape <- ceiling(rows[[name]]$shape * c(scale, 1))
  work <- rows[[name]]$make(shape[1], shape[2])
  stopifnot(isTRUE(work$check(work$run())))
  key <- sprintf("%s|%.0f x %.0f|double", name, shape[1], shape[2])
  data.frame(key, ms = 1e3 * median_seconds(work$run), target = 0.7)
}

results <- do.call(rbind, lapply(grep(only, names(rows), value = TRUE), measure))
empty_the_card()
results$peer_ms <- peer_ms(ask_pytorch(results$key), results$key)
results$speed <- results$peer_ms / results$ms
results$verdict <- verdict(results$speed >= results$target)
print(results, digits = 3, row.names = FALSE, right = FALSE)
