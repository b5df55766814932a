# What a newcomer sees: the first calls in a new process, on a machine that has built no kernel.
#
#   Rscript first-calls.R [regular expression that picks rows] [scale, 1 by default]
#
# cuBLAS needs python3 with PyTorch and CuPy.

source(system.file("bench", "common.R", package = "gpumat"))
side <- round(3000 * scale)
later_calls <- 20

# The seconds of each of so many runs of `code`, after `setup`. A new home folder has neither the
# driver's cache nor our record of it.
seconds_when_new <- function(setup, code, times, home = tempfile()) {
  dir.create(home, showWarnings = FALSE)
  script <- tempfile()
  writeLines(con = script, deparse(bquote({
    library(gpumat)
    .(setup)
    invisible(gc())
    cat(gpumat:::time_calls(function() .(code), .(times)), sep = "\n")
  })))
  elsewhere <- c("CUDA_CACHE_PATH", "XDG_CACHE_HOME", "R_USER_CACHE_DIR", "POCL_CACHE_DIR")
  libraries <- paste(.libPaths(), collapse = .Platform$path.sep)
  variables <- c(paste("-u", elsewhere), shQuote(paste0(c("HOME=", "R_LIBS="), c(home, libraries))))
  rscript <- file.path(R.home("bin"), "Rscript")
  as.double(system2("env", c(variables, shQuote(c(rscript, script))), stdout = TRUE))
}

noise <- bquote({
  set.seed(1)
  a <- matrix(rnorm(.(side)^2), .(side))
  b <- matrix(rnorm(.(side)^2), .(side))
  s <- a + t(a)
})
work <- list(
  product = list(quote(as.matrix(vclMatrix(a) %*% vclMatrix(b))), target = 0.8),
  solve = list(quote(as.matrix(solve(vclMatrix(a)))), target = 1.5),
  eigen = list(quote(as.matrix(eigen(vclMatrix(s))$vectors)), target = 2),
  svd = list(quote(as.matrix(svd(vclMatrix(a))$u)), target = 2.5)
)

measure <- function(name) {
  home <- tempfile()
  seconds <- seconds_when_new(noise, work[[name]][[1]], 1 + later_calls, home)
  later <- seconds[-1]
  stall <- max(later) - median(later)
  data.frame(
    work = name, first = seconds[1], target = work[[name]]$target,
    verdict = verdict(seconds[1] <= work[[name]]$target), median = median(later), stall,
    stall_verdict = verdict(stall <= 0.15),
    next_process = seconds_when_new(noise, work[[name]][[1]], 1, home)
  )
}
results <- do.call(rbind, lapply(grep(only, names(work), value = TRUE), measure))
if (!is.null(results)) print(results, digits = 3, row.names = FALSE)

# The median of a process's first fifteen loops. cuBLAS is warm, which favours it.
if (grepl(only, "loops")) {
  operands <- quote({
    a <- synchronize(vclRandom(768, 768, "normal"))
    b <- synchronize(vclRandom(768, 768, "normal"))
  })
  loop <- quote({
    for (i in 1:50) product <- a %*% b
    synchronize(product)
  })
  key <- "a %*% b, 50 in a row|768 x 768 x 768|double"
  peer <- peer_ms(ask_pytorch(key), key)
  home <- tempfile()
  for (machine in c("a new machine", "the next process")) {
    # The first process runs on until its kernel has been built.
    ms <- 1e3 * median(seconds_when_new(operands, loop, 2000 * scale, home)[1:15]) / 50
    report(sprintf("50 products of 768, %s, %.3g ms each", machine, ms), peer / ms, 0.7)
  }
}
