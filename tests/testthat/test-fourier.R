# Fourier transforms.
skip_on_cran()
skip_without_device()

complex_noise <- function(...) array(rnorm(prod(...)) + 1i * rnorm(prod(...)), c(...))

relative_error <- function(got, want) sqrt(sum(Mod(got[] - want)^2) / sum(Mod(want)^2))

test_that("fft() and mvfft() have base R's conventions and attributes", {
  data <- c(samples(), list(A = round(8 * complex_noise(2, 3, 4)), One = 2.5))
  data$Z <- round(8 * complex_noise(5, 4))
  expect_lines_like_base(data, types = c("double", "float"), {
    list(fft(V), fft(Y), fft(Z, inverse = TRUE), fft(J), fft(Y > 0), fft(t(X)), fft(One), fft(O))
    list(mvfft(Y), mvfft(Z, TRUE), fft(A), fft(fft(A), TRUE), fft(X + 1))
    mvfft(V)
  })
  expect_s4_class(fft(gpuMatrix(diag(2), type = "float")), "cgpuMatrix")
})

test_that("convolve() is base R's, of every type", {
  data <- c(samples(), list(S = eighths(17, 1)[, 1], C = c(1i, 2, -1 + 1i, 0.5), K = 1:4, u = 4:1))
  expect_lines_like_base(data, types = c("double", "float"), {
    list(convolve(U, K), convolve(u, U, FALSE), convolve(V, V), convolve(Y, X), convolve(x, Y))
    list(convolve(S, U, type = "o"), convolve(u, S, FALSE, "open"), convolve(S, u, type = "f"))
    list(convolve(C, U), convolve(S, C, type = "filter"), convolve(X, K, type = "o"))
    list(convolve(U, K, type = "f"), convolve(U > -2, K), convolve(S, S))
    convolve(S, U)
    convolve(U, K, type = "round")
    convolve(U, K, type = NULL)
    convolve(U, K, type = c("open", "filter"))
  })
  expect_lines_like_base(data, on_host = "", {
    list(convolve(V, U, type = "o"), convolve(U, 2, type = "f"), convolve(U, S, type = "f"))
    convolve(Y, c(X))
  })
})

for (type in device_types()) {
  test_that(paste("every kind of length is as exact as its logarithm allows, in", type), {
    withr::local_seed(1)
    withr::local_options(gpumat.fallback = "strict")
    local_poison()
    lengths <- c(2, 3, 6, 7, 9, 11, 13, 14, 15, 16, 17, 60, 127, 256, 3000, 4096, 4099, 30030, 2^17)
    if (type == "float" && !is_thorough()) lengths <- c(12, 17, 4096, 30030)
    for (n in if (is_thorough()) union(1:70, lengths) else lengths) {
      z <- as_float(Re(complex_noise(n, 3))) + 1i * as_float(Re(complex_noise(n, 3)))
      x <- wrap(z, type = type)
      # Base R's own error grows with the length's prime factors.
      bound <- 4 * epsilon_of(x) * log2(2 * n)
      expect_lt(relative_error(mvfft(x), mvfft(z)), bound + 1e-13 * (n == 4099), label = n)
      expect_lt(relative_error(mvfft(mvfft(x), TRUE) / n, z), bound, label = n)
    }
    for (shape in list(c(5, 1100), c(3, 19, 2), c(34, 20))) {
      z <- complex_noise(shape)
      expect_lt(relative_error(fft(wrap(z, type = type), TRUE), fft(z, TRUE)), tolerance_for(type))
    }
  })
}

test_that("a long prime takes a few launches", {
  n <- 100003
  pulse <- vclVector(replace(double(n), 3, 1))
  costs <- profile_costs(got <- fft(pulse))
  expect_equal(got[], exp(-2i * pi * (2 * (0:(n - 1)) %% n) / n))
  expect_lte(cost(costs, "kernel"), 12)
})

test_that("transforms go beyond the budget, even if one line does not fit", {
  withr::local_seed(1)
  withr::local_options(gpumat.fallback = "error")
  local_budget(40000)
  for (shape in list(c(16, 300), c(60, 5, 17), 6000)) {
    z <- complex_noise(shape)
    expect_equal(fft(wrap(z))[], fft(z))
    expect_equal(fft(wrap(Re(z)), TRUE)[], fft(Re(z), TRUE))
  }
  expect_equal(convolve(vclVector(Re(z)), 1:5, type = "o")[], convolve(Re(z), 1:5, type = "o"))
})
