kernel_costs <- function(code) subset(profile_costs(code), phase == "kernel")

engines_of <- function(code) sort(setdiff(kernel_costs(code)$engine, c("", "fused")))

unit_roundoff <- c(double = 2^-53, float = 2^-24)

# The errors of `got`, in units of u |a| |b|. The reference has twice a double's digits: Dekker's
# exact products, summed with Knuth's exact errors.
product_errors <- function(got, a, b, type) {
  halves <- function(x) {
    spread <- x * (2^27 + 1)
    high <- spread - (spread - x)
    list(high, x - high)
  }
  sum <- rest <- 0
  for (i in seq_len(ncol(a))) {
    x <- halves(a[, i])
    y <- halves(b[i, ])
    term <- outer(a[, i], b[i, ])
    lost <- outer(x[[1]], y[[1]]) - term + outer(x[[1]], y[[2]]) + outer(x[[2]], y[[1]]) +
      outer(x[[2]], y[[2]])
    total <- sum + term
    taken <- total - sum
    rest <- rest + (sum - (total - taken)) + (term - taken) + lost
    sum <- total
  }
  errors <- abs(got[] - sum - rest)
  ifelse(errors == 0, 0, errors / (unit_roundoff[[type]] * abs(a) %*% abs(b)))
}
