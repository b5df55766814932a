# Functions that call the user's, or take a vector apart. While differentiating, the tracer follows
# these versions in their place, which give the same for the arguments that they accept.

#' @include gradient-rules.R gradient-scoping.R
NULL

each_result <- function(X, FUN, ...) lapply(X, FUN, ...)

syntax$each_result <- function(promises, scope) {
  tape <- scope$tape
  promises <- in_formal_order(each_result, promises, tape)
  x <- forced(promises$X)
  f <- forced(promises$FUN)
  results <- vector("list", length(x$value))
  for (i in seq_along(results)) {
    element <- trace_snippet(tape, quote(x[[i]]), x = x, i = constant(i))
    results[[i]] <- trace_application(f, NULL, c(kept_promise(element), promises[-(1:2)]), scope)
  }
  list_of(setNames(results, names(x$value)))
}

all_cells <- function(x, recursive = TRUE, use.names = TRUE) {
  if (!is.list(x)) {
    return(x)
  }
  needs(recursive)
  cells <- do.call(c, each_result(x, all_cells))
  if (use.names) cells else unname(cells)
}

lengths_in <- function(x) all_cells(each_result(x, length))

simplified <- function(results, simplify = TRUE) {
  needs(is.logical(simplify))
  if (!simplify || length(results) == 0L) {
    return(results)
  }
  first <- results[[1L]]
  for (result in results) {
    if (length(result) != length(first) || length(first) == 0L) {
      return(results)
    }
    needs(!is.list(result))
  }
  if (length(first) == 1L) {
    return(all_cells(results))
  }
  cells <- matrix(all_cells(results, use.names = FALSE), length(first))
  with_names_of(cells, first, results)
}

with_names_of <- function(x, rows, cols) {
  if (!is.null(c(names(rows), names(cols)))) dimnames(x) <- list(names(rows), names(cols))
  x
}

named_after <- function(results, X, USE.NAMES) {
  if (USE.NAMES && is.character(X) && is.null(names(results))) names(results) <- X
  results
}

each_in_parallel <- function(FUN, ..., MoreArgs = NULL, SIMPLIFY = TRUE, USE.NAMES = TRUE) {
  lists <- list(...)
  size <- length(lists[[1L]])
  for (x in lists) needs(length(x) == size || length(x) == 1L && size > 0L)
  results <- each_result(seq_len(size), function(i) {
    do.call(FUN, c(each_result(lists, function(x) x[[min(i, length(x))]]), MoreArgs))
  })
  if (USE.NAMES) names(results) <- names(lists[[1L]])
  simplified(named_after(results, lists[[1L]], USE.NAMES), SIMPLIFY)
}

each_line <- function(X, MARGIN, FUN, ...) {
  needs(is.matrix(X) && length(X) > 0L && length(MARGIN) == 1L && is.numeric(MARGIN))
  if (MARGIN == 1L) X <- t(X)
  results <- each_result(seq_len(ncol(X)), function(j) FUN(X[, j], ...))
  labels <- colnames(X)
  if (length(results[[1L]]) == 1L) {
    results <- each_result(results, unname)
  } else {
    for (result in results) needs(identical_names(result, results[[1L]]))
  }
  names(results) <- labels
  simplified(results)
}

identical_names <- function(x, y) length(names(x)) == length(names(y)) && all(names(x) == names(y))

each_of_one_form <- function(X, FUN, FUN.VALUE, ..., USE.NAMES = TRUE) {
  results <- each_result(X, FUN, ...)
  needs(all(length(X) > 0L, is.double(FUN.VALUE), is.vector(FUN.VALUE), is.null(names(FUN.VALUE))))
  for (result in results) needs(length(result) == length(FUN.VALUE) && is.numeric(result))
  if (length(FUN.VALUE) == 1L) results <- each_result(results, unname)
  cells <- simplified(named_after(results, X, TRUE)) + 0
  if (USE.NAMES) cells else unname(cells)
}

each_in_turn <- function(f, x, init, right = FALSE, accumulate = FALSE) {
  needs(!right)
  x <- unname(c(if (!missing(init)) list(init), each_result(x, identity)))
  for (i in seq_along(x)[-1L]) x[[i]] <- f(x[[i - 1L]], x[[i]])
  if (accumulate) {
    if (all(lengths_in(x) == 1L)) simplified(x) else x
  } else if (length(x) > 0L) {
    x[[length(x)]]
  }
}

each_pair <- function(X, Y, FUN, ...) {
  needs(is.null(dim(X)) && is.null(dim(Y)))
  cells <- FUN(rep(X, length(Y)), rep(Y, each = length(X)), ...)
  dim(cells) <- c(length(X), length(Y))
  with_names_of(cells, X, Y)
}

followed_versions <- list(
  lapply = function(X, FUN, ...) each_result(X, FUN, ...),
  vapply = each_of_one_form, mapply = each_in_parallel, apply = each_line,
  Reduce = each_in_turn, outer = each_pair, unlist = all_cells,
  as.list = function(x) {
    needs(!is.object(x) || isS4(x))
    each_result(x, identity)
  },
  tapply = function(X, INDEX, FUN, ...) {
    needs(!is.list(X) && !is.list(INDEX))
    groups <- positions_by_group(length(X), INDEX)
    results <- each_result(groups, function(positions) FUN(X[positions], ...))
    needs(all(lengths_in(groups) > 0L, lengths_in(results) == 1L))
    array(all_cells(results, use.names = FALSE), length(groups), list(names(groups)))
  },
  split = function(x, f) {
    needs(!is.list(x))
    each_result(positions_by_group(length(x), f), function(positions) x[positions])
  },
  ave = function(x, ..., FUN = mean) {
    needs(length(list(...)) == 1L && !is.list(x))
    for (positions in positions_by_group(length(x), ...)) x[positions] <- FUN(x[positions])
    x
  },
  Map = function(f, ...) each_in_parallel(f, ..., SIMPLIFY = FALSE),
  sapply = function(X, FUN, ..., simplify = TRUE, USE.NAMES = TRUE) {
    simplified(named_after(each_result(X, FUN, ...), X, USE.NAMES), simplify)
  },
  sweep = function(x, MARGIN, STATS, FUN, check.margin, ...) {
    FUN(x, as_swept(STATS, x, MARGIN), ...)
  }
)

# apply() of one of these is a function of all lines, whose name ends so.
applied_to_all_lines <- c(
  sum = "Sums", mean = "Means", max = "Maxs", min = "Mins", prod = "Prods", var = "Vars", sd = "Sds"
)

declare_rule("apply", function(pass, node, slope) {
  arguments <- node$arguments
  ending <- applied_to_all_lines[[known_name(arguments$FUN$value)]]
  node$arguments <- c(list(x = arguments$X), arguments[-(1:3)])
  derivative_rules[[paste0(c("row", "col")[arguments$MARGIN$value], ending)]](pass, node, slope)
})

# Whether the call of `name` is made as it is, because its own rule covers it.
has_own_rule <- function(name, promises) {
  if (!name %in% c("apply", "outer", "sweep")) {
    return(name == "unlist" && is.null(forced(promises$x)$parts))
  }
  f <- if (!is.null(promises$FUN)) forced(promises$FUN)
  known <- if (is.null(f)) "*" else if (is.null(f$closure)) known_name(f$value)
  if (name != "apply") {
    return(!is.null(known))
  }
  margin <- forced(promises$MARGIN)
  all(
    isTRUE(known %in% names(applied_to_all_lines)), is.matrix(forced(promises$X)$value),
    is_constant(margin), is_number(margin$value)
  )
}

# The traced result of a function that has a version here, or else NULL.
trace_functional <- function(f, promises, scope) {
  tape <- scope$tape
  if (is_matrix_expm(f)) {
    return(trace_known(matrix_exponential, "matrix_exponential", promises, scope))
  }
  name <- if (is_from_base_r(f)) name_among(f, followed_names)
  if (is.null(name)) {
    return(NULL)
  }
  promises <- in_formal_order(underlying_function(f), promises, tape)
  if (name %in% names(scoping_functions)) {
    return(scoping_functions[[name]](promises, scope))
  }
  for (i in base::which(names(promises) %in% c("FUN", if (name %in% c("Map", "Reduce")) "f"))) {
    promises[[i]] <- kept_promise(named_function(promises[[i]], scope))
  }
  if (has_own_rule(name, promises)) {
    return(trace_known(f, name, promises, scope))
  }
  version <- followed_versions[[name]]
  trace_body(body(version), closure_scope(version, NULL, topenv(), promises, tape))
}

is_from_base_r <- function(f) {
  home <- environment(underlying_function(f))
  identical(home, .BaseNamespaceEnv) || identical(home, asNamespace("stats"))
}

is_matrix_expm <- function(f) isS4(f) && isNamespaceLoaded("Matrix") && identical(f, Matrix::expm)

named_function <- function(promise, scope) {
  f <- forced(promise)
  if (is.character(f$value)) variable(frozen(scope$tape, f), scope, "function") else f
}

followed_names <- c(names(followed_versions), names(scoping_functions))
