# Products of the Koenker-Ng design matrix, which ships with R, beside base R's.

library(gpumat)
utils::data("KNex", package = "Matrix")
host <- as.matrix(KNex$mm)
x <- vclMatrix(host)
y <- KNex$y

milliseconds <- function(code, x) {
  run <- function(turn) {
    start <- Sys.time()
    synchronize(eval(code, list(x = x)))
    1e3 * as.double(Sys.time() - start, units = "secs")
  }
  stats::median(vapply(1:9, run, 0))
}

compare <- function(code) {
  want <- eval(code, list(x = host))
  error <- max(abs(eval(code)[] - want)) / max(abs(want))
  stopifnot(error < if (typeof(x) == "double") 1e-12 else 1e-4)
  data.frame(
    work = deparse(code), gpumat_ms = signif(milliseconds(code, x), 3),
    base_ms = signif(milliseconds(code, host), 3), error = signif(error, 2)
  )
}

cat(sprintf("\nDevice: %s (%s)\n", currentDevice()$device, deviceType()))
cat(sprintf("Data:   KNex, %d x %d, in %s\n\n", nrow(x), ncol(x), typeof(x)))
work <- expression(crossprod(x), tcrossprod(x), x %*% crossprod(x), crossprod(x, y))
print(do.call(rbind, lapply(work, compare)), row.names = FALSE, right = FALSE)
cat("\n")
print(gpuMemory())
