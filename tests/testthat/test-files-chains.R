# Subsets of subsets of a matrix in a file, with other steps between them.
skip_on_cran()
skip_without_device()

kernels_for <- function(x) cost(profile_costs(synchronize(colSums(x))), "kernel")

test_that("a hundred subsets cost little more than one, and still stream", {
  withr::local_seed(1)
  x <- whole(200, 300)
  ours <- in_file(x, real_type())
  local_budget(length(x) * real_bytes() / 2)
  once <- kernels_for(ours[, -(2:101)])
  steps <- alist(y[, -2], t(t(y)[-2, ]), y[-1, ][, -2], -y[, -2], cbind(y[, -2], 1))
  for (step in steps) {
    repeated <- function(y) Reduce(function(y, turn) eval(step), 1:100, y)
    got <- repeated(ours)
    expect_true(cpp_is_streamed(got), info = deparse(step))
    expect_lt(kernels_for(got), 8 * once, label = deparse(step))
    expect_same(got, repeated(x))
  }
})

chain_steps <- alist(
  y[, -2], y[-c(1, 3), ], y[rev(seq_len(nrow(y))), ], y[2:nrow(y), -1], t(y), y + 1, y * y %% 2,
  y[, c(ncol(y), seq_len(ncol(y)))], y[c(NA, seq_len(nrow(y))), ], is.na(y) + y, y - y[, 3],
  y - seq_len(nrow(y)), sweep(y, 2, seq_len(ncol(y))), cbind(y, 1), rbind(2L, y), y + row(y),
  cbind(y[, 1:9], y), y + matrix(seq_along(y), nrow(y)), y + t(t(y)[, rev(seq_len(nrow(y)))]),
  `dim<-`(y, rev(dim(y)))
)

test_that("any chain of subsets, joins, transposes and arithmetic gives base R's values", {
  x <- matrix(seq_len(40 * 50) %% 97L, 40)
  local_poison()
  local_budget(12000)
  for (seed in seq_len(if (is_thorough()) 200 else 6)) {
    withr::local_seed(seed)
    steps <- c(rbind(sample(chain_steps, 4, TRUE), sample(chain_steps[1:4], 4, TRUE)))
    run <- function(y) Reduce(function(y, step) eval(step), steps, y)
    expect_equal(run(in_file(x))[], run(x), info = toString(steps))
  }
})

test_that("subsets that cannot merge are made before they nest deeply", {
  x <- matrix(seq_len(200 * 100) %% 97L, 200)
  ours <- in_file(x)
  local_budget(length(x) * 2)
  steps <- alist((y + 1L)[c(NA, 2:200), ], (y + row(y))[-2, ], cbind(0L, y)[, c(3:100, 1:2)])
  for (step in steps) {
    repeated <- function(y, turns) Reduce(function(y, turn) eval(step), seq_len(turns), y)
    few <- cost(profile_costs(repeated(ours, 4)[]), "kernel")
    many <- cost(profile_costs(got <- repeated(ours, 20)[]), "kernel")
    expect_identical(got, repeated(x, 20))
    expect_lt(many, 2 * few, label = deparse(step))
  }
})
