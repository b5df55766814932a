# Real worker processes. On PoCL they see two devices.

local_lock_folder <- function(frame = parent.frame()) {
  folder <- file.path(withr::local_tempdir(.local_envir = frame), "locks")
  withr::local_envvar(
    GPUMAT_LOCK_DIR = folder, POCL_DEVICES = "pthread pthread", .local_envir = frame
  )
  folder
}

cluster_kinds <- c("PSOCK", "mirai")

local_cluster <- function(kind, size = 2, ..., frame = parent.frame()) {
  skip_on_cran()
  if (kind == "mirai") skip_if_not_installed("mirai")
  cl <- if (kind == "mirai") mirai::make_cluster(size) else parallel::makePSOCKcluster(size, ...)
  withr::defer(stop_what_is_left(cl), frame)
  # As in setup.R, each device says once that it lacks doubles.
  if (!has_double()) {
    parallel::clusterEvalQ(cl, suppressWarnings(for (id in gpumat::listContexts()$context) {
      gpumat::vclVector(0.5, ctx_id = id)
    }))
  }
  cl
}

stop_what_is_left <- function(cl) {
  if (inherits(cl, "miraiCluster")) {
    return(parallel::stopCluster(cl))
  }
  for (i in seq_along(cl)) {
    if (is_running(cl[i])) {
      tryCatch(parallel::stopCluster(cl[i]), error = function(error) close(cl[[i]]$con))
    }
  }
}

# A socket cluster that adds the size of each message, in either direction, to `meter$bytes`.
metered <- function(cl, meter) {
  engine <- asNamespace("parallel")
  count <- function(data) {
    meter$bytes <- meter$bytes + length(serialize(data, NULL))
    data
  }
  send <- function(node, data) engine$sendData.SOCKnode(node, count(data))
  registerS3method("sendData", "meteredNode", send, engine)
  registerS3method("recvData", "meteredNode", function(node) count(NextMethod()), engine)
  cl[] <- lapply(cl, function(node) `class<-`(node, c("meteredNode", class(node))))
  cl
}

gathered_deeply <- function(x) {
  if (is_distributed(x)) x[] else if (is.list(x) && !is.object(x)) lapply(x, gathered_deeply) else x
}

# Each line has the same value if the objects whose names are capitals are distributed.
expect_distributed_like_base <- function(cl, data, block, type = NULL, tolerance = 1e-12) {
  distributed <- data
  for (name in grep("^[A-Z]", names(data), value = TRUE)) {
    distributed[[name]] <- clusterMatrix(cl, data[[name]], if (is.double(data[[name]])) type)
  }
  for (code in as.list(substitute(block))[-1L]) {
    want <- suppressWarnings(eval(code, data, globalenv()))
    got <- suppressWarnings(gathered_deeply(eval(code, distributed, globalenv())))
    found <- differences(got, gathered_deeply(want), allowing_floats(tolerance))
    expect(is.null(found), paste(c(deparse1(code), found), collapse = "\n"))
  }
}
