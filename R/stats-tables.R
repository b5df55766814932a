# table(), cut() and proportions(). They are documented with the groups.

#' @include core-table.R dense-classes.R
NULL

# `given` are table()'s arguments, and `code` those of its `...`. It never declines, since the
# fallback's own call would give the dimensions other names.
tabled <- function(given, code) {
  is_key <- seq_along(given) <= length(code)
  options <- given[!is_key]
  if (!"dnn" %in% names(options)) options$dnn <- argument_labels(code, options$deparse.level %or% 1)
  keys <- lapply(given[is_key], function(x) if (is_sparse(x)) dense_of(x) else x)
  counts_na <- (options$useNA %or% "no")[1L]
  like <- Find(is_dense, lapply(keys, recalled_codes))
  is_usual <- !"exclude" %in% names(options) && counts_na %in% c("no", "ifany", "always")
  groups <- if (is_usual) grouping(keys, like, counts_na)
  if (is.null(groups)) {
    return(apply_on_host("table", base::table, c(keys, options)))
  }
  labels <- classify_errors(setNames(groups$levels, options$dnn))
  structure(array(sizes_of(groups), lengths(labels, FALSE), labels), class = "table")
}

# The shortcut takes every call, since plain results reach a definition without their code.
declare("table", function(given) NULL,
  vectors = "host", shortcut = quote(tabled(
    given_values(environment(), c("...", "exclude", "useNA", "dnn", "deparse.level")),
    as.list(substitute(list(...)))[-1L]
  ))
)

# So many intervals of one length, the outer ones stretched by a thousandth of the range.
even_breaks <- function(ends, count) {
  width <- ends[2L] - ends[1L]
  breaks <- seq.int(ends[1L], ends[2L], length.out = as.integer(count + 1))
  replace(breaks, c(1L, length(breaks)), ends + c(-width, width) / 1000)
}

# The range of `x`, if it has a finite width to divide.
divisible_range <- function(x) {
  ends <- as.double(condensed(x, "range", TRUE))
  if (is.finite(ends[2L] - ends[1L]) && ends[2L] > ends[1L]) ends
}

cut_on_device <- function(x, breaks, labels = NULL, include.lowest = FALSE, right = TRUE,
                          dig.lab = 3L, ordered_result = FALSE) {
  breaks <- to_base(breaks)
  is_usual <- all(
    is.numeric(x), length(x) > 0L, is.numeric(breaks), !is.object(breaks), length(breaks) > 0L,
    is_flag(include.lowest), is_flag(right)
  )
  ends <- if (is_usual) (if (length(breaks) == 1L) divisible_range(x) else double())
  if (is.null(ends)) {
    return(NULL)
  }
  # Base R checks the arguments and names the levels.
  model <- cut(ends, breaks, labels, include.lowest, right, dig.lab, ordered_result)
  breaks <- if (length(ends) == 0L) sort(as.double(breaks)) else even_breaks(ends, breaks)
  codes <- function_table$findInterval$definition(x, breaks, include.lowest, FALSE, right)
  # Labels that repeat merge their intervals.
  if (!is.null(codes) && nlevels(model) %in% c(0L, length(breaks) - 1L)) {
    codes <- fill_where(codes, codes == 0L | codes == length(breaks), NA)
    cpp_plain_result(codes, attributes(model))
  }
}

declare("cut", cut_on_device, takes = any_rank, vectors = "host")

declare(c("proportions", "prop.table"), function(x, margin) {
  if (length(margin) == 0L) {
    return(x / sum(x))
  }
  if (!is.null(axes_of(x, margin)) && length(x) > 0L) {
    sums <- applied(x, margin, sum)
    if (!is.null(sums)) swept(x, margin, sums, "/")
  }
}, takes = any_rank, vectors = "like_input", recalls = Inf)
