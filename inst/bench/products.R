# Products on normal noise beside cuBLAS, and the rates of the kernels that multiply 8-bit planes.
#
#   Rscript products.R
#
# cuBLAS needs python3 with PyTorch and CuPy.

source(system.file("bench", "common.R", package = "gpumat"))
set.seed(1)
loop <- 50

row <- function(work, sides, target, type = "double") {
  list(work = work, sides = rep_len(sides, 3), target = target, type = type)
}
rows <- c(
  Map(row, "a %*% b", c(4096, 8192, 16384), c(1.15, 1.4, 1.5)),
  Map(row, "a %*% b", c(4096, 8192), c(2.4, 3), "float"),
  list(row("crossprod(a)", 8192, 1.3), row("a %*% b, genotypes", 8192, 7)),
  Map(row, "a %*% b, 50 in a row", target = 0.7, list(
    512, 1024, 2048, c(256, 784, 512), c(1e6, 100, 8), c(5e5, 64, 100), c(5e4, 4000, 60),
    c(8192, 64, 8192)
  ))
)

seconds_of <- function(row) {
  a <- normal_noise(row$sides[1], row$sides[2], row$type)
  b <- normal_noise(row$sides[2], row$sides[3], row$type)
  if (grepl("genotypes", row$work)) {
    a <- synchronize((a > 0) + (a > 1) + 0)
    b <- synchronize((b > 0) + (b > 1) + 0)
  }
  if (row$work == "crossprod(a)") a <- t(b)
  check_product(a %*% b, a, b)
  calls <- if (grepl("row", row$work)) loop else 1
  on.exit(empty_the_card())
  median_seconds(function() synchronize(gpumat:::multiply_often(a, b, calls))) / calls
}

table <- do.call(rbind, lapply(unname(rows), function(row) {
  shape <- paste(format(row$sides, scientific = FALSE, trim = TRUE), collapse = " x ")
  data.frame(row["work"], shape, row["type"], ms = 1e3 * seconds_of(row), row["target"])
}))
empty_the_card()
keys <- paste(table$work, table$shape, table$type, sep = "|")
table$peer_ms <- peer_ms(ask_pytorch(keys), keys)
table$speed <- table$peer_ms / table$ms
table$verdict <- verdict(table$speed >= table$target)
print(table, digits = 3, row.names = FALSE, right = FALSE)
report("Geometric mean of the loops", exp(mean(log(table$speed[grepl("row", table$work)]))), 0.9)

n <- 8192
a <- normal_noise(n, n)
b <- normal_noise(n, n)
on_engine <- function(engine, f) {
  old <- options(gpumat.engine = engine)
  on.exit(options(old))
  f()
}

# The columns of the one and the rows of the other are in opposite units.
grades <- 2^seq(0, 60, length.out = n)
graded <- list(synchronize(sweep(a, 2, grades, "*")), synchronize(b / grades))
native <- if ("tensor" %in% gpumat:::cpp_engines(currentContext())) "tensor" else "tiled"
seconds <- vapply(c("auto", native), on_engine, 0, function() {
  median_seconds(function() synchronize(graded[[1]] %*% graded[[2]]))
})
cat(sprintf(
  "Turned away by the guard: %.3g ms, against %.3g on the %s engine: %.2f, for 0.85. %s\n",
  1e3 * seconds[1], 1e3 * seconds[2], native, seconds[2] / seconds[1],
  verdict(seconds[2] / seconds[1] >= 0.85)
))

# Noise in double takes 14 planes. The time is the whole product's, conversions and guard included.
for (candidate in gpumat:::cpp_candidates("residue", currentContext())) {
  gpumat:::use_candidate(candidate, "double", currentContext())
  seconds <- on_engine("residue", function() median_seconds(function() synchronize(a %*% b), 5))
  rate <- 14 * 2 * n^3 / seconds
  cat(sprintf("%s: %.3g ms, %.0f TOP/s\n", candidate$variant, 1e3 * seconds, 1e-12 * rate))
}
