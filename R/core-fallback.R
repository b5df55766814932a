# The one fallback: what becomes of a call that its row's definition does not take.

# An entry calls this, for the function `op` of the row of that `name`.
fall_back <- function(name, op) {
  row <- function_table[[name]]
  entry <- sys.parent()
  given <- given_arguments(sys.frame(entry), names(formals(sys.function(entry))))
  caller <- parent.frame(2L)
  kinds <- vapply(given$values, kind_of, "")
  if (all(kinds == "plain")) {
    result <- with_recalled(row, given$values, caller)
    return(result %or% call_on_copies(original_of(op), given, caller))
  }
  if (!is.null(row$cell_extents) && any(kinds %in% c("sparse", "cluster"))) {
    return(with_our_class_too(by_map_cells(row, op, given$values)))
  }
  result <- if ("sparse" %in% kinds) without_dense_copy(row, op, given$values)
  if (!is.null(result)) {
    return(result)
  }
  on_host <- function() {
    trip_with(given$values, op, row$on_host$reason %or% "no method", {
      if (!is.null(row$on_host$cells)) reserve_on_host(eval(row$on_host$cells, sys.frame(entry)))
      with_our_class_too(call_on_copies(original_of(op), given, caller))
    })
  }
  if (row$vectors == "host") on_host() else placed_from_host(on_host(), row, given$values)
}

# By a definition for sparse matrices, or by the Matrix package. NULL if neither takes the call.
without_dense_copy <- function(row, op, values) {
  definition <- if (is_sparse(values[[1L]])) sparse_definitions[[row$name]]
  result <- if (!is.null(definition)) with_our_class_too(do.call(definition, values, quote = TRUE))
  result %or% if (isTRUE(row$on_host$to_matrix)) by_matrix_package(op, values, "sparse")
}

by_map_cells <- function(row, op, values) {
  is_option <- seq_along(values) %in% match(c("lower.tail", "log.p", "log", "na.rm"), names(values))
  operands <- values[!is_option]
  map_cells(leading_operand(operands), op, operands, values[is_option], row$cell_extents)
}

# The row's definition on the device's copies of plain results. NULL if it declines them.
with_recalled <- function(row, values, caller) {
  # A matrix made from vectors takes their type. Any other result must be as exact as base R's.
  makes_matrix <- row$recalls < long_vector
  arguments <- formals(original_of(row$name))
  is_operand <- names(values) %in% operand_names(row, arguments) | names(arguments)[1L] == "..."
  values[is_operand] <- lapply(values[is_operand], recalled, !makes_matrix)
  if (!.Call(C_are_among, values[is_operand], row$takes)) {
    return(NULL)
  }
  result <- do.call(attempt_for(row, arguments), values, quote = TRUE, envir = caller)
  has_matrix <- any(vapply(values[is_operand], function(x) is_dense(x) && is.array(x), NA))
  if (makes_matrix || has_matrix || !is_dense(result)) plain_if_vector(result) else download(result)
}

attempts <- new.env()

# A function of the original's `arguments` that calls the row's definition, or gives NULL.
attempt_for <- function(row, arguments) {
  if (is.null(attempts[[row$name]])) {
    defined <- definition_call(row, arguments, row$name)
    code <- bquote(if (.(defined$test)) .(defined$call))
    attempts[[row$name]] <- as.function(c(arguments, code), topenv())
  }
  attempts[[row$name]]
}

# `f` of host copies of a list of operands, for a step that must leave the device.
apply_on_host <- function(op, f, operands, reason = "no method") {
  trip_with(operands, op, reason, {
    with_our_class_too(do.call(f, lapply(operands, to_base), quote = TRUE))
  })
}

# A call of list() on the arguments that a running function was given.
listing_of_given <- function(frame, formal_names) {
  listing <- list(quote(list))
  for (name in formal_names) {
    if (name == "...") {
      listing <- c(listing, quote(...))
    } else if (!eval(call("missing", as.name(name)), frame)) {
      listing[[name]] <- as.name(name)
    }
  }
  as.call(listing)
}

given_values <- function(frame, formal_names) eval(listing_of_given(frame, formal_names), frame)

# Those values, and the expressions that gave them.
given_arguments <- function(frame, formal_names) {
  listing <- listing_of_given(frame, formal_names)
  list(values = eval(listing, frame), code = as.list(eval(call("substitute", listing), frame))[-1L])
}

# Each argument goes by the text that the user wrote, so that plots and tests keep their labels.
call_on_copies <- function(f, given, caller = globalenv()) {
  texts <- vapply(given$code, function(code) substr(deparse(code, nlines = 1L), 1L, 200L), "")
  texts <- make.unique(texts)
  copies <- lapply(given$values, function(x) if (is_sparse(x)) as.matrix(x) else to_base(x))
  # S3 methods may call their first argument something else.
  labels <- names(given$values) %or% character(length(texts))
  if (labels[1L] %in% if (is.primitive(f)) c("x", "e1", "z") else names(formals(f))[1L]) {
    labels[1L] <- ""
  }
  call <- as.call(c(f, setNames(lapply(texts, as.name), labels)))
  eval(call, list2env(setNames(copies, texts), parent = caller))
}
