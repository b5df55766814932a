# Ordinary statistical programs, which run on base or device matrices. programs.py has their twins.
#
# Each has `inputs` for a scale, where 1 is the size that is timed. `run` gives a few numbers.
# `draw` is a list of generators, so that base R can be given the device's own random numbers.

noise <- function(rows, cols = 1) as.matrix(vclRandom(ceiling(rows), ceiling(cols), "normal"))

program <- function(inputs, run) list(inputs = inputs, run = run)

squared_distances <- function(x, y) outer(rowSums(x^2), rowSums(y^2), "+") - 2 * tcrossprod(x, y)

programs <- list(
  spearman = program(function(s) list(x = noise(5000 * s, 1500 * s)), function(x, draw) {
    sum(abs(cor(x, method = "spearman")))
  }),
  p_values = program(function(s) list(r = tanh(noise(1e7 * s^2) / 20)), function(r, draw) {
    p <- sort(2 * pt(-abs(r) * sqrt(500 / (1 - r^2)), 500))
    c(p[1], sum(p))
  }),
  neighbours = program(function(s) list(x = noise(5000 * s, 50)), function(x, draw) {
    sum(apply(squared_distances(x, x), 2, order)[2:11, ])
  }),
  medians = program(function(s) list(x = noise(1e4 * s, 5000 * s)), function(x, draw) {
    sum(abs(apply(x, 2, median)))
  }),
  k_means = program(function(s) list(x = noise(5e5 * s^2, 50)), function(x, draw) {
    centres <- x[1:32, ]
    for (step in 1:20) {
      nearest <- max.col(sweep(tcrossprod(x, centres), 2, rowSums(centres^2) / 2), "first")
      centres <- rowsum(x, nearest) / tabulate(nearest, 32)
    }
    sum(centres^2)
  }),
  network = program(
    function(s) {
      weights <- list(w = noise(784, 512) / 28, v = noise(512, 10) / 23)
      c(list(x = noise(51200 * s, 784), y = noise(51200 * s, 10)), weights)
    },
    function(x, y, w, v, draw) {
      for (first in seq(1, nrow(x) - 255, 256)) {
        batch <- x[first + 0:255, ]
        hidden <- pmax(batch %*% w, 0)
        error <- (hidden %*% v - y[first + 0:255, ]) / 256
        w <- w - 0.001 * crossprod(batch, tcrossprod(error, v) * (hidden > 0))
        v <- v - 0.001 * crossprod(hidden, error)
      }
      c(sum(w^2), sum(v^2))
    }
  ),
  conjugate_gradients = program(
    function(s) list(a = noise(5000 * s, 5000 * s), b = noise(5000 * s)),
    function(a, b, draw) {
      x <- 0 * b
      r <- p <- b
      size <- sum(r * r)
      for (step in 1:300) {
        q <- crossprod(a, a %*% p) + nrow(a) / 100 * p
        alpha <- size / sum(p * q)
        x <- x + alpha * p
        r <- r - alpha * q
        last <- size
        size <- sum(r * r)
        p <- r + size / last * p
      }
      sum(x^2)
    }
  ),
  mixed_model = program(
    function(s) list(z = noise(4000 * s, 20000 * s), y = noise(4000 * s)),
    function(z, y, draw) {
      e <- eigen(tcrossprod(z) / ncol(z), symmetric = TRUE)
      turned <- as.vector(crossprod(e$vectors, y))
      deviance <- function(h) {
        variances <- h * e$values + 1 - h
        length(turned) * log(sum(turned^2 / variances)) + sum(log(variances))
      }
      h <- which.min(vapply(1:99 / 100, deviance, 0)) / 100
      weights <- 1 / (h * e$values + 1 - h)
      markers <- crossprod(e$vectors, z)
      sum(crossprod(markers, weights * turned)^2 / colSums(markers^2 * weights))
    }
  ),
  irls = program(
    function(s) list(x = noise(1e6 * s^2, 100), y = (noise(1e6 * s^2) > 0) + 0),
    function(x, y, draw) {
      beta <- matrix(0, ncol(x))
      for (step in 1:8) {
        p <- plogis(x %*% beta)
        beta <- beta + solve(crossprod(x * drop(sqrt(p * (1 - p)))), crossprod(x, y - p))
      }
      sum(beta^2)
    }
  ),
  gaussian_process = program(
    function(s) list(x = noise(8000 * s, 5), y = noise(8000 * s), new = noise(2000 * s, 5)),
    function(x, y, new, draw) {
      k <- exp(-squared_distances(x, x) / 2)
      diag(k) <- diag(k) + 0.1
      root <- chol(k)
      white <- backsolve(root, exp(-squared_distances(x, new) / 2), transpose = TRUE)
      c(sum(crossprod(white, backsolve(root, y, transpose = TRUE))^2), sum(1 - colSums(white^2)))
    }
  ),
  bootstrap = program(function(s) list(x = exp(noise(1e4 * s))), function(x, draw) {
    resampled <- x[draw$sample(length(x), length(x) * 2000, TRUE, 1)]
    dim(resampled) <- c(length(x), 2000)
    quantile(apply(resampled, 2, median), c(0.025, 0.975), names = FALSE)
  }),
  permutation_test = program(
    function(s) list(x = noise(2000 * s, 10000 * s), y = noise(2000 * s)),
    function(x, y, draw) {
      shuffled <- y[draw$sample(length(y), length(y), FALSE, 5000)]
      dim(shuffled) <- c(length(y), 5000)
      greatest <- apply(abs(crossprod(scale(x), scale(shuffled))), 2, max)
      quantile(greatest, 0.95, names = FALSE)
    }
  ),
  mcmc = program(
    function(s) {
      list(x = noise(2000 * s, 20), y = (noise(2000 * s) > 0) + 0, beta = noise(20, 4000 * s) / 50)
    },
    function(x, y, beta, draw) {
      signed <- x * drop(2 * y - 1)
      posterior <- function(beta) {
        colSums(plogis(signed %*% beta, log.p = TRUE)) - colSums(beta^2) / 2
      }
      current <- posterior(beta)
      for (step in 1:200) {
        move <- draw$random(20, ncol(beta), "normal") / 50
        proposed <- posterior(beta + move)
        accepts <- log(drop(draw$random(ncol(beta), 1, "uniform"))) < proposed - current
        beta <- beta + sweep(move, 2, accepts, "*")
        current <- ifelse(accepts, proposed, current)
      }
      mean(current)
    }
  ),
  nmf = program(
    function(s) {
      signed <- list(x = noise(2e4 * s, 5000 * s), w = noise(2e4 * s, 32), h = noise(32, 5000 * s))
      lapply(signed, abs)
    },
    function(x, w, h, draw) {
      for (step in 1:50) {
        h <- h * crossprod(w, x) / (crossprod(w) %*% h)
        w <- w * tcrossprod(x, h) / (w %*% tcrossprod(h))
      }
      sum((x - w %*% h)^2)
    }
  ),
  randomised_svd = program(
    function(s) list(x = noise(5e4 * s, 4000 * s), start = noise(4000 * s, 60)),
    function(x, start, draw) {
      q <- qr.Q(qr(x %*% start))
      for (step in 1:3) q <- qr.Q(qr(x %*% qr.Q(qr(crossprod(x, q)))))
      svd(crossprod(x, q), 0, 0)$d[1:3]
    }
  ),
  sort = program(function(s) list(x = noise(1e8 * s^2)), function(x, draw) sort(x)[1]),
  order = program(function(s) list(x = noise(1e4 * s, 5000 * s)), function(x, draw) {
    apply(x, 2, order)[1, 1]
  })
)

# These two time the sort alone.
single_operations <- c("sort", "order")

on_device <- list(
  random = vclRandom,
  sample = function(n, size, replace, ncol) `dim<-`(vclSample(n, size, replace, ncol = ncol), NULL)
)

on_host <- lapply(on_device, function(generator) function(...) generator(...)[])

run_program <- function(program, inputs, draw) {
  set.seed(2)
  as.double(do.call(program$run, c(inputs, list(draw = draw))))
}

# The relative difference from base R.
error_of <- function(program, scale) {
  inputs <- program$inputs(scale)
  got <- run_program(program, lapply(inputs, vclMatrix), on_device)
  max(abs(got / run_program(program, inputs, on_host) - 1))
}
