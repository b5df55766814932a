# The parts of distributed objects: making them on the workers, using them and freeing them.

# Runs on a worker: `f` of the operands, in which a symbol names a part.
run_on_parts <- function(f, operands) {
  find <- function(id) {
    parts[[as.character(id)]] %or% abort("lost", "This clusterMatrix has been freed.")
  }
  operands <- lapply(operands, function(x) if (is.name(x)) find(x) else x)
  do.call(f, operands, quote = TRUE)
}

fetch_from_parts <- function(f, operands) to_base(run_on_parts(f, operands))

keep_from_parts <- function(f, operands, id) {
  part <- run_on_parts(f, operands)
  if (!is_device(part)) part <- back_on_device(part, list(vclVector(0L)))
  parts[[id]] <- check_device(part, "The result")
  # Row names stay here.
  labels <- if (is.matrix(part) && has_labels(part)) replace(labels_of(part), 1L, list(NULL))
  list(
    shape = extents(part), type = typeof(part), labels = as.list(labels),
    has_row_names = has_labels(part) && !is.null(labels_of(part)[[1L]])
  )
}

retype_part <- function(id, type) {
  parts[[id]] <- cast(parts[[id]], type)
  NULL
}

ask_about_parts <- function(team, server, f, operands, each, rows, ...) {
  for_each <- if (!is.null(each)) lapply(each, function(operands) list(f, operands, ...))
  ask_workers(team, server, if (is.null(each)) list(f, operands, ...), for_each, rows)
}

keep_on_workers <- function(team, f, operands = NULL, each = NULL, rows = NULL) {
  collect_parts_if_due(team)
  handle <- list2env(list(id = new_id(), team = team$key), parent = emptyenv())
  reg.finalizer(handle, free_parts)
  found <- ask_about_parts(team, "keep_from_parts", f, operands, each, rows, handle$id)
  first <- check_parts_agree(found)
  types <- field(found, "type", "")
  type <- cpp_common_type(types, character(), FALSE)
  if (any(types != type)) ask_workers(team, "retype_part", list(handle$id, type), rows = rows)
  result <- new(if (length(first$shape) == 2L) "clusterMatrix" else "clusterVector",
    handle = handle, rows = vapply(found, function(part) as.double(part$shape[1L]), 0),
    cols = as.integer(c(first$shape, 1L)[2L]), type = type, labels = first$labels,
    has_row_names = any(field(found, "has_row_names", NA))
  )
  team$new_share <- sum(team$new_share, max(8 * result@rows * result@cols / team$table$budget))
  result
}

check_parts_agree <- function(found) {
  columns <- function(part) list(part$shape[-1L], if (length(part$labels) > 0L) part$labels[[2L]])
  odd <- Position(function(part) !identical(columns(part), columns(found[[1L]])), found)
  if (!is.na(odd)) {
    list_of <- function(part) toString(columns(part)[[2L]] %or% columns(part)[[1L]], 60L)
    text <- "The parts must have the same columns, but worker 1 has (%s) and worker %d has (%s)."
    abort("shape", text, list_of(found[[1L]]), odd, list_of(found[[odd]]))
  }
  found[[1L]]
}

# R's collector cannot see what the workers hold, so it is run for them.
collect_parts_if_due <- function(team) {
  if (sum(team$new_share) > 1 / 4) {
    team$new_share <- 0
    gc(verbose = FALSE)
  }
}

# A finalizer may run in the middle of another call to the cluster. So it speaks only if the user
# called gc(), and otherwise leaves word for the next call.
free_parts <- function(handle) {
  team <- state$teams[[handle$team]]
  if (is.null(team)) {
    return()
  }
  team$garbage <- c(team$garbage, handle$id)
  callers <- lapply(seq_len(sys.nframe() - 1L), sys.function)
  is_asked_for <- length(callers) > 0L && identical(callers[[length(callers)]], gc)
  is_talking <- function(f) identical(f, keep_on_workers) || identical(f, ask_workers)
  if (is_asked_for && !any(vapply(callers, is_talking, NA))) {
    try(ask_workers(team, "collect_garbage", list(TRUE)), silent = TRUE)
  }
}

team_of <- function(operands) {
  distributed <- Filter(is_distributed, operands)
  first <- distributed[[1L]]
  for (x in distributed[-1L]) {
    if (x@handle$team != first@handle$team) {
      abort("device", "The operands are on different clusters. Bring one here with as.matrix().")
    }
    if (!identical(x@rows, first@rows)) {
      text <- "The workers hold %s rows of one operand, but %s of the other."
      abort("shape", text, format_counts(first@rows), format_counts(x@rows))
    }
  }
  state$teams[[first@handle$team]] %or%
    abort("lost", "This object's cluster has stopped, or belongs to another process.")
}

format_counts <- function(counts) paste(sprintf("%.0f", counts), collapse = " + ")

# A list of the runs of rows, or of elements, that have these counts.
split_rows <- function(x, counts) {
  Map(function(before, count) {
    rows <- before + seq_len(count)
    if (cpp_is_in_file(x) && is.matrix(x)) {
      part <- cpp_sent_by_reference(rows_after(x, before, count))
      return(with_labels(part, picked_labels(x, list(rows, NULL))))
    }
    lines_of_part(x, rows)
  }, cumsum(counts) - counts, counts)
}

# Marks an operand that has a piece for each worker.
in_pieces <- function(pieces) structure(list(pieces), class = "gpumat_pieces")

# The function named `f` on each worker's part of the operands. The result is distributed if it is
# to `stay`, and otherwise a list of base ones.
on_parts <- function(f, operands, stay = TRUE) {
  team <- team_of(operands)
  rows <- Find(is_distributed, operands)@rows
  sent <- lapply(operands, function(x) if (is_distributed(x)) as.name(x@handle$id) else to_base(x))
  is_split <- vapply(sent, inherits, NA, "gpumat_pieces")
  each <- if (any(is_split)) {
    lapply(seq_along(rows), function(worker) {
      replace(sent, is_split, lapply(sent[is_split], function(x) x[[1L]][[worker]]))
    })
  }
  if (stay) {
    keep_on_workers(team, f, sent, each, rows)
  } else {
    ask_about_parts(team, "fetch_from_parts", f, sent, each, rows)
  }
}

from_parts <- function(f, ...) on_parts(f, list(...), stay = FALSE)

sum_over_parts <- function(f, ...) Reduce(`+`, from_parts(f, ...))
