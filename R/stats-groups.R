#' Groups, tables and weights
#'
#' These follow base R, and work on the device:
#' * `tapply()` and `ave()` with `sum`, `prod`, `mean`, `min`, `max`, `var`, `sd`, `median`, `any`,
#'   `all` or `length`. Groups may be factors, text, or numbers in either place;
#' * `table()` of numbers and factors, with `dnn` and `useNA`, and `cut()`;
#' * `proportions()`, `prop.table()`, `weighted.mean()` and `cov.wt()`.
#'
#' Sums, means and counts need no sort in up to 16000 groups or so, unless there are over 200 and
#' the values are missing or span over 16 powers of ten. The other functions sort the values by
#' group first. Any other function, groups of `NaN`, and `exclude` go through a
#' [host copy][fallback]. So does `cut()` on a device without doubles.
#'
#' @return `tapply()`, `table()` and `cut()` give base R's own array, table and factor. The others'
#'   results are in the place that all [results] have.
#' @seealso `rowsum()` among the [reductions], for the sums of many columns.
#' @usage NULL
#' @examplesIf nrow(listContexts()) > 0
#' mpg <- vclVector(mtcars$mpg)
#' cylinders <- vclVector(mtcars$cyl)
#' tapply(mpg, cylinders, mean)
#' mpg - ave(mpg, cylinders)
#' table(cylinders, economy = cut(mpg, c(10, 20, 35)))
#' cov.wt(vclMatrix(cars), wt = cars$speed)$cov
#' @name groups
#' @aliases tapply ave table proportions prop.table cov.wt
#' @include core-table.R dense-classes.R
NULL

# A grouping is an environment. It has the `levels` of each key, the `count` of their combinations,
# and each value's `codes` among those, on the device. It learns its groups' `sizes`, and the `rows`
# that put the values in their order, when they are first needed.
new_grouping <- function(codes, levels, ...) {
  list2env(list(codes = codes, levels = levels, count = prod(lengths(levels)), ...))
}

sizes_of <- function(groups) {
  groups$sizes <- groups$sizes %or% to_base(cpp_bin_totals(groups$codes, groups$count, NULL))
  if (is.null(groups$sizes)) rows_of(groups)
  groups$sizes
}

# Values without a group are left out.
rows_of <- function(groups) {
  if (is.null(groups$rows)) {
    sorted <- cpp_sort(groups$codes, FALSE, TRUE)
    numbers <- cpp_line_numbers(cpp_broadcast(0L, groups$codes, groups$count, FALSE), 1L)
    groups$sizes <- diff(c(0L, download(cpp_count_preceding(sorted[[1L]], numbers, TRUE))))
    groups$rows <- rows_after(sorted[[2L]], 0L, sum(groups$sizes))
  }
  groups$rows
}

# The values that a device vector of whole numbers has, if they are few and close. Otherwise NULL.
grouping_of_few <- function(key) {
  ends <- if (!is_floating(key)) c(cpp_reduce("min", key, TRUE), cpp_reduce("max", key, TRUE))
  count <- as.double(ends[2L]) - ends[1L] + 1
  if (!isTRUE(count < 2^15)) {
    return(NULL)
  }
  codes <- if (ends[1L] == 1L) cast(key, "integer") else key - ends[1L] + 1L
  sizes <- to_base(cpp_bin_totals(codes, count, NULL))
  if (!is.null(sizes)) {
    is_present <- sizes > 0L
    if (!all(is_present)) codes <- cells_at(key_beside(cumsum(is_present), key), codes)
    values <- as.vector(base::which(is_present) - 1L + ends[1L], typeof(key))
    new_grouping(codes, list(as.character(values)), sizes = sizes[is_present])
  }
}

# NULL if factor() would make other levels than the distinct numbers.
grouping_by_sorting <- function(key) {
  present <- length(key) - count_missing(key)
  if (present == 0L || is_floating(key) && any(is.nan(key))) {
    return(NULL)
  }
  sorted <- lapply(cpp_sort(key, FALSE, TRUE), rows_after, 0L, present)
  keys <- sorted[[1L]]
  changes <- cpp_which(rows_after(keys, 1L) != rows_after(keys, 0L, present - 1L))
  ends <- c(download(changes), present)
  distinct <- cells_at(keys, ends)
  levels <- as.character(download(distinct))
  if (!anyDuplicated(levels)) {
    codes <- fill_where(cpp_count_preceding(distinct, key, TRUE), is.na(key), NA)
    new_grouping(codes, list(levels), sizes = diff(c(0L, ends)), rows = sorted[[2L]])
  }
}

# As recalled(), but a factor that cut() made gives its codes.
recalled_codes <- function(x) {
  origin <- if (is.factor(x)) cpp_origin(x)
  if (is.null(origin)) {
    return(recalled(x))
  }
  cpp_construct(x, length(x), origin$type, origin$family, origin$context)
}

codes_beside <- function(factor, like) {
  codes <- recalled_codes(factor)
  if (is_beside(codes, like)) codes else key_beside(as.integer(factor), like)
}

# table() leaves out levels that read as missing, where the others keep them.
grouping_of_factor <- function(key, like) {
  if (nlevels(key) > 0L && !any(c(NA, "NaN") %in% levels(key))) {
    new_grouping(codes_beside(key, like), list(levels(key)))
  }
}

grouping_of_key <- function(key, like) {
  key <- recalled(key, as_double = TRUE)
  if (is.complex(key)) {
    NULL
  } else if (is_dense(key)) {
    key <- flattened(key)
    if (is_beside(key, like)) grouping_of_few(key) %or% grouping_by_sorting(key)
  } else if (is.factor(key) || is.atomic(key) && !is.object(key)) {
    grouping_of_factor(as.factor(key), like)
  }
}

# The combinations of a list of keys, each with a value for each cell of `like`. NULL for keys that
# base R must make sense of. `counts_na` is table()'s `useNA`.
grouping <- function(keys, like, counts_na = "no") {
  size <- length(like)
  if (!all(is_sortable(like), length(keys) > 0L, size > 0L, lengths(keys) == size)) {
    return(NULL)
  }
  each <- lapply(keys, grouping_of_key, like)
  if (any(vapply(each, is.null, NA))) {
    return(NULL)
  }
  if (counts_na != "no") each <- lapply(each, with_na_level, is_always = counts_na == "always")
  if (prod(vapply(each, `[[`, 0, "count")) < 2^30) {
    groups <- Reduce(crossed_groupings, each)
    names(groups$levels) <- names(keys)
    groups
  }
}

crossed_groupings <- function(a, b) {
  new_grouping(a$codes + as.integer(a$count) * (b$codes - 1L), c(a$levels, b$levels))
}

with_na_level <- function(groups, is_always) {
  if (!is_always && !anyNA(groups$codes)) {
    return(groups)
  }
  codes <- fill_where(groups$codes, is.na(groups$codes), as.integer(groups$count) + 1L)
  new_grouping(codes, list(c(groups$levels[[1L]], NA)))
}

# A base vector with a value for each group that has any, by a reducer.
reduce_groups <- function(reducer, x, groups, na.rm = FALSE) {
  sizes <- sizes_of(groups)
  is_sum <- reducer %in% c("sum", "mean") && is_floating(x)
  sums <- if (is_sum) to_base(cpp_bin_totals(groups$codes, groups$count, as_column_matrix(x)))
  if (!is.null(sums) && all(is.finite(sums))) {
    return((if (reducer == "mean") c(sums) / sizes else c(sums))[sizes > 0L])
  }
  sorted <- as_column_matrix(cells_at(x, rows_of(groups)))
  starts <- c(0L, cumsum(sizes[sizes > 0L]))
  c(download(cpp_reduce_groups(reducer, sorted, starts, max(sizes), na.rm)))
}

# Each value's own, of those `values` for the groups that have any.
spread_over <- function(groups, values, like) {
  all <- replace(rep(values[NA_integer_], groups$count), sizes_of(groups) > 0L, values)
  type <- if (is.double(all)) floating_type_of(list(like)) else typeof(all)
  all <- construct(all, length(all), NULL, type, family_of(like), cpp_context(like))
  cells_at(all, groups$codes)
}

missing_in_groups <- function(x, groups) {
  if (anyNA(x)) reduce_groups("integer_sum", is.na(x), groups) else 0L
}

group_lengths <- function(groups) sizes_of(groups)[sizes_of(groups) > 0L]

# It takes two passes, and the first one's rounding is taken out again.
group_variances <- function(x, groups, na.rm = FALSE) {
  x <- as_floating(x)
  missing <- missing_in_groups(x, groups)
  counts <- group_lengths(groups) - missing
  deviations <- x - spread_over(groups, reduce_groups("mean", x, groups, TRUE), x)
  deviations <- fill_where(deviations, is.na(x), 0)
  squares <- reduce_groups("sum", deviations^2, groups)
  if (!any(is.infinite(squares))) {
    squares <- pmax(squares - reduce_groups("sum", deviations, groups)^2 / counts, 0)
    replace(squares / (counts - 1L), counts < 2L | !na.rm & missing > 0L, NA)
  }
}

group_medians <- function(x, groups, na.rm = FALSE) {
  missing <- missing_in_groups(x, groups)
  sizes <- group_lengths(groups)
  counts <- replace(sizes - missing, sizes == missing | !na.rm & missing > 0L, NA)
  sorted <- order_by(list(groups$codes, x), TRUE, c(FALSE, FALSE))
  at <- function(places) download(cells_at(x, cells_at(sorted, cumsum(sizes) - sizes + places)))
  low <- at((counts + 1L) %/% 2L)
  is_even <- !is.na(counts) & counts %% 2L == 0L
  if (any(is_even)) low[is_even] <- base::rowMeans(cbind(low, at(counts %/% 2L + 1L)))[is_even]
  low
}

# Each gives a base vector for the groups that have values, or NULL where base R would warn.
group_functions <- c(
  sapply(c("mean", "prod"), function(reducer) {
    function(x, groups, na.rm = FALSE) reduce_groups(reducer, x, groups, na.rm)
  }),
  sapply(c("any", "all"), function(reducer) {
    function(x, groups, na.rm = FALSE) if (!is_floating(x)) reduce_groups(reducer, x, groups, na.rm)
  }),
  sapply(c("min", "max"), function(reducer) {
    function(x, groups, na.rm = FALSE) {
      values <- reduce_groups(reducer, x, groups, na.rm)
      if (!na.rm || !anyNA(values)) values
    }
  }),
  sum = function(x, groups, na.rm = FALSE) {
    if (is_floating(x)) {
      return(reduce_groups("sum", x, groups, na.rm))
    }
    sums <- reduce_groups("wide_integer_sum", x, groups, na.rm)
    if (!any(abs(sums) > .Machine$integer.max, na.rm = TRUE)) as.integer(sums)
  },
  length = function(x, groups) group_lengths(groups),
  var = group_variances, median = group_medians,
  sd = function(...) if (!is.null(variances <- group_variances(...))) sqrt(variances)
)

# Floats are added up as doubles, as they would be on the host.
values_to_group <- function(x) flattened(widened(x) %or% x)

# What that function gives for each group, or NULL.
by_group <- function(name, x, groups, ...) {
  if (!is.null(groups) && sum(sizes_of(groups)) > 0L) {
    unless_out_of_memory(group_functions[[name]](values_to_group(x), groups, ...))
  }
}

# The name of `f` if it is one of them, and takes the arguments in `...`.
group_function_name <- function(.f, ...) {
  name <- if (is.function(.f)) name_among(.f, names(group_functions))
  takes_flag <- !is.null(name) && name != "length" && identical(...names(), "na.rm")
  if (...length() == 0L || takes_flag && is_flag(..1)) name
}

tapplied <- function(X, INDEX, FUN, ..., default, simplify) {
  name <- group_function_name(FUN, ...)
  if (!all(!is.null(name), isTRUE(simplify), all_cellwise(list(X)), length(default) == 1L)) {
    return(NULL)
  }
  x <- key_beside(X, INDEX)
  groups <- grouping(if (is.list(INDEX)) as.list(INDEX) else list(INDEX), x)
  values <- by_group(name, x, groups, ...)
  if (!is.null(values)) {
    blank <- if (is.na(default)) values[NA_integer_] else default
    result <- array(blank, lengths(groups$levels, FALSE), groups$levels)
    replace(result, sizes_of(groups) > 0L, values)
  }
}

declare("tapply", tapplied, operands = 2L, takes = any_rank, vectors = "host")

declare("ave", takes = any_rank, vectors = "like_input", function(x, ..., FUN) {
  name <- group_function_name(FUN)
  keys <- if (...length() == 0L) list(cpp_broadcast(1L, x, length(x), FALSE)) else list(...)
  # interaction() takes these for its own arguments.
  is_usual <- !is.null(name) && !any(names(keys) %in% c("drop", "sep", "lex.order"))
  groups <- if (is_usual) grouping(keys, x)
  # Base R also calls the function on empty groups.
  if (is.null(groups) || name %in% c("min", "max") && any(sizes_of(groups) == 0L) ||
    has_clashing_levels(groups)) {
    return(NULL)
  }
  values <- by_group(name, x, groups)
  if (!is.null(values)) {
    cells <- list(is.na(groups$codes), flattened(x), spread_over(groups, values, x))
    shaped_as(cpp_map("ifelse", cells, length(x)), x)
  }
})

# interaction() merges the combinations whose names are the same, such as 1 and 5.5, and 1.5 and 5.
has_clashing_levels <- function(groups) {
  length(groups$levels) > 1L && any(grepl(".", unlist(groups$levels), fixed = TRUE)) &&
    anyDuplicated(do.call(paste, c(unname(expand.grid(groups$levels)), sep = "."))) > 0L
}
