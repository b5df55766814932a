#' Many small matrix problems at once
#'
#' An [array][vclArray] of three dimensions is a batch of matrices, along the last. Each function
#' does for every member what the base function does for one matrix, all in one launch. A matrix is
#' recycled over the batch, and a vector is a matrix of one column. They suit members of up to a few
#' hundred rows, and are fastest up to about 40. Members that are too large for one short launch are
#' factored in turn, as single matrices are.
#'
#' | Function | For each member |
#' |---|---|
#' | `batchProduct(a, b)` | `a %*% b` |
#' | `batchCrossprod(a, b)` | `crossprod(a, b)` |
#' | `batchSolve(a, b)` | `solve(a, b)` |
#' | `batchChol(a)` | `chol(a)`, which reads the upper triangle |
#' | `batchDeterminant(a)` | `determinant(a)` |
#' | `batchEigen(a)` | `eigen(a, symmetric = TRUE)`, which reads the lower triangle |
#'
#' @param a,b Real arrays or matrices, on a device or not. Without `b`, `batchCrossprod()` takes `a`
#'   twice, and `batchSolve()` inverts it.
#' @param singular What a member gives that is singular, exactly or to rounding, or is not positive
#'   definite for `batchChol()`, or is not finite. For `batchEigen()` only the last counts.
#'   `"error"` is a `gpumat_numeric_error` that names the first, and has the numbers of all in its
#'   field `members`. `"NA"` is `NA` for that member.
#' @param logarithm,only.values As in [determinant()] and [eigen()].
#' @return A device array. `batchDeterminant()` gives a list of base vectors, `modulus` and `sign`,
#'   which are `NA` for a member that is not finite. `batchEigen()` gives a list of `values`, a
#'   device matrix with a column for each member, and the array of `vectors`.
#' @examplesIf nrow(listContexts()) > 0
#' # A bootstrap of a regression: 500 resamples, each with its own design.
#' set.seed(1)
#' rows <- sample(32, 32 * 500, replace = TRUE)
#' design <- vclMatrix(cbind(1, mtcars$wt, mtcars$hp / 100))[rows, ]
#' x <- aperm(vclArray(design, c(32, 500, 3)), c(1, 3, 2))
#' y <- vclArray(mtcars$mpg[rows], c(32, 1, 500))
#' coefficients <- batchSolve(batchCrossprod(x), batchCrossprod(x, y))
#' apply(coefficients, 1, sd)
#' @name batches
NULL

# Base data as a floating device vector, where `like` is if that is on a device.
cells_beside <- function(x, like) {
  if (!is_dense(like)) {
    return(construct(x, length(x), NULL, resolve_type(NULL, 0), "vcl", open_context()))
  }
  construct(x, length(x), NULL, floating_type_of(list(like)), family_of(like), cpp_context(like))
}

# Its `cells` on a device, and its three dimensions and their labels.
as_batch <- function(x, name, like) {
  is_ready <- is_device_array(x) && !is.complex(x)
  if (!is_ready) x <- as_operand(x, name)
  shape <- if (is_ready) cpp_dim(x) else extents(x)
  if (length(shape) > 3L) abort("shape", "`%s` has %d dimensions, and not 3.", name, length(shape))
  labels <- c(cpp_labels(x), list(NULL, NULL, NULL))[1:3]
  if (!is_ready && !is_device(x)) x <- cells_beside(x, like)
  list(cells = x, shape = c(shape, 1L, 1L)[1:3], labels = labels)
}

# Both, with their shared `count` and the labels of the `members`. Axis `inner` of `a` goes with
# the rows of `b`.
as_batches <- function(a, b, inner) {
  like <- a
  a <- as_batch(a, "a", b)
  b <- as_batch(b, "b", like)
  counts <- c(a$shape[3L], b$shape[3L])
  if (a$shape[inner] != b$shape[1L] || (counts[1L] != counts[2L] && all(counts != 1L))) {
    text <- "non-conformable batches: `a` is %s, but `b` is %s."
    abort("shape", text, format_extents(a$shape), format_extents(b$shape))
  }
  count <- counts[if (counts[1L] == 1L) 2L else 1L]
  is_named <- counts == count & c(!is.null(a$labels[[3L]]), !is.null(b$labels[[3L]]))
  members <- if (is_named[1L]) a$labels[3L] else if (is_named[2L]) b$labels[3L] else list(NULL)
  list(a = a, b = b, count = count, members = members)
}

zeros_like_batch <- function(batch, shape) {
  x <- batch$cells
  construct(0, prod(shape), NULL, floating_type_of(list(x)), family_of(x), cpp_context(x))
}

batch_product <- function(a, b, is_crossed) {
  cpp_batch_product_bare(a, b, is_crossed) %or% checked_batch_product(a, b, is_crossed)
}

checked_batch_product <- function(a, b, is_crossed) {
  both <- as_batches(a, b, 2L - is_crossed)
  a <- both$a
  b <- both$b
  shape <- c(a$shape[1L + is_crossed], b$shape[2L], both$count)
  labels <- c(a$labels[1L + is_crossed], b$labels[2L], both$members)
  if (any(shape == 0L, b$shape == 0L)) {
    return(with_dim(zeros_like_batch(a, shape), shape, labels))
  }
  cpp_batch_product(a$cells, b$cells, shape, any_labels(labels), b$shape[1L], is_crossed)
}

#' @rdname batches
#' @export
batchProduct <- function(a, b) batch_product(a, b, FALSE)

#' @rdname batches
#' @export
batchCrossprod <- function(a, b = a) batch_product(a, b, TRUE)

square_batch <- function(batch) {
  if (batch$shape[1L] != batch$shape[2L] || batch$shape[1L] == 0L) {
    text <- "The members of `a` must be square and not empty, but it is %s."
    abort("shape", text, format_extents(batch$shape))
  }
  batch
}

# The results of a factorisation, each with a column for a member.
factored <- function(what, a, b, singular, members = a$labels[[3L]]) {
  wants_error <- check_choice(singular[1L], c("error", "NA"), name = "singular") == "error"
  if (length(a$cells) == 0L || (!is.null(b) && length(b$cells) == 0L)) {
    return(rep(list(zeros_like_batch(a, 0L)), 2L))
  }
  found <- cpp_batch_factor(what, a$cells, b$cells, a$shape[1L], b$shape[2L] %or% 0L)
  if (length(found) == 0L) found <- factored_in_turn(what, a, b)
  if (wants_error && cpp_reduce("any", found[[1L]], FALSE)) {
    refuse_members(as.vector(found[[1L]]), what, a$shape[1L], members)
  }
  found[-1L]
}

# The `failures` are those of inst/kernels/batch_team.cl.
refuse_members <- function(failures, what, side, names) {
  members <- which(failures != 0L)
  first <- members[1L]
  cause <- if (failures[first] < 0L) {
    "has missing or infinite values"
  } else if (what == "chol" && failures[first] > side) {
    "is not positive definite"
  } else if (what == "chol") {
    sprintf("has a leading minor of order %d that is not positive definite", failures[first])
  } else {
    paste("is", if (failures[first] > side) "computationally" else "exactly", "singular")
  }
  message <- sprintf(
    'Member %d%s of `a` %s, and %d in all fail. Use singular = "NA" to go on without them.',
    first, if (is.null(names)) "" else sprintf(' ("%s")', names[first]), cause, length(members)
  )
  signal_error("numeric", message, list(members = members))
}

#' @rdname batches
#' @export
batchSolve <- function(a, b, singular = c("error", "NA")) {
  if (missing(b)) {
    a <- square_batch(as_batch(a, "a", NULL))
    return(with_dim(factored("solve", a, NULL, singular)[[1L]], a$shape, a$labels[c(2L, 1L, 3L)]))
  }
  both <- as_batches(a, b, 1L)
  cells <- factored("solve", square_batch(both$a), both$b, singular, both$members[[1L]])[[1L]]
  labels <- c(both$a$labels[2L], both$b$labels[2L], both$members)
  with_dim(cells, c(both$b$shape[1:2], both$count), labels)
}

#' @rdname batches
#' @export
batchChol <- function(a, singular = c("error", "NA")) {
  a <- square_batch(as_batch(a, "a", NULL))
  with_dim(factored("chol", a, NULL, singular)[[1L]], a$shape, a$labels)
}

#' @rdname batches
#' @export
batchDeterminant <- function(a, logarithm = TRUE) {
  a <- square_batch(as_batch(a, "a", NULL))
  both <- matrix(as.vector(factored("determinant", a, NULL, "NA")[[1L]]), 2L)
  modulus <- if (check_flag(logarithm)) both[1L, ] else exp(both[1L, ])
  sign <- replace(as.integer(both[2L, ]), is.na(modulus), NA)
  lapply(list(modulus = modulus, sign = sign), setNames, a$labels[[3L]])
}

#' @rdname batches
#' @export
batchEigen <- function(a, only.values = FALSE, singular = c("error", "NA")) {
  a <- square_batch(as_batch(a, "a", NULL))
  found <- factored(if (check_flag(only.values)) "eigenvalues" else "eigen", a, NULL, singular)
  list(
    values = with_dim(found[[1L]], a$shape[-1L], c(list(NULL), a$labels[3L])),
    vectors = if (!only.values) with_dim(found[[2L]], a$shape, c(list(NULL, NULL), a$labels[3L]))
  )
}
