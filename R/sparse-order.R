# Quantiles and ranks of a sparse matrix's lines. Only the entries are sorted: the cells that are
# not stored are one tie. See ?vclSparseMatrix.

#' @include sparse-class.R
NULL

# A band's entries in rising order within each row, with missing ones last: their `rows`, their
# `values`, and the `places` that they had.
sorted_entries <- function(band) {
  rows <- if_it_fits(cpp_rows_of_entries(band)) + 1L
  places <- order_by(list(rows, band@values), TRUE, c(FALSE, FALSE))
  list(rows = rows, values = cells_at(band@values, places), places = places)
}

# How many of each row's entries are TRUE, on the host.
count_in_rows <- function(band, flags) {
  longest <- max(0L, row_sizes(band))
  as.vector(cpp_reduce_groups("integer_sum", flags, band@starts, longest, TRUE))
}

# A base matrix with a row for each of the band's, whose unstored cells have that row's `tie`.
band_quantiles <- function(band, probs, na.rm, type, tie = 0) {
  missing <- count_in_rows(band, is.na(band@values))
  below <- count_in_rows(band, band@values < values_by_entry(band, tie, 1L))
  sizes <- row_sizes(band)
  tied <- ncol(band) - sizes
  counts <- ifelse(na.rm | missing == 0L, ncol(band) - missing, 0L)
  distinct <- unique(counts)
  places <- vapply(distinct, function(n) as.double(quantile_places(n, probs, type)), probs)
  places <- t(matrix(places, length(probs))[, match(counts, distinct), drop = FALSE])
  sorted <- sorted_entries(band)$values
  at <- function(ranks) {
    is_tied <- ranks > below & ranks <= below + tied
    entries <- cumsum(sizes) - sizes + ranks - tied * (ranks > below)
    stored <- which(!is_tied)
    values <- ifelse(is_tied, tie, NA_real_)
    replace(values, stored, if (length(stored) > 0L) as.vector(cells_at(sorted, entries[stored])))
  }
  interpolated(at(floor(places)), at(ceiling(places)), zero_if_missing(places - floor(places)))
}

# Of the rows of `x`, or with a `center` for each, of their distances from it.
sparse_quantiles <- function(x, probs, na.rm, type = 7L, center = NULL) {
  do.call(rbind, each_band(as_floating(x), function(band, rows) {
    if (is.null(center)) {
      return(band_quantiles(band, probs, na.rm, type))
    }
    middle <- for_rows(center, rows)
    gaps <- abs(band@values - values_by_entry(band, middle, 1L))
    band_quantiles(cpp_with_values(band, gaps), probs, na.rm, type, abs(middle))
  }))
}

# Whether each of the sorted entries is the first of its value in its row.
starts_a_tie <- function(sorted) {
  first <- min(1L, length(sorted$rows))
  repeats <- function(v) rows_after(v, first) == rows_after(v, 0L, length(v) - first)
  is_repeat <- map_op("is_true", repeats(sorted$values) & repeats(sorted$rows))
  cpp_join(list(rep(TRUE, first), !is_repeat), FALSE)
}

# For a band without stored zeros: the rank that a `zero` has in each row, and the sparse matrix of
# `excess` ranks over that.
band_ranks <- function(band, ties) {
  sizes <- row_sizes(band)
  zeros <- ncol(band) - sizes
  sorted <- sorted_entries(band)
  by_row <- function(values, type = "integer") {
    cells_at(make_vector(values, NULL, type, "vcl", cpp_context(band@values)), sorted$rows)
  }
  is_first <- starts_a_tie(sorted)
  ties_so_far <- cpp_scan("integer_sum", is_first, FALSE)
  # First the ranks among the entries alone.
  if (ties == "dense") {
    distinct <- count_in_rows(band, is_first)
    ranks <- ties_so_far - by_row(cumsum(distinct) - distinct)
    zero <- count_in_rows(band, is_first & sorted$values < 0) + 1
    zeros <- pmin(zeros, 1L)
  } else {
    share <- c(min = 0, average = 0.5, max = 1)[[ties]]
    edges <- cpp_join(list(cpp_which(is_first), length(is_first) + 1L), FALSE)
    least <- cells_at(edges, ties_so_far)
    others <- cells_at(edges, ties_so_far + 1L) - least - 1L
    ranks <- rank_values(least - by_row(cumsum(sizes) - sizes)) + share * rank_values(others)
    zero <- count_in_rows(band, sorted$values < 0) + 1 + share * (zeros - 1)
  }
  ranks <- rank_values(ranks + by_row(zeros) * (sorted$values > 0))
  excess <- ranks - by_row(zero, typeof(ranks))
  unsorted <- cpp_assign(excess, list(sorted$places), excess, FALSE)
  list(zero = zero, excess = cpp_with_values(band, fill_where(unsorted, is.na(band@values), NA)))
}

# Floats would lose the ranks of a long line.
rank_values <- function(ranks) cast(ranks, widest_type(cpp_context(ranks)))

# Each of these takes the lines of the user's matrix as rows, and says which `lines` they were.
sparse_ordered_statistics <- list(
  Medians = function(x, lines, na.rm = FALSE) {
    medians <- c(sparse_quantiles(x, 0.5, check_flag(na.rm)))
    # matrixStats has NaN for a line without values.
    setNames(if (na.rm) replace(medians, is.na(medians), NaN) else medians, rownames(x))
  },
  Mads = function(x, lines, center = NULL, constant = 1.4826, na.rm = FALSE) {
    center <- as.vector(center %or% sparse_quantiles(x, 0.5, check_flag(na.rm)))
    setNames(constant * c(sparse_quantiles(x, 0.5, na.rm, center = center)), rownames(x))
  },
  Quantiles = function(x, lines, probs = seq(0, 1, 0.25), na.rm = FALSE, type = 7L, drop = TRUE) {
    if (is.numeric(probs) && are_quantile_arguments(as.double(probs), na.rm, type)) {
      values <- sparse_quantiles(x, as.double(probs), na.rm, type)
      dimnames(values) <- list(rownames(x), quantile_names(probs))
      if (check_flag(drop)) values <- base::drop(values)
      if (is.matrix(values)) back_on_device(values, list(x@values)) else values
    }
  },
  IQRs = function(x, lines, na.rm = FALSE) {
    quartiles <- sparse_quantiles(x, c(0.25, 0.75), check_flag(na.rm))
    setNames(quartiles[, 2L] - quartiles[, 1L], rownames(x))
  },
  Ranks = function(x, lines, ties.method = "max", preserveShape = FALSE, fromZero = FALSE) {
    ties <- classify_errors(match.arg(ties.method, c(tie_methods, "dense", "random")))
    if (ties %in% c("first", "last", "random")) {
      if (check_flag(fromZero)) abort("argument", "`fromZero` needs the zeros to share a rank.")
      return(NULL)
    }
    ranks <- sparse_ranks(x, ties, check_flag(fromZero))
    if (check_flag(preserveShape) && lines == 2L) t(ranks) else ranks
  }
)

sparse_ranks <- function(x, ties, is_from_zero) {
  found <- each_band(without_zeros(as_floating(x)), function(band, rows) band_ranks(band, ties))
  if (is_from_zero) {
    return(with_dimnames(from_bands(lapply(found, `[[`, "excess")), x@Dimnames))
  }
  ranks <- end_to_end(lapply(found, function(part) {
    ranks <- by_line(dense_of(part$excess), "+", part$zero, 1L)
    if (ties == "average") ranks else cast(ranks, "integer")
  }))
  with_labels(ranks, x@Dimnames)
}

# The function of ?rowMedians that has that `name`. NULL if it needs a dense copy.
sparse_ordered_statistic <- function(name, given) {
  statistic <- sparse_ordered_statistics[[substring(name, 4L)]]
  own <- given[!names(given) %in% c("x", "rows", "cols", "useNames")]
  if (is.null(statistic) || !all(names(own) %in% names(formals(statistic))[-(1:2)])) {
    return(NULL)
  }
  lines <- if (startsWith(name, "row")) 1L else 2L
  x <- chosen_part(given)
  # A centre for other lines than these is left to matrixStats, and so is an empty matrix.
  is_whole <- is.null(given[[c("rows", "cols")[lines]]])
  is_usual <- length(x) > 0L && length(own$center) %in% c(0L, if (is_whole) x@Dim[lines])
  run <- function() do.call(statistic, c(list(lines_as_rows(x, lines), lines), own))
  if (!is.null(own$fromZero)) run() else if (is_usual) unless_out_of_memory(run())
}

chosen_part <- function(given) {
  x <- given$x
  if (!is.null(given$rows)) x <- x[given$rows, , drop = FALSE]
  if (!is.null(given$cols)) x <- x[, given$cols, drop = FALSE]
  with_dimnames(x, if (!isFALSE(given$useNames)) unname(x@Dimnames))
}

lines_as_rows <- function(x, margin) if (margin == 1L) x else t(x)
