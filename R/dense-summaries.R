#' Reductions
#'
#' These follow base R, `na.rm` included, and take a pending [element-wise][elementwise] chain into
#' their own kernel. Sums are compensated, variances take two passes, and the order of the work is
#' fixed, so that results repeat exactly.
#'
#' | Functions | Result |
#' |---|---|
#' | `sum`, `prod`, `mean`, `min`, `max`, `range`, `any`, `all`, `anyNA`, `norm` | plain |
#' | `which`, `which.max`, `which.min`, `max.col` | plain |
#' | `rowSums`, `colSums`, `rowMeans`, `colMeans`, and [more][rowMins] | plain |
#' | `apply` with `sum`, `prod`, `mean`, `min`, `max`, `var`, `sd`, `any` or `all` | plain |
#' | `cumsum`, `cumprod`, `cummax`, `cummin` | a device vector, if of one |
#' | `rowsum` | a device matrix |
#'
#' `apply()` also takes [your own function][own-functions], and `tapply()` takes these by [groups].
#'
#' Where both `NA` and `NaN` reach a result, it is `NA`. `max.col()` breaks ties at random on the
#' host, and draws random numbers for the tied rows only.
#'
#' @usage NULL
#' @examplesIf nrow(listContexts()) > 0
#' x <- vclMatrix(mtcars[c("mpg", "wt", "hp")])
#' sum((x - mean(x))^2)
#' colMeans(x)
#' rowsum(x, mtcars$cyl)
#' @name reductions
#' @aliases which which.max which.min max.col norm rowSums colSums rowMeans colMeans apply
#' @include dense-classes.R
NULL

# As in base R, it is a double only if it must be.
integer_sum <- function(x, na.rm) {
  total <- cpp_reduce("wide_integer_sum", x, na.rm)
  if (isTRUE(abs(total) > .Machine$integer.max)) total else as.integer(total)
}

#' @export
condensed.deviceArray <- function(x, op, na.rm) {
  if (length(x) == 0L) {
    return(as.vector(x))
  }
  if (op == "sum" && !is_floating(x)) {
    return(integer_sum(x, na.rm))
  }
  if (op %in% c("any", "all") && is_floating(x)) {
    warn(sprintf("coercing argument of type '%s' to logical", base::typeof(x)))
  }
  reducers <- if (op == "range") c("min", "max") else op
  values <- unlist(lapply(reducers, function(reducer) reduced(cpp_reduce, reducer, x, na.rm)))
  if (na.rm && op %in% c("min", "max", "range")) values[!is.na(values)] else values
}

finite_only <- function(x) if (is_ours(x)) fill_where(x, !is.finite(x), NA) else x

summarise <- function(op, operands, na.rm) {
  na.rm <- check_flag(na.rm)
  if (any(vapply(operands, is_sparse, NA))) {
    operands <- do.call(c, lapply(operands, summarised_parts, op))
  }
  if (op == "range" && isTRUE(operands$finite)) {
    operands <- lapply(operands, finite_only)
    na.rm <- TRUE
  }
  do.call(op, lapply(operands, function(x) {
    condensed(if (is_ours(x)) x else to_base(x), op, na.rm)
  }))
}

# any() or all() of bare logicals, as in the test that ends a loop. Otherwise NULL.
bare_truth <- function(op, x, na.rm) {
  is_direct <- any(op == c("any", "all")) && is_bare_object(x) && is_flag(na.rm)
  if (is_direct && cpp_length(x) > 0L) cpp_reduce(op, x, na.rm)
}

declare("Summary", function(op, x, ..., na.rm = FALSE) summarise(op, list(x, ...), na.rm),
  takes = c(any_kind, "complex"),
  shortcut = quote(if (...length() == 0L) {
    if (is.logical(x)) {
      bare_truth(.Generic, x, na.rm)
    } else {
      .Call(`_gpumat_cpp_summary_plain`, .Generic, x, na.rm)
    }
  })
)

# R comes here only if the first or second argument is an S4 object, as in max(0, x).
local({
  for (class in c("numeric", "logical", "matrix")) {
    set_method("Summary", class, function(x, ..., na.rm = FALSE) {
      operands <- list(x, ...)
      if (any(vapply(operands, is_ours, NA))) {
        summarise(.Generic, operands, na.rm)
      } else {
        callNextMethod()
      }
    })
  }
})

declare("mean", takes = c(any_kind, "complex"), function(x, trim = 0, na.rm = FALSE, ...) {
  if (is_number(trim)) average(x, trim, isTRUE(na.rm))
}, shortcut = quote(if (nargs() == 1L && is_bare_object(x)) cpp_reduce("mean", x, FALSE)))

#' @export
average.deviceArray <- function(x, trim, na.rm) {
  if (trim <= 0) {
    reduced(cpp_reduce, "mean", x, na.rm)
  } else if (all(trim < 0.5, is_sortable(x), !is.complex(x), length(x) > 0L) && !anyNA(x)) {
    cpp_reduce("mean", trimmed_columns(flattened(x), trim), FALSE)
  }
}

has_missing_cell <- function(x) cpp_reduce("any", map_op("is.na", x), FALSE)

declare("anyNA", takes = c(any_kind, "complex"), function(x, recursive = FALSE) {
  if (is_distributed(x)) any(is.na(x)) else any(vapply(value_holders(x), has_missing_cell, NA))
})

running <- function(op, x, by_column) {
  if (op != "cumsum" || is_floating(x)) {
    scan <- function(reducer, x, na.rm) cpp_scan(reducer, x, by_column)
    return(reduced(scan, sub("cum", "", op), x, FALSE))
  }
  sums <- cpp_scan("integer_sum", x, by_column)
  # Base R stays at NA after an overflow.
  sums + cpp_scan("max", sums * 0L, by_column)
}

declare(c("cumsum", "cumprod", "cummax", "cummin"), function(op, x) {
  if (is_sparse(x)) x <- as_floating(dense_of(x))
  with_labels(running(op, x, FALSE), list(names(x)))
}, takes = c(any_rank, "sparse", "complex"), vectors = "like_input")

#' @export
true_positions.deviceArray <- function(x) if (length(x) <= .Machine$integer.max) cpp_which(x)

declare("which", takes = c(any_rank, "sparse"), recalls = Inf, function(x, arr.ind, useNames) {
  if (typeof(x) != "logical") abort("type", "`x` must be logical, not %s.", typeof(x))
  found <- plain_if_vector(true_positions(x))
  if (is.null(found) || length(dim(x)) == 1L) {
    return(NULL)
  }
  if (check_flag(arr.ind) && !is.null(dim(x))) {
    return(arrayInd(found, dim(x), any_labels(dimnames(x)), useNames))
  }
  if (useNames && !is.null(names(x))) names(found) <- names(x)[found]
  found
})

declare(c("which.max", "which.min"), takes = any_rank, recalls = Inf, function(op, x) {
  found <- cpp_reduce(chartr(".", "_", op), x, TRUE)
  if (is.na(found)) integer() else setNames(found, names(x)[found])
})

# Squares overflow or vanish long before the norm does. Then the largest cell is scaled to 1.
frobenius_norm <- function(x) {
  norm <- sqrt(sum(x^2))
  if (is.na(norm) || length(x) == 0L || (is.finite(norm) && norm > 1e-12)) {
    return(norm)
  }
  largest <- max(abs(x))
  if (is.finite(largest) && largest > 0) largest * sqrt(sum((x / largest)^2)) else largest
}

matrix_norm <- function(x, type = "O") {
  kind <- if (is.character(type) && length(dim(x)) == 2L && length(x) > 0L) toupper(type[1L])
  if (identical(kind, "2")) {
    return(if (anyNA(x)) NA_real_ else svd(as_operand(x, "x"), nu = 0L, nv = 0L)$d[1L])
  }
  if (!isTRUE(kind %in% c("O", "1", "I", "F", "E", "M"))) {
    return(NULL)
  }
  x <- as_floating(x)
  switch(EXPR = kind,
    I = max(row_sums(abs(x))),
    M = max(abs(x)),
    F = ,
    E = frobenius_norm(x),
    max(column_sums(abs(x)))
  )
}

declare("norm", matrix_norm, takes = c("dense", "sparse"))
