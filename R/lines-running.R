#' Your own function in apply() and outer()
#'
#' `apply(x, margin, f)` runs `f` once, on all the lines of a device matrix or array together, if
#' `f` and the functions that it calls use only these:
#'
#' | | |
#' |---|---|
#' | cell by cell | the [element-wise][elementwise] functions, and [distributions] |
#' | reductions | `sum`, `prod`, `mean`, `min`, `max`, `range`, `any`, `all`, `anyNA`, `length` |
#' | statistics | `var`, `sd`, `median`, `quantile`, `IQR`, `mad`, `cor`, `cov`, `weighted.mean` |
#' | running values | `cumsum`, `cumprod`, `cummax`, `cummin`, `diff` |
#' | order | `sort`, `order`, `rank`, `which`, `which.max`, `which.min`, `unique`, `duplicated` |
#' | products | `%*%`, `crossprod`, `t`, `drop` and `scale`, where they give one row or column |
#' | groups | `tapply`, `ave` and `sapply`, with constant groups and one value for each |
#' | subscripts | `[`, `[[`, `[<-`, `replace`, `c`, `rev`, `rep`, `head`, `tail`, `unname` |
#' | syntax | local variables and functions, `if`, `&&`, `for`, `switch`, `return` |
#'
#' `f` may read outer variables and the arguments in `...`, if they have no class, or are factors
#' or device objects. A part whose length depends on the line, such as `v[v > 0]`, may go into
#' element-wise functions, reductions and statistics of one vector. Where lines take different
#' branches, each set of them runs by itself.
#'
#' `outer(a, b, f)` of two vectors does the same for an `f` that works cell by cell, and never
#' builds the repeated vectors.
#'
#' @section What goes to the host:
#' Any other call gets base R's `apply()` or `outer()` on a [host copy][fallback]. So does one that
#' would warn or fail, gives results of unequal lengths, takes more than 2000 steps or more than 8
#' ways through its branches, or is on a device without doubles. Nothing with a side effect has been
#' called by then, so none happens twice. `options(gpumat.fallback = "error")` shows which way a
#' call goes.
#'
#' @return Base R's value, in the place that all [results] have. Floats are computed with as
#'   doubles, as they are on the host.
#' @usage NULL
#' @examplesIf nrow(listContexts()) > 0
#' x <- vclMatrix(airquality[1:4])
#' filled <- apply(x, 2, function(v) replace(v, is.na(v), mean(v, na.rm = TRUE)))
#' head(apply(filled, 1, function(v) log(sum(exp(v - max(v))))))
#' outer(vclVector(1:3), 1:4, function(a, b) exp(-abs(a - b)))
#' @name own-functions
NULL

# Beyond these, the host's loop is likely to be faster than so many launches.
most_line_steps <- 2000L
most_line_ways <- 8L

# A column for each line of `cells` that holds f's result for it, or NULL. `dots` is the frame whose
# `...` has f's other arguments.
results_of_lines <- function(f, dots, cells, margin, names) {
  if (!is_sortable(cells) || is.null(in_double(cells))) {
    return(NULL)
  }
  following(function(run) {
    f <- with_dots_of(dots, f, run)
    results_by_branch(f, new_lines(widened(cells), margin, names), run)
  })
}

widened <- function(x) if (is_dense(x) && is_floating(x)) in_double(x) else x

# If a condition differs between lines, f starts again on each side of it.
results_by_branch <- function(f, x, run) {
  found <- withRestarts(lines_like(f(x), x), gpumat_divide_lines = function(test) list(test))
  if (is_lines(found)) {
    insist(is.null(found$kept), size_of(found) > 0L)
    return(with_row_names(columns_of(found), if (size_of(found) > 1L) shared_names(found)))
  }
  run$ways <- run$ways + 1L
  insist(run$ways <= most_line_ways)
  sides <- list(cpp_which(found[[1L]]), cpp_which(!found[[1L]]))
  parts <- lapply(sides, function(chosen) results_by_branch(f, some_lines(x, chosen), run))
  insist(nrow(parts[[1L]]) == nrow(parts[[2L]]))
  both <- cpp_join(parts, TRUE)
  columns <- cpp_extract(both, list(NULL, ordered_columns(cpp_join(sides, FALSE))), dim(both))
  names <- lapply(parts, rownames)
  with_row_names(columns, if (identical(names[[1L]], names[[2L]])) names[[1L]])
}

# The value of a condition, which is then the same for all the lines at hand.
decided <- function(test) {
  if (!is_lines(test)) {
    return(test)
  }
  insist(is.null(test$kept), size_of(test) == 1L, !anyNA(test$cells))
  same_for_all(flattened(test$cells) != 0L)
}

same_for_all <- function(truths) {
  found <- truths_in(truths)
  if (all(found)) invokeRestart("gpumat_divide_lines", truths)
  found[1L]
}

# outer() for a function that works cell by cell, or NULL.
results_of_pairs <- function(f, dots, x, y) {
  operands <- list(x, y)
  like <- in_double(Find(is_device, operands))
  shape <- lengths(operands)
  if (is.null(like) || !all_real_cells(operands) || any(shape == 0L)) {
    return(NULL)
  }
  cells <- following(is_cellwise = TRUE, function(run) {
    side <- function(margin) new_lines(broadcast(widened(operands[[margin]]), like, margin, shape))
    result <- withRestarts(
      with_dots_of(dots, f, run)(side(1L), side(2L)),
      gpumat_divide_lines = function(test) NULL
    )
    insist(is_lines(result), dim(result$cells) == shape)
    result$cells
  })
  if (!is.null(cells)) {
    if (is_floating(cells)) cells <- cast(cells, floating_type_of(operands))
    with_labels(cells, list(names(x), names(y)))
  }
}
