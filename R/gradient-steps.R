# Steps that only the rules of derivatives take. Each is a known function, of plain or device data.

#' @include gradient-rules.R
NULL

# As ifelse(), but it recycles `test` too, takes NA for FALSE, and never waits for the device.
chosen <- function(test, yes, no) {
  operands <- list(test, yes, no)
  model <- model_operand(c(Filter(is.array, operands), operands))
  if (is.null(Find(is_dense, operands))) {
    return(with_dim(base::ifelse(rep_len(test %in% TRUE, length(model)), yes, no), dim(model)))
  }
  test <- if (is_dense(test)) map_op("is_true", test) else test %in% TRUE
  with_dim(map_op("ifelse", test, yes, no, extents = extents(model)), dim(model))
}

declare_rule("chosen", by_partials(function(test, yes, no) {
  list(yes = test, no = is.na(test) | !test)
}))

# `x * y`, which is 0 wherever `x` is.
masked_product <- function(x, y) chosen(x == 0, 0, x * y)

declare_rule("masked_product", by_slopes(function(g, out, x, y) {
  list(x = masked_product(g, filled(y, out)), y = masked_product(filled(x, out), g))
}))

# `x` recycled to the shape of `like`, down its columns or else along its rows.
filled <- function(x, like, byrow = FALSE) {
  beside <- Find(is_dense, list(like, x))
  cells <- if (!is.null(beside)) {
    cpp_broadcast(if (is_dense(x)) flattened(x) else c(x), beside, extents(like), byrow)
  } else if (byrow) {
    rep(as.vector(x), each = nrow(like), length.out = length(like))
  } else {
    rep_len(as.vector(x), length(like))
  }
  with_dim(cells, dim(like))
}

declare_rule("filled", by_slopes(function(g, x, like, byrow = FALSE) {
  list(x = if (byrow) colSums(g) else g, like = NULL)
}))

# The cells of `x` with the shape, labels, type and place of `like`.
placed_as <- function(x, like) {
  if (!is_dense(like)) {
    kept <- attributes(like)[intersect(c("dim", "dimnames", "names"), names(attributes(like)))]
    return(`attributes<-`(as.vector(x), kept))
  }
  cells <- cpp_construct(x, extents(like), typeof(like), family_of(like), cpp_context(like))
  with_dim(cells, dim(like), labels_of(like))
}

declare_rule("placed_as", by_slopes(function(g, x, like) list(x = g, like = NULL)))

# A matrix of `size` rows, each the sum of the rows of `x` that have its number in `positions`.
# Those with 0 or NA go nowhere.
sums_at <- function(x, positions, size) {
  groups <- chosen(is.na(positions), 0L, positions) + 1L
  groups <- if (is_dense(groups) && is_dense(x)) flattened(groups) else as.vector(groups)
  sums <- rowsum(x, groups)
  totals <- matrix(0, size + 1L, ncol(sums))
  if (is_dense(sums)) totals <- back_on_device(totals, list(sums))
  totals[as.integer(rownames(sums)), ] <- sums
  totals[-1L, , drop = FALSE]
}

declare_rule("sums_at", by_slopes(function(g, x, positions, size) {
  list(x = rbind(0, g)[as.vector(chosen(is.na(positions), 0L, positions)) + 1L, , drop = FALSE])
}))

# Where rowsum() has put each value of `group`.
rows_of_groups <- function(names, group) match(as.vector(group), names)

positions_by_group <- function(size, group) split(seq_len(size), group)
