# One object of each kind that the stored form must carry. fixtures/format-*.rds hold this list.
objects_to_save <- function() {
  a <- saved_values()$double
  parent <- vclMatrix(a)
  list(
    double = vclMatrix(a), float = gpuMatrix(a, type = "float"),
    integer = vclMatrix(saved_values()$integer), logical = gpuVector(saved_values()$logical),
    transposed = t(vclMatrix(a)), empty = vclMatrix(0, 0, 3), parent = parent,
    view = block(parent, 2, 3, 2, 3)
  )
}

saved_values <- function() {
  a <- labelled(matrix(c(0.5, NA, NaN, Inf, -2, 0:6), 3))
  list(
    double = a, float = a, integer = matrix(c(NA, -2:2), 2),
    logical = c(a = TRUE, b = NA, c = FALSE), transposed = t(a), empty = matrix(0, 0, 3),
    parent = a, view = a[2:3, 2:3]
  )
}

expect_saved_objects <- function(loaded) {
  if (has_double()) expect_identical(lapply(loaded, class), lapply(objects_to_save(), class))
  for (name in names(loaded)) {
    expect_same(loaded[[name]], saved_values()[[name]], name)
    expect_same(is.finite(loaded[[name]]), is.finite(saved_values()[[name]]), name)
  }
  loaded$view[1, 1] <- 99
  expect_identical(loaded$parent[2, 2], 99)
}

# fixtures/sparse-1.rds holds this as a vclSparseMatrix of each of its types.
saved_sparse_values <- function() labelled(rbind(c(0, 1.5, 0, NA), 0, c(-2, 0, 0, 4)))
