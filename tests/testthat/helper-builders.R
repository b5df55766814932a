# Watching the processes that build kernels. A CPU device has them only if it is told to.

# Runs `code` as on a new machine, or on the one whose cache is in that folder.
with_builders <- function(code, count = 2, cache = withr::local_tempdir(), ...) {
  skip_on_cran()
  skip_on_os("windows")
  skip_if_not_installed("ps")
  settings <- list(GPUMAT_BUILDERS = format(count), R_USER_CACHE_DIR = cache, helpers = TRUE, ...)
  do.call(in_new_process, c(list(substitute(code)), settings))
}

live_builders <- function() {
  is_builder <- function(child) {
    isTRUE(try(ps::ps_name(child) == "gpumat-builder" && is_alive(child), silent = TRUE))
  }
  Filter(is_builder, ps::ps_children())
}

is_alive <- function(process) {
  isTRUE(try(ps::ps_is_running(process) && ps::ps_status(process) != "zombie", silent = TRUE))
}

eventually <- function(is_so) {
  for (turn in seq_len(4000L)) {
    if (is_so()) {
      return(TRUE)
    }
    Sys.sleep(0.05)
  }
  FALSE
}

await_builders <- function() stopifnot(eventually(function() !cpp_is_building(currentContext())))

# How many programs `code` builds in R's own process, and how many it takes from builders.
builds_of <- function(code) {
  costs <- gpuProfile(code)
  from_builders <- cost(costs[costs$op == "builder", ], "compile")
  c(own = cost(costs, "compile") - from_builders, delivered = from_builders)
}

# Products of batches have a stand-in on any device. These lose enough to it to order their own.
multiply_batches <- function(times = 60L) {
  batch <- vclArray(array(sin(1:4e6), c(4, 4, 2.5e5)))
  for (i in seq_len(times)) product <- batchProduct(batch, batch)
  product[]
}
