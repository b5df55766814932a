# Small factorisations on the device and in LAPACK, transfers included. R/linalg-placing.R takes its
# limits from where the ratio of their times crosses 1.
#
#   Rscript placing.R

source(system.file("bench", "common.R", package = "gpumat"))
on_device <- if ("tensor" %in% gpumat:::cpp_engines(currentContext())) "tensor" else "tiled"

work <- alist(qr(a), qr.qy(q, b), svd(a), chol(s), solve(a, b), eigen(s), backsolve(r, b))
shapes <- c(lapply(c(32, 64, 96, 128, 256), rep, 2), list(c(1000, 10), c(4000, 60), c(1e5, 4)))

device_over_host <- function(shape) {
  a <- vclRandom(shape[1], shape[2], "normal")
  s <- crossprod(a)
  data <- list(a = a, s = s, b = vclVector(rnorm(shape[1])), q = qr(a), r = chol(s))
  seconds <- function(code, engine) {
    options(gpumat.engine = engine)
    median_seconds(warm_for = 0.01, times = 5, function() {
      eval(code, data)
      synchronize()
    })
  }
  ratio <- function(code) seconds(code, on_device) / seconds(code, "host")
  taken <- if (shape[1] == shape[2]) seq_along(work) else 1:3
  vapply(work[taken], ratio, 0)[seq_along(work)]
}

ratios <- do.call(rbind, lapply(shapes, device_over_host))
dimnames(ratios) <- list(vapply(shapes, paste, "", collapse = " x "), vapply(work, deparse, ""))
print(round(ratios, 2))
