#' Take a GPU that no other process holds
#'
#' On a server with several GPUs, every R process starts on the same one. `gpuAcquire()` takes the
#' one with the most free memory among those that no other process has acquired, and makes it
#' current. `gpuYield()` moves this process's objects from it to the host, and gives it up. So does
#' the end of the process, however it ends.
#'
#' Devices that share the host's memory are considered only if there is no card, and CPUs only if
#' there is no GPU. Microsoft's OpenCLOn12 lists each card again, without double precision, so it
#' counts only if no GPU has a driver of its own.
#' Cards that `CUDA_VISIBLE_DEVICES` hides are left alone.
#'
#' @section The lock:
#' It is the operating system's lock on a file that is named after the card's UUID or bus address.
#' It holds between users, but binds only processes that ask for it. The files are in
#' `/tmp/gpumat-locks`, or under `PUBLIC` on Windows. Where jobs or containers each have their own
#' `/tmp`, set the environment variable `GPUMAT_LOCK_DIR` to a folder on the machine that they
#' share.
#'
#' These empty files lie outside R's temporary folder, and stay there. Only `gpuAcquire()`,
#' [gpuCluster()] and [clusterMatrix()] make them.
#'
#' @param timeout How many seconds to wait while all are taken. Then it is a `gpumat_device_error`.
#' @return `gpuAcquire()` gives the context, which is the same one if this process holds one
#'   already. `gpuYield()` tells whether it held one, invisibly.
#' @seealso [gpuCluster()] does this for each worker of a cluster.
#' @examplesIf nrow(listContexts()) > 0
#' \dontshow{Sys.setenv(GPUMAT_LOCK_DIR = tempfile())}
#' gpuAcquire()
#' currentDevice()$device
#' gpuYield()
#' \dontshow{Sys.unsetenv("GPUMAT_LOCK_DIR")}
#' @export
gpuAcquire <- function(timeout = 60) {
  wait_until(function() try_to_acquire(), timeout) %or% all_taken(timeout)
}

#' @rdname gpuAcquire
#' @export
gpuYield <- function() {
  held <- state$acquired
  if (!is.null(held)) {
    on.exit({
      state$acquired <- NULL
      filelock::unlock(held$lock)
    })
    if (held$context %in% state$open) vacate(held$context)
  }
  invisible(!is.null(held))
}

vacate <- function(context) {
  budget <- gpuMemoryLimit(ctx_id = context)
  on.exit(cpp_set_budget(context, budget))
  cpp_set_budget(context, 0)
}

all_taken <- function(timeout, where = "") {
  text <- "Every device%s was still held by another process after %g s. %s"
  abort("device", text, where, timeout, "Raise `timeout`, or call gpuYield() in one of them.")
}

# The contexts of the best kind of device that there is.
best_kind <- function(devices) {
  rank <- field(devices, "available", NA) * 8 + (field(devices, "kind", "") == "gpu") * 4 +
    has_own_driver(devices) * 2 + !field(devices, "shares_host_memory", NA)
  which(rank == max(rank))
}

try_to_acquire <- function() {
  count_or_advise()
  contexts <- best_kind(devices())
  for (context in contexts[order(-vapply(contexts, cpp_free_on_card, 0))]) {
    if (!is.null(state$acquired)) break
    lock <- lock_device(devices()[[context]]$identity)
    if (!is.null(lock)) state$acquired <- list(context = context, lock = lock)
  }
  if (!is.null(state$acquired)) state$context <- state$acquired$context
}

lock_folder <- function() {
  chosen <- Sys.getenv("GPUMAT_LOCK_DIR")
  if (nzchar(chosen)) chosen else file.path(shared_folder(), "gpumat-locks")
}

# NULL if another process has it.
lock_device <- function(identity) {
  path <- file.path(lock_folder(), paste0(as_file_name(identity), ".lock"))
  if (!file.exists(path)) create_for_everyone(path)
  if (file.access(path, 2L) != 0L || nzchar(Sys.readlink(path))) {
    advice <- "Remove it, or set GPUMAT_LOCK_DIR to a folder that every user can write to."
    abort("device", "The lock %s is not a plain file that you can write to. %s", path, advice)
  }
  filelock::lock(path, timeout = 0)
}

# The folder is not sticky, since Linux would then keep one user from opening another's file. A link
# puts the file in place, because that never replaces or follows what another process put there.
create_for_everyone <- function(path) {
  mask <- Sys.umask("0")
  draft <- tempfile(tmpdir = dirname(path))
  on.exit({
    Sys.umask(mask)
    unlink(draft)
  })
  dir.create(dirname(path), showWarnings = FALSE, recursive = TRUE)
  suppressWarnings(file.create(draft) && file.link(draft, path))
}
