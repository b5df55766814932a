# Lists whose elements are traced one by one, and so may be active.

# The traced result of a function that rearranges lists, or else NULL. It is called on the numbers
# of their elements.
rearranged_list <- function(tape, f, name, arguments) {
  classes <- if (name == "c") table_classes
  is_plain_list <- function(x) is_list(x) && all(oldClass(x) %in% classes)
  is_moved <- vapply(values_in(arguments), is_plain_list, NA)
  if (!any(is_moved) || !is_rearrangement(name, arguments, is_moved)) {
    return(NULL)
  }
  elements <- list()
  values <- lapply(seq_along(arguments), function(i) {
    if (!is_moved[i]) {
      return(if (!is.null(arguments[[i]])) frozen(tape, arguments[[i]]))
    }
    own <- elements_of(tape, arguments[[i]])
    elements <<- c(elements, own)
    setNames(as.list(length(elements) - length(own) + seq_along(own)), names(own))
  })
  values <- values[!vapply(arguments, is.null, NA)]
  numbers <- value_or_refusal(tape, evaluated(call_on_symbols(f, arguments), values, baseenv()))
  list_of(lapply(numbers, function(i) if (is.null(i)) constant(NULL) else elements[[i]]))
}

is_rearrangement <- function(name, arguments, is_moved) {
  has_parts <- vapply(arguments, function(x) !is.null(x$parts), NA)
  any(has_parts) && switch(name,
    c = all(is_moved | vapply(values_in(arguments), is.null, NA)),
    `[<-` = all(is_moved[c(1L, length(is_moved))]),
    is_moved[1L] && name %in% c("[", "names<-", "unname", "rev", "rep", "head", "tail")
  )
}
