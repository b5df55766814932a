# Base R ignores the labels of subscripts, as in x[row = 1, ], but R matches a method's arguments by
# them. So the entry of a subscripting function makes such a call again without them.

# The shortcut for the row of `op`, which goes on to `otherwise` unless the call has labels.
by_position <- function(op, otherwise = NULL) {
  bquote({
    .result <- if (.Call(C_may_be_mislabelled, sys.call(), .(endsWith(op, "<-")))) {
      called_by_position(.(op), sys.call(), parent.frame(), environment())
    }
    if (is.null(.result)) .(otherwise) else .result
  })
}

# The result of `call`, or NULL if its labels are in order. It uses the promises in the `frame` of
# its method, so that no subscript is evaluated twice.
called_by_position <- function(op, call, caller, frame) {
  call[[1L]] <- labels_given
  given <- eval(call, caller)
  labels <- names(given)
  options <- switch(op, "[" = "drop", "[[" = c("drop", "exact"))
  wanted <- replace(labels, !labels %in% options, "")
  if (endsWith(op, "<-")) wanted[length(wanted)] <- "value"
  if (identical(labels, wanted)) {
    return(NULL)
  }
  after_dots <- switch(op, "[" = "drop", "[[" = NULL, "value")
  arguments <- lapply(places_in_method(labels, given, after_dots), as.name)
  arguments[!given] <- blank_arguments(1L)
  eval(as.call(c(as.name(op), setNames(arguments, wanted))), frame)
}

# Whether each argument is more than a blank, named by its label. None is evaluated.
labels_given <- function(...) {
  code <- unname(as.list(substitute(list(...))))[-1L]
  is_given <- vapply(seq_along(code), function(k) !identical(code[k], blank_arguments(1L)), NA)
  setNames(is_given, ...names() %or% character(length(code)))
}

# The name by which function(x, i, j, ...) knows each argument. A labelled blank takes no place.
places_in_method <- function(labels, is_given, after_dots) {
  leading <- c("x", "i", "j")
  places <- replace(labels, !labels %in% c(leading, after_dots), NA)
  free <- setdiff(leading, places[is_given])
  unlabelled <- utils::head(base::which(labels == ""), length(free))
  places[unlabelled] <- free[seq_along(unlabelled)]
  replace(places, is.na(places), paste0("..", seq_len(sum(is.na(places)))))
}
