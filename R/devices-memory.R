#' Device memory and its budget
#'
#' gpumat keeps each device's memory within a budget. By default that is 90% of what a card has
#' free when it is first used, or half of the host's available memory on a device that shares it.
#' When a request does not fit, gpumat runs R's collector, drops the device copies of `gpuMatrix`
#' objects, and then spills the least recently used `vclMatrix` objects to the host. An operation
#' that is itself too large goes in tiles. `vignette("memory", "gpumat")` explains each step.
#'
#' What the host cannot hold either is an error of class `gpumat_memory_error`. Its fields, in
#' bytes, are `requested` and either `used` and `budget`, or the host's `available`.
#'
#' @param size Bytes, or text such as `"2GB"` (powers of 1000) or `"1.5 GiB"` (powers of 1024).
#'   The environment variable `GPUMAT_MEMORY_LIMIT` takes the same text, and applies to each device
#'   when it is first used.
#' @param type The element type, as in [vclMatrix()].
#' @param count How many matrices are needed at one time.
#' @param ctx_id A context, as numbered by [listContexts()]. `NULL` is the current one.
#' @return
#' `gpuMemory()` gives a list of
#' * `budget`: the most that `used + pooled` may be;
#' * `used`: the bytes that objects hold on the device, garbage included until it is collected;
#' * `pooled`: the bytes kept for reuse;
#' * `peak`: the most that `used` has been;
#' * `host`: the bytes that objects hold on the host;
#' * `minor_collections`, `full_collections`: how often gpumat has run R's collector;
#' * `spills`: how often a `vclMatrix` or `vclVector` has had to leave the device;
#' * `spilled`: the bytes of those that are on the host alone now.
#'
#' Its attribute `largest`, which is printed too, is a data frame of the five largest objects.
#'
#' `gpuMemoryLimit()` sets the budget, resets `peak`, and gives the old budget invisibly.
#' Without `size`, it only gives the budget.
#'
#' `gpuMaxDim()` gives the largest `n` for which `count` matrices of `n` x `n` fit in the budget.
#' @seealso [gpuRelease()], [gpuBandwidth()]
#' @examplesIf nrow(listContexts()) > 0
#' old <- gpuMemoryLimit("1 MiB")
#' gpuMaxDim("float", count = 3)
#' for (i in 1:20) x <- crossprod(vclMatrix(1, 200, 200, type = "float"))
#' gpuMemory()
#' gpuMemoryLimit(old)
#' @export
gpuMemory <- function(ctx_id = NULL) {
  context <- open_context(ctx_id)
  figures <- cpp_memory(context)
  largest <- list2DF(cpp_largest_holders(context, 5L))
  structure(figures, largest = largest, class = c("gpuMemory", "list"))
}

#' @export
print.gpuMemory <- function(x, ...) {
  sizes <- c("budget", "used", "pooled", "peak", "host", "spilled")
  writeLines(c(
    paste(format(sizes), format(vapply(x[sizes], format_bytes, ""), justify = "right")),
    sprintf("collections: %.0f minor, %.0f full", x$minor_collections, x$full_collections),
    sprintf("spills: %.0f", x$spills)
  ))
  largest <- attr(x, "largest")
  if (NROW(largest) > 0L) {
    across <- ifelse(endsWith(largest$class, "Matrix"), sprintf(" x %.0f", largest$cols), "")
    print_columns(
      list(largest = largest$class, type = largest$type, on = largest$place),
      list(
        shape = sprintf("%.0f%s", largest$rows, across),
        size = vapply(largest$bytes, format_bytes, "")
      )
    )
  }
  invisible(x)
}

#' @rdname gpuMemory
#' @export
gpuMemoryLimit <- function(size, ctx_id = NULL) {
  context <- open_context(ctx_id)
  old <- cpp_memory(context)$budget
  if (missing(size)) {
    return(old)
  }
  cpp_set_budget(context, parse_bytes(size, "size"))
  invisible(old)
}

#' @rdname gpuMemory
#' @export
gpuMaxDim <- function(type = NULL, count = 1L, ctx_id = NULL) {
  context <- open_context(ctx_id)
  bytes <- min(cpp_memory(context)$budget / check_whole(count, 1), cpp_largest_block(context))
  type <- resolve_type(type, double())
  if (type == "double" && !deviceHasDouble(context_idx = context)) type <- "float"
  as.integer(sqrt(bytes %/% cpp_type_bytes(type)))
}

#' Free an object now
#'
#' Gives an object's memory back to the driver, along with the pool's, without waiting for R's
#' collector. Loops do not need this. A small object on a card shares an allocation with others, and
#' that goes back with the last of them.
#'
#' @param x A device object. It, and any variable assigned from it by `y <- x`, can no longer be
#'   used. Results made from it can; `t(x)` shares its memory, and keeps that in use.
#' @return `NULL`, invisibly.
#' @examplesIf nrow(listContexts()) > 0
#' x <- vclMatrix(1L, 500, 500)
#' gpuMemory()$used
#' gpuRelease(x)
#' gpuMemory()$used
#' @export
gpuRelease <- function(x) {
  if (is_sparse(x)) {
    if (is_banded(x)) lapply(x@bands, gpuRelease)
    cpp_forget_pattern(x)
    for (part in list(x@starts, x@columns, x@values)) cpp_release(part)
  } else {
    cpp_release(if (is_dense(x)) x else check_device(x))
  }
  invisible()
}

# C++ calls this.
collect_garbage <- function(full) gc(verbose = FALSE, full = full)

format_bytes <- function(bytes) {
  format(structure(bytes, class = "object_size"), units = "auto", standard = "IEC")
}

budget_from_environment <- function() {
  limit <- Sys.getenv("GPUMAT_MEMORY_LIMIT")
  if (nzchar(limit)) parse_bytes(limit, "GPUMAT_MEMORY_LIMIT")
}

parse_bytes <- function(size, name) {
  bytes <- if (is.character(size) && length(size) == 1L) bytes_in_text(size) else size
  if (!is.numeric(bytes) || length(bytes) != 1L || !isTRUE(bytes >= 1 && bytes < 2^62)) {
    abort(
      "argument", '`%s` must be a positive number of bytes, or text such as "2GB", not %s.',
      name, describe(size)
    )
  }
  floor(as.double(bytes))
}

bytes_in_text <- function(text) {
  pattern <- "^\\s*([0-9.]+(?:e\\+?[0-9]+)?)\\s*(?:([kmgt])(i?))?(?:b|bytes?)?\\s*$"
  parts <- regmatches(tolower(text), regexec(pattern, tolower(text), perl = TRUE))[[1L]]
  power <- match(parts[3L], c("k", "m", "g", "t"), nomatch = 0L)
  suppressWarnings(as.double(parts[2L])) * (if (identical(parts[4L], "i")) 1024 else 1000)^power
}
