# Loops of small steps in ordinary R, for base or device matrices. loops.py has their twins.
#
# Each has `inputs` for a scale, where 1 is the size that is timed. `prepare` takes those, and the
# function that compiles a body. It gives the loop, which gives a few numbers. Random numbers are
# among the inputs, so that base R and the twin must agree with every result.

noise <- function(rows, cols = 1) matrix(rnorm(ceiling(rows) * ceiling(cols)), ceiling(rows))

uniform <- function(rows, cols = 1) pnorm(noise(rows, cols))

loop <- function(inputs, prepare, target = 0.6) {
  list(inputs = inputs, prepare = prepare, target = target)
}

logistic_data <- function(rows, cols) list(x = noise(rows, cols), y = (noise(rows) > 0) + 0)

squared_distances <- function(x, y) outer(rowSums(x^2), rowSums(y^2), "+") - 2 * tcrossprod(x, y)

# Ten leapfrog steps from each column of `b`: where they end, and how much energy they lose.
hamiltonian_path <- function(x, y) {
  y <- drop(y)
  size <- 0.5 / sqrt(nrow(x))
  sign <- 2 * y - 1
  gradient <- function(b) crossprod(x, y - plogis(x %*% b)) - b
  energy <- function(b, p) colSums(b^2 + p^2) / 2 - colSums(plogis(sign * x %*% b, log.p = TRUE))
  function(b, p) {
    before <- energy(b, p)
    p <- p + size / 2 * gradient(b)
    for (step in 1:10) {
      b <- b + size * p
      p <- p + (if (step < 10) size else size / 2) * gradient(b)
    }
    list(b = b, loss = before - energy(b, p))
  }
}

# The data is repeated on the device, so that no large file goes to the twin.
descent <- function(copies, steps) {
  function(x, y, compile) {
    rows <- rep(seq_len(nrow(x)), copies)
    x <- x[rows, ]
    y <- y[rows, , drop = FALSE]
    start <- 0 * t(x[1, , drop = FALSE])
    step <- compile(function(b, rate) b + rate * crossprod(x, y - plogis(x %*% b)))
    function() {
      b <- start
      for (i in seq_len(steps)) b <- step(b, 1 / (i * length(rows)))
      sum(b^2)
    }
  }
}

samplers <- list(
  one_chain = loop(
    function(s) c(logistic_data(1e5 * s, 20), list(momenta = noise(20, 200), u = uniform(1, 200))),
    function(x, y, momenta, u, compile) {
      path <- hamiltonian_path(x, y)
      draw <- compile(function(b, i) {
        end <- path(b, momenta[, i, drop = FALSE])
        if (log(u[i]) < end$loss) end$b else b
      })
      function() {
        b <- 0 * momenta[, 1, drop = FALSE]
        for (i in 1:200) b <- draw(b, i)
        sum(b^2)
      }
    }
  ),
  many_chains = loop(
    function(s) {
      chains <- ceiling(4096 * s)
      c(logistic_data(1e4 * s, 20), list(momenta = noise(20, chains * 20), u = uniform(chains, 20)))
    },
    function(x, y, momenta, u, compile) {
      path <- hamiltonian_path(x, y)
      draw <- compile(function(b, i) {
        end <- path(b, momenta[, (i - 1) * ncol(b) + seq_len(ncol(b))])
        b + sweep(end$b - b, 2, log(u[, i]) < end$loss, "*")
      })
      function() {
        b <- 0 * momenta[, seq_len(nrow(u))]
        for (i in 1:20) b <- draw(b, i)
        sum(b^2)
      }
    }
  ),
  particle_filter = loop(
    function(s) list(moves = noise(1e5 * s, 50), y = noise(50), u = uniform(50)),
    function(moves, y, u, compile) {
      count <- nrow(moves)
      start <- 0 * moves[, 1, drop = FALSE]
      grid <- start + seq_len(count) - 1
      step <- compile(function(x, t) {
        x <- 0.9 * x + 0.3 * moves[, t]
        weights <- dnorm(y[t], 0, exp(x / 2)) + 1e-6
        below <- findInterval((grid + u[t]) / count * sum(weights), cumsum(weights))
        x[pmin(below + 1L, count), , drop = FALSE]
      })
      function() {
        x <- start
        for (t in 1:50) x <- step(x, t)
        sum(x^2)
      }
    }
  )
)

optimisers <- list(
  descent = loop(function(s) logistic_data(1e5 * s, 20), descent(1, 1000)),
  conjugate_gradients = loop(
    function(s) list(z = noise(2000 * s, 2000 * s), b = noise(2000 * s)),
    function(z, b, compile) {
      a <- crossprod(z) / nrow(z) + diag(0.01, nrow(z))
      step <- compile(function(now) {
        q <- a %*% now$p
        size <- sum(now$r^2)
        alpha <- size / sum(now$p * q)
        r <- now$r - alpha * q
        list(x = now$x + alpha * now$p, r = r, p = r + sum(r^2) / size * now$p)
      })
      function() {
        now <- list(x = 0 * b, r = b, p = b)
        for (i in 1:300) now <- step(now)
        sum(now$x^2)
      }
    }
  ),
  network = loop(
    function(s) {
      rows <- 256 * ceiling(200 * s)
      weights <- list(w = noise(64, 128) / 8, v = noise(128, 10) / 11)
      c(list(x = noise(rows, 64), y = noise(rows, 10)), weights)
    },
    function(x, y, w, v, compile) {
      step <- compile(function(net, first) {
        rows <- first + 0:255
        hidden <- pmax(x[rows, ] %*% net$w, 0)
        error <- (hidden %*% net$v - y[rows, ]) / 256
        list(
          w = net$w - 0.01 * crossprod(x[rows, ], tcrossprod(error, net$v) * (hidden > 0)),
          v = net$v - 0.01 * crossprod(hidden, error)
        )
      })
      function() {
        net <- list(w = w, v = v)
        for (first in seq(1, nrow(x), 256)) net <- step(net, first)
        c(sum(net$w^2), sum(net$v^2))
      }
    }
  ),
  lasso = loop(
    function(s) list(x = noise(2e4 * s, 200), y = noise(2e4 * s)),
    function(x, y, compile) {
      rate <- 0.5 / (sqrt(nrow(x)) + sqrt(ncol(x)))^2
      penalty <- sqrt(nrow(x))
      step <- compile(function(b) {
        z <- b + rate * crossprod(x, y - x %*% b)
        sign(z) * pmax(abs(z) - rate * penalty, 0)
      })
      function() {
        b <- 0 * t(x[1, , drop = FALSE])
        for (i in 1:500) b <- step(b)
        sum(abs(b))
      }
    }
  ),
  mixture = loop(function(s) list(x = 1.5 * noise(2e5 * s, 10)), function(x, compile) {
    step <- compile(function(fit) {
      offsets <- log(fit$sizes) - rowSums(fit$centres^2) / 2
      shares <- exp(sweep(tcrossprod(x, fit$centres), 2, offsets, "+"))
      shares <- shares / rowSums(shares)
      sizes <- colSums(shares)
      list(centres = crossprod(shares, x) / sizes, sizes = sizes)
    })
    function() {
      fit <- list(centres = x[1:16, ], sizes = rep(1, 16))
      for (i in 1:100) fit <- step(fit)
      sum(fit$centres^2)
    }
  })
)

iterations <- list(
  sinkhorn = loop(
    function(s) list(x = noise(1500 * s, 2), y = noise(1500 * s, 2)),
    function(x, y, compile) {
      k <- exp(-squared_distances(x, y))
      step <- compile(function(v) 1 / crossprod(k, 1 / (k %*% v)))
      function() {
        v <- 0 * y[, 1, drop = FALSE] + 1
        for (i in 1:500) v <- step(v)
        sum(log(v)^2)
      }
    }
  ),
  stencil = loop(function(s) list(heat = noise(1000 * s, 1000 * s)), function(heat, compile) {
    step <- compile(function(u) {
      i <- 2:(nrow(u) - 1)
      u[i, i] <- (u[i - 1, i] + u[i + 1, i] + u[i, i - 1] + u[i, i + 1]) / 4
      u
    })
    function() {
      for (i in 1:500) heat <- step(heat)
      sum(heat^2)
    }
  }),
  mean_shift = loop(function(s) list(x = noise(1e4 * s, 3)), function(x, compile) {
    step <- compile(function(z) {
      k <- exp(-2 * squared_distances(z, x))
      k %*% x / rowSums(k)
    })
    function() {
      z <- x
      for (i in 1:10) z <- step(z)
      sum(z^2)
    }
  })
)

# These time one pattern, and are no part of the mean.
patterns <- list(
  tall_gradient = loop(function(s) logistic_data(1e5 * s^2, 20), descent(100, 20), 2),
  wide_gradient = loop(function(s) logistic_data(1e4 * s, 100), descent(100, 20), 1.5),
  kernel_product = loop(
    function(s) list(x = noise(3e4 * s, 3), v = noise(3e4 * s)),
    target = 2, function(x, v, compile) {
      product <- compile(function(v) exp(-squared_distances(x, x) / 2) %*% v)
      function() sum(product(v)^2)
    }
  )
)

loops <- c(samplers, optimisers, iterations, patterns)

# A loop on device matrices, which fails unless each call of its body is a replay.
compiled_loop <- function(loop, inputs) {
  body <- NULL
  run <- do.call(loop$prepare, c(inputs, compile = function(f) body <<- gpuCompile(f)))
  function() {
    result <- run()
    counts <- gpumat:::replay_counts(body)
    stopifnot(counts$replays == counts$calls)
    result
  }
}

# The relative difference from base R.
error_of <- function(loop, scale) {
  inputs <- loop$inputs(scale)
  want <- do.call(loop$prepare, c(inputs, compile = identity))()
  max(abs(compiled_loop(loop, lapply(inputs, vclMatrix))() / want - 1))
}
