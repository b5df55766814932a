# cbind(), rbind(), c() and rep(). They are documented with the other changes of shape.

#' @include dense-classes.R
NULL

# What each argument calls its column or row, if it is a vector.
argument_labels <- function(code, deparse.level) {
  labels <- names(code) %or% character(length(code))
  wanted <- deparse.level == 2 | (deparse.level == 1 & vapply(code, is.name, NA))
  deparsed <- wanted & !nzchar(labels)
  replace(labels, deparsed, vapply(code[deparsed], deparse, "", nlines = 1L))
}

# The extent that all parts must share: their rows for cbind(), where `across` is 1.
shared_extent <- function(op, parts, across) {
  found <- unique(unlist(lapply(parts, function(x) dim(x)[across])))
  if (length(found) > 1L) {
    noun <- c("rows", "columns")[across]
    abort("shape", "%s() needs the same number of %s in each, not %s.", op, noun, toString(found))
  }
  found %or% max(vapply(parts, length, 0))
}

# A vector as one column (where `across` is 1) or row, or as none if it is empty.
as_line <- function(x, like, extent, name, across, number) {
  shape <- replace(rep(min(length(x), 1), 2L), across, extent)
  if (length(x) > 0L && extent %% length(x) != 0) {
    noun <- c("rows", "columns")[across]
    warn(sprintf("number of %s is not a multiple of vector length (arg %d)", noun, number))
  }
  labels <- list(if (length(x) == extent) names(x), if (length(x) > 0L && nzchar(name)) name)
  with_labels(cpp_broadcast(x, like, shape, FALSE), if (across == 1L) labels else rev(labels))
}

#' @export
joined.deviceArray <- function(op, parts, names) {
  present <- !vapply(parts, is.null, NA)
  across <- if (op == "cbind") 1L else 2L
  extent <- if (all(vapply(parts[present], is_any_operand, NA))) shared_extent(op, parts, across)
  if (!isTRUE(extent > 0)) {
    result <- apply_on_host(op, op, setNames(parts, names))
    return(back_on_device(result, parts))
  }
  like <- Find(is_device, parts)
  lines <- lapply(which(unname(present)), function(i) {
    x <- parts[[i]]
    if (is.matrix(x)) x else as_line(x, like, extent, names[i], across, i)
  })
  with_labels(cpp_join(lines, across == 1L), if (!cpp_all_bare(lines)) joined_labels(lines, across))
}

# The shared side takes the first names that it finds.
joined_labels <- function(lines, across) {
  side <- function(x, margin) dimnames(x)[[margin]]
  shared <- Find(Negate(is.null), lapply(lines, side, across))
  along <- lapply(lines, side, 3L - across)
  padded <- Map(function(names, x) names %or% character(dim(x)[3L - across]), along, lines)
  labels <- list(shared, if (any(lengths(along))) unlist(padded))
  if (across == 1L) labels else rev(labels)
}

declare(c("cbind", "rbind"), takes = c(any_kind, "complex"), function(op, ..., deparse.level = 1) {
  joined(op, list(...), argument_labels(as.list(substitute(list(...)))[-1L], deparse.level))
})

declare(c("cbind2", "rbind2"), operands = 2L, takes = c(any_kind, "complex"), function(op, x, y) {
  joined(sub("2", "", op), c(list(x), if (!missing(y)) list(y)), character(2L - missing(y)))
})

concatenated <- function(..., recursive = FALSE, use.names = TRUE) {
  parts <- Filter(Negate(is.null), list(...))
  if (!all_cellwise(parts)) {
    return(NULL)
  }
  flat <- function(x) if (is_dense(x)) flattened(x) else if (is.null(dim(x))) x else c(x)
  result <- cpp_join(lapply(unname(parts), flat), FALSE)
  if (!use.names || (is.null(names(parts)) && !any(lengths(lapply(parts, names))))) {
    return(result)
  }
  stand_ins <- lapply(parts, function(x) setNames(raw(length(x)), names(x)))
  with_labels(result, list(names(unlist(stand_ins))))
}

declare("c", concatenated, takes = c(any_rank, "complex"), vectors = "device")

# The length of what rep() gives, if its arguments are sound.
repeated_length <- function(count, times = 1, length.out = NA, each = 1, ...) {
  each <- if (is_number(each)) each else 1
  if (is_number(length.out)) {
    length.out
  } else if (is.numeric(times) && !anyNA(times)) {
    sum(as.double(times)) * if (length(times) == 1L) count * each else 1
  } else {
    0
  }
}

declare("rep", takes = c(any_rank, "complex"), vectors = "like_input", function(x, ...) {
  arguments <- lapply(list(...), to_base)
  reserve_on_host(do.call(repeated_length, c(list(as.double(length(x))), arguments)))
  positions <- classify_errors(do.call(rep, c(list(seq_along(x)), arguments)))
  with_labels(cpp_extract(x, list(positions), length(positions)), list(names(x)[positions]))
})
