# Running the same code on base and device data.

on_host_deeply <- function(x) {
  if (is_sparse(x)) {
    return(x)
  }
  if (is.list(x) && !is.object(x)) lapply(x, on_host_deeply) else to_base(x)
}

via_host <- function(code) withr::with_options(list(gpumat.fallback = "allow"), code)

# The code's value or error, and whether it warned. Objects whose names are capitals get wrapped,
# and so does whatever the code passes to w(). Only what it passes to via_host() may fall back.
outcome <- function(code, data, family = "base", type = NULL, fallback = "strict") {
  withr::local_options(gpumat.fallback = fallback)
  # Base R could otherwise stand in for a lost method, by reading these small objects.
  state$few_cells <- 0
  withr::defer(state$few_cells <- NULL)
  w <- function(x) wrap(x, family, if (is.double(x) || is.complex(x)) type)
  wrapped <- grepl("^[A-Z]", names(data)) & names(data) %in% all.names(code)
  data[wrapped] <- lapply(data[wrapped], w)
  scope <- list2env(c(data, operation_helpers, w = w, via_host = via_host), parent = globalenv())
  warned <- FALSE
  value <- withCallingHandlers(
    tryCatch(on_host_deeply(eval(code, scope)), error = identity),
    warning = function(warning) {
      warned <<- TRUE
      invokeRestart("muffleWarning")
    }
  )
  list(value = value, warned = warned)
}

# Why two values differ, or nothing. Types, attributes and the kind of each NaN must be the same,
# and every number close.
differences <- function(got, want, tolerance) {
  errors <- Filter(function(x) inherits(x, "error"), list(device = got, base = want))
  if (length(errors) == 1L) {
    return(paste(names(errors), "fails:", conditionMessage(errors[[1L]])))
  }
  if (length(errors) == 2L) {
    return(if (!inherits(got, "gpumat_error")) paste("no class of ours:", conditionMessage(got)))
  }
  if (typeof(got) != typeof(want)) {
    return(paste("the type is", typeof(got), "and not", typeof(want)))
  }
  found <- all.equal(got, want, tolerance = tolerance)
  if (!isTRUE(found)) {
    found
  } else if (is.list(want) && !is.object(want)) {
    unlist(Map(differences, got, want, tolerance))
  } else if (is.double(want)) {
    cell_differences(got, want, tolerance)
  } else if (is.complex(want)) {
    cell_differences(got[!is.na(want)], want[!is.na(want)], tolerance)
  }
}

cell_differences <- function(got, want, tolerance) {
  c(
    if (any(is.nan(got) != is.nan(want))) "NA and NaN differ",
    if (any(abs(got - want) > 20 * tolerance * pmax(1, abs(want)), na.rm = TRUE)) "a cell differs"
  )
}

warning_difference <- function(got, want) {
  if (got$warned != want$warned && !inherits(want$value, "error")) {
    paste(if (got$warned) "only the device" else "only base R", "warns")
  }
}

# Base R may be left to say what is wrong.
policy_for <- function(code, want, on_host) {
  is_error <- inherits(want, "error")
  # An error on both sides would hide the rest of a list.
  if (is_error && identical(as.list(code)[[1L]], quote(list))) stop(want)
  if (is_error || grepl(on_host, deparse1(code))) "allow" else "strict"
}

# Each line of the block has the same outcome as in base R, without leaving the device. Those that
# match the regular expression `on_host` may leave it.
expect_lines_like_base <- function(data, block, in_families = names(families), types = "double",
                                   warnings = TRUE, on_host = "^$",
                                   lines = as.list(substitute(block))[-1L]) {
  problems <- character()
  for (code in lines) {
    want <- outcome(code, data)
    fallback <- policy_for(code, want$value, on_host)
    for (family in in_families) {
      for (type in device_types(types)) {
        got <- outcome(code, data, family, type, fallback)
        found <- c(
          differences(got$value, want$value, 10 * tolerance_for(type)),
          if (warnings) warning_difference(got, want)
        )
        problems <- c(problems, sprintf("%s [%s %s]: %s", deparse1(code), family, type, found))
      }
    }
  }
  expect(length(problems) == 0L, paste(problems, collapse = "\n"))
}

# A call of each function on each list of arguments.
calls_of <- function(functions, ...) {
  arguments <- lapply(as.list(substitute(list(...)))[-1L], function(call) as.list(call)[-1L])
  unlist(lapply(functions, function(f) lapply(arguments, function(a) as.call(c(as.name(f), a)))))
}

labelled <- function(x) {
  dimnames(x) <- list(row = paste0("r", seq_len(nrow(x))), col = letters[seq_len(ncol(x))])
  x
}

# Numbers that a float holds exactly.
eighths <- function(rows, cols) matrix(sample(-40:40, rows * cols, TRUE) / 8, rows, cols)

# One of each type and shape, as the tests of many topics use them.
samples <- function() {
  set.seed(7)
  x <- eighths(5, 4)
  list(
    X = x, x = eighths(5, 4), Y = labelled(eighths(5, 4)), Q = eighths(4, 4),
    N = replace(x, c(2, 8), c(NA, NaN)), I = matrix(c(NA, -9:9), 5), J = matrix(c(2L, -3L), 5, 4),
    L = matrix(c(TRUE, NA, FALSE, TRUE, FALSE, FALSE, TRUE, TRUE, NA, FALSE), 5, 4),
    V = c(a = 1.5, b = -2, c = 0, d = 4, e = 0.25), U = c(-3, -1, -2, -5), E = matrix(0, 0, 3),
    Z = double(), O = matrix(2.5)
  )
}
