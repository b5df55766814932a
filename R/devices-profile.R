#' See where the time goes
#'
#' Runs `expr`, and counts what each operation costs. It ends with [synchronize()], so pending work
#' is counted too. Each kernel is waited for while the profiler is on. When it is off, it costs one
#' test of a flag.
#'
#' @param expr Any R code.
#' @param x A result of `gpuProfile()`.
#' @param n How many of the heaviest rows to show.
#' @param ... Passed on to [graphics::dotchart()] by `plot()`.
#' @return A data frame of class `gpuProfile`, heaviest row first, with the columns
#' * `op`: the operation. A fused kernel lists its steps;
#' * `phase`: `"kernel"`, `"compile"`, `"upload"`, `"download"`, `"allocate"`, `"free"`,
#'   `"collect"`, `"spill"`, `"convert"` (on the host), `"host"` (a [fallback]) or `"wait"`;
#' * `engine`: the [product engine][products], `"fused"`, or empty;
#' * `calls`, `seconds`: for kernels, by the device's own clock. A spill or a fallback includes the
#'   time of its download;
#' * `bytes`: what was moved or allocated, or the least that a kernel must read and write;
#' * `call`: for a download or a wait, the call in your code that led to it;
#' * `reason`: why work [went to the host][fallback], or empty.
#'
#' Its attribute `"waits"` counts the times that R waited for the device: once for each download,
#' and once for each call of the phase `"wait"`.
#' @examplesIf nrow(listContexts()) > 0
#' x <- vclMatrix(volcano, type = "float")
#' profile <- gpuProfile(median(exp(-crossprod(scale(x)) / 100)))
#' profile
#' plot(profile)
#' @export
gpuProfile <- function(expr) {
  # Work that was queued or pending before is not this code's.
  settle <- function() for (context in state$open) cpp_synchronize(context)
  settle()
  rows <- profile_costs({
    force(expr)
    settle()
  })
  rows <- rows[rows$phase != "wait" | !startsWith(rows$call, "gpuProfile("), ]
  rows <- rows[order(rows$seconds, decreasing = TRUE), ]
  structure(rows,
    row.names = seq_len(nrow(rows)), class = c("gpuProfile", class(rows)),
    waits = sum(rows$calls[rows$phase %in% c("download", "wait")])
  )
}

profile_costs <- function(expr) {
  cpp_start_profile()
  on.exit(cpp_stop_profile())
  force(expr)
  on.exit()
  rows <- as.data.frame(cpp_stop_profile())
  is_trip <- rows$phase == "host" & rows$engine %in% names(trip_reasons)
  rows$reason <- replace(rows$engine, !is_trip, "")
  rows$engine[is_trip] <- ""
  rows
}

# Without all of its columns, a table with its own print method is a plain data frame.
plain_if_cut <- function(part, whole) {
  if (is.data.frame(part) && !identical(names(part), names(whole))) as.data.frame(part) else part
}

#' @export
`[.gpuProfile` <- function(x, ...) plain_if_cut(NextMethod(), x)

#' @rdname gpuProfile
#' @export
print.gpuProfile <- function(x, n = 20L, ...) {
  shown <- utils::head(as.data.frame(x), n)
  print_columns(
    c(
      list(op = strtrim(shown$op, 36L), phase = shown$phase, engine = shown$engine),
      if (any(nzchar(shown$reason))) list(reason = shown$reason),
      if (any(nzchar(shown$call))) list(call = strtrim(shown$call, 30L))
    ),
    list(
      calls = sprintf("%.0f", shown$calls), ms = three_digits(1e3 * shown$seconds),
      bytes = vapply(shown$bytes, format_bytes, "")
    )
  )
  if (nrow(x) > n) writeLines(sprintf("... and %d lighter", nrow(x) - nrow(shown)))
  waits <- attr(x, "waits") %or% 0
  unit <- ngettext(waits, "time", "times")
  if (waits > 0) writeLines(sprintf("R waited for the device %.0f %s.", waits, unit))
  invisible(x)
}

#' @rdname gpuProfile
#' @export
plot.gpuProfile <- function(x, n = 20L, ...) {
  if (nrow(x) == 0L) abort("argument", "The profile is empty: the code did not use a device.")
  shown <- x[rev(utils::head(seq_len(nrow(x)), n)), ]
  defaults <- list(
    x = 1e3 * shown$seconds, labels = paste0(strtrim(shown$op, 36L), ": ", shown$phase),
    xlim = range(0, 1e3 * shown$seconds), xlab = "Milliseconds", pch = 19
  )
  do.call(graphics::dotchart, utils::modifyList(defaults, list(...)))
  invisible(x)
}
