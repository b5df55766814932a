# Products of shapes drawn at random, beside cuBLAS.
#
#   Rscript shapes.R [seed]
#
# The kernels were tuned on the seeds from 1 to 4, so the default is another. cuBLAS needs python3
# with PyTorch and CuPy. With an empty cache the warm-up ends before some kernels have been built,
# so a second run may be faster.

source(system.file("bench", "common.R", package = "gpumat"))
source(file.path(here, "drawn-shapes.R"))
calls <- 10

seconds_of <- function(shape) {
  factors <- factors_for(shape)
  multiply <- get(shape$work)
  on.exit(empty_the_card())
  check_product(multiply(factors$x, factors$y), factors$a, factors$b)
  in_a_row <- function() {
    for (i in seq_len(calls)) result <- multiply(factors$x, factors$y)
    synchronize(result)
  }
  median_seconds(in_a_row) / calls
}

table <- drawn_shapes(48, as.integer(c(commandArgs(trailingOnly = TRUE), 2027)[1]))
table$ms <- 1e3 * vapply(split(table, seq_len(nrow(table))), seconds_of, 0)
keys <- with(table, sprintf("%s, %d in a row|%d x %d x %d|%s", work, calls, m, k, n, type))
table$peer_ms <- peer_ms(ask_pytorch(keys), keys)
table$speed <- table$peer_ms / table$ms
print(table[order(table$speed), ], digits = 3, row.names = FALSE)
report("Geometric mean", exp(mean(log(table$speed))), 1)
report("The worst", min(table$speed), 0.7)
