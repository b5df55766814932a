# The functions of arrays that need no dimensions, and so are those of vectors. See ?vclArray.

#' @include core-methods.R stats-distributions.R
NULL

# The operands whose attributes the result gets.
models_for <- function(name, operands) {
  if (name %in% operator_names) {
    return(operands)
  }
  if (name %in% c("pmax", "pmin", "ifelse")) operands[1L] else list(model_operand(operands))
}

cell_by_cell <- function(name, operands) {
  cells <- lapply(operands, cells_of)
  if (!all(vapply(cells, is_any_operand, NA), lengths(cells) > 0L)) {
    return(NULL)
  }
  models <- models_for(name, operands)
  arrays <- Filter(is.array, models)
  if (length(arrays) == 0L) {
    return(do.call(name, cells, envir = topenv()))
  }
  model <- arrays[[1L]]
  if (any(lengths(cells) > length(model)) || length(unique(lapply(arrays, dim))) > 1L) {
    return(NULL)
  }
  labels <- Find(Negate(is.null), lapply(arrays, dimnames))
  result <- with_dim(do.call(name, cells, envir = topenv()), dim(model), labels)
  # Questions, such as is.na() and comparisons, keep no other attributes.
  whole <- Filter(function(x) length(x) == length(model), models)
  if (is.logical(result)) result else Reduce(with_extras, rev(whole), result)
}

operator_names <- c(getGroupMembers("Ops", recursive = TRUE), "!")

local({
  maths <- c(getGroupMembers("Math"), getGroupMembers("Math2"), getGroupMembers("Complex"))
  is_running <- startsWith(maths, "cum")
  cellwise <- c(
    operator_names, maths[!is_running], "is.na", "is.nan", "is.finite", "is.infinite", "pmax",
    "pmin", "ifelse", "plogis", "pnorm", "dnorm", distribution_functions
  )
  of_all_cells <- c(
    maths[is_running], getGroupMembers("Summary"), "mean", "anyNA", "c", "which.max", "which.min",
    "median", "quantile", "sd", "order", "rank", "tabulate", "findInterval"
  )
  lapply(cellwise, function(name) {
    set_array_function(name, function(...) cell_by_cell(name, list(...)))
  })
  lapply(of_all_cells, function(name) {
    set_array_function(name, function(...) {
      named_cells <- function(x) if (cpp_is_array(x)) with_dim(x, NULL, list(names(x))) else x
      do.call(name, lapply(list(...), named_cells), quote = TRUE, envir = topenv())
    })
  })
  # An array of one dimension may keep it through these, and so may an empty one.
  lapply(c("sort", "rev"), function(name) {
    set_array_function(name, function(x, ...) {
      if (length(dim(x)) > 2L && length(x) > 0L) get(name, topenv())(flattened(x), ...)
    })
  })
})

set_array_function("which", function(x, arr.ind = FALSE, useNames = TRUE) {
  if (length(dim(x)) > 2L) {
    found <- which(flattened(x))
    if (arr.ind) arrayInd(to_base(found), dim(x), dimnames(x), useNames) else found
  }
})
