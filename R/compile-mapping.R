# lapply() and Map() in a compiled function. They are written out, as a loop is.

# The traced result, or NULL if `f` is neither.
trace_mapping <- function(f, promises, scope) {
  is_map <- identical(f, base::Map)
  if (!is_map && !identical(f, base::lapply)) {
    return(NULL)
  }
  tape <- scope$tape
  promises <- in_formal_order(f, promises, tape)
  if (!all((if (is_map) "f" else c("X", "FUN")) %in% names(promises))) refuse_unknown(tape)
  each <- named_function(promises[[if (is_map) "f" else "FUN"]], scope)
  if (!takes_values(each$value)) refuse_unknown(tape)
  lists <- lapply(if (is_map) promises[-1L] else unname(promises[1L]), forced)
  if (!are_mapped_plainly(values_in(lists), is_map)) refuse_unknown(tape)
  results <- lapply(seq_along(lists[[1L]]$value), function(i) {
    elements <- lapply(lists, function(x) {
      at <- constant(min(i, length(x$value)))
      kept_promise(trace_snippet(tape, quote(x[[at]]), x = x, at = at))
    })
    trace_application(each, NULL, c(elements, if (!is_map) promises[-(1:2)]), scope)
  })
  tape$is_visible <- TRUE
  list_of(setNames(results, names(lists[[1L]]$value)))
}

# Syntax would see the code that lapply() calls it with.
takes_values <- function(f) is.function(f) && !any(known_name(f) %in% c(names(syntax), "$", "$<-"))

# Map() has options of its own, recycles, and names its results after text.
are_mapped_plainly <- function(lists, is_map) {
  is_plain <- function(x) !is.object(x) && (is.null(x) || is.atomic(x) || is_list(x))
  length(lists) > 0L && all(
    vapply(lists, is_plain, NA), lengths(lists) %in% c(length(lists[[1L]]), 1L),
    !is_map || length(lists[[1L]]) > 0L && !is.character(lists[[1L]]),
    !names(lists) %in% names(formals(mapply))
  )
}
