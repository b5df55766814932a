# Seeded random programs over four matrices. Their numbers stay exact, so results must be the same.

random_data <- function(rows, cols) {
  cells <- function(values) matrix(sample(values, rows * cols, TRUE), rows, cols)
  list(
    A = cells(c(-3:3, 0.5, NA)), B = cells(c(-3:3, Inf)), C = cells(c(-2:2, NA)),
    D = cells(c(TRUE, FALSE, NA))
  )
}

pick <- function(choices) choices[[sample.int(length(choices), 1L)]]

random_name <- function() as.name(pick(c("A", "B", "C", "D")))

random_subscript <- function(extent) {
  some <- sample.int(extent, min(extent, 3L), TRUE)
  pick(list(some, -some, seq_len(extent) %% 2 == 0, c(0L, some), integer()))
}

random_expression <- function(depth) {
  if (depth == 0L) {
    return(random_name())
  }
  x <- random_expression(depth - 1L)
  other <- pick(list(random_name(), 2, -1L))
  pick(list(
    call(pick(c("+", "-", "*", ">", "==", "&", "pmax")), x, other),
    call(pick(c("-", "abs", "is.na", "floor")), x),
    bquote(t(t(.(x)) - 1L)),
    bquote(.(x) - rowSums(is.na(.(random_name()))))
  ))
}

# What code that knows nothing of gpumat does with an object: it reads, copies attributes onto a
# fresh vector, writes into a duplicate, and changes dimensions and types.
foreign_statement <- function(rows, cols) {
  target <- random_name()
  source <- random_name()
  call("via_host", pick(list(
    bquote(seen <- c(seen, base::colSums(is.na(.(source))), .subset(.(source), 2L))),
    bquote(.(target) <- stats::punif(.(source), -4, 4) * 8),
    bquote(.(target) <- stats::punif(.(source), -4, 4)),
    bquote(.(target) <- `storage.mode<-`(.(source), "double")),
    bquote(.(target) <- with_first_cell(.(source), 2L)),
    bquote(.(target) <- t(`attr<-`(.(source), "dim", .(as.integer(c(cols, rows)))))),
    bquote(.(target) <- `attr<-`(`attr<-`(.(source), "dim", NULL) * 2L, "dim", dim(.(source)))),
    bquote(.(target) <- `attributes<-`(as.vector(.(source)) - 1L, attributes(.(target))))
  )))
}

# R's own C code makes the duplicate and writes to it, since unclass() has turned off dispatch.
with_first_cell <- function(x, value) {
  cells <- unclass(x)
  cells[seq_len(min(1L, length(x)))] <- value
  class(cells) <- oldClass(x)
  cells
}

random_statement <- function(rows, cols) {
  target <- random_name()
  i <- random_subscript(rows)
  j <- random_subscript(cols)
  cells <- random_subscript(rows * cols)
  pick(list(
    bquote(.(target) <- .(random_expression(2L))),
    bquote(.(target) <- .(random_name())),
    bquote(.(target)[.(i), .(j)] <- .(pick(list(1L, NA, 0.5)))),
    bquote(.(target)[.(i), ] <- .(random_name())[.(i), , drop = FALSE]),
    bquote(.(target)[is.na(.(random_name()))] <- 0L),
    bquote(.(target) <- through_view(.(target), .(random_name()))),
    bquote(.(target) <- by_residues(.(random_name()) %*% crossprod(is.na(.(random_name()))))),
    bquote(.(target) <- .(target)[order(rowSums(is.na(.(random_name())))), , drop = FALSE]),
    bquote(.(target) <- stored(.(random_expression(1L)))),
    bquote(.(target) <- through_complex(.(random_name()))),
    bquote(.(target) <- through_array(.(random_name()))),
    bquote(seen <- c(seen, sort(.(target)), exp(pbinom(.(target), 0, 1, log.p = TRUE))[], choose(
      is.na(.(target)) + 2L, 2
    )[], if (.(rows * cols > 0)) filter(is.na(.(target)), -1, "recursive")[])),
    bquote(.(target) <- through_lines(.(random_name()))),
    bquote(seen <- c(seen, sum(.(target) > 0, na.rm = TRUE), .(target)[.(cells)]))
  ))
}

# Marks the corner of `x` where `y` is missing: on a device, by writing through a view.
through_view <- function(x, y) {
  if (length(x) == 0L) {
    return(x)
  }
  rows <- seq_len(ceiling(nrow(x) / 2))
  marks <- is.na(y)[rows, , drop = FALSE]
  if (!isS4(x)) {
    x[rows, ] <- to_base(marks)
    return(x)
  }
  x <- deepcopy(x)
  corner <- block(x, 1, length(rows), 1, ncol(x))
  corner[] <- marks
  deepcopy(x)
}

# Each counts where `x` is missing, by the long way round.
through_complex <- function(x) {
  z <- is.na(x) * 1i
  if (length(x) == 0L) Im(z) else round(Im(mvfft(mvfft(z), TRUE)) / nrow(x)) + 0
}

through_lines <- function(x) {
  marks <- is.na(x) + 0L
  if (length(x) == 0L) {
    return(marks)
  }
  counts <- apply(marks, 2, function(v) cumsum(rev(v)) - max(v))
  marks + c(counts) + c(tapply(marks, c(row(x)), sum))
}

through_array <- function(x) {
  members <- aperm(`dim<-`(is.na(x), c(dim(x), 1L)), c(3, 2, 1))
  counts <- if (isS4(x)) batchProduct(2, members) else members * 2
  t(`dim<-`(counts, rev(dim(x))))
}

expect_random_program <- function(seed, steps = 8L, shape = NULL, in_families = names(families),
                                  foreign_share = 0) {
  withr::local_seed(seed)
  shape <- shape %or% pick(list(c(4, 3), c(1, 5), c(7, 1), c(0, 3), c(33, 34)))
  helpers <- c(
    list(seen = NULL, with_first_cell = with_first_cell),
    mget(c("through_view", "through_complex", "through_array", "through_lines"), inherits = TRUE),
    operation_helpers[c("by_residues", "stored")]
  )
  data <- c(random_data(shape[1], shape[2]), helpers)
  statements <- lapply(seq_len(steps), function(step) {
    is_foreign <- foreign_share > 0 && runif(1L) < foreign_share
    (if (is_foreign) foreign_statement else random_statement)(shape[1], shape[2])
  })
  # Where NA meets NaN, base R leaves the result to the processor.
  result <- quote(lapply(list(A, B, C, D, c(seen, 0)), function(x) replace(x[], is.na(x[]), NA)))
  program <- call("list", as.call(c(as.name("{"), statements, result)))
  # `attributes<-` gives a base object, which then reads the device objects beside it.
  on_host <- paste0("attributes<-", if (prod(shape) == 0) "|pmax")
  expect_lines_like_base(data, lines = list(program), in_families = in_families, on_host = on_host)
}

# A and B are its arguments, and C and D lie outside. All of them change between its calls.
expect_random_program_compiles <- function(seed, shape = NULL) {
  withr::local_seed(seed)
  shape <- shape %or% pick(list(c(4, 3), c(1, 5), c(7, 1), c(0, 3), c(33, 34)))
  statements <- list()
  while (length(statements) < 6L) {
    statement <- random_statement(shape[1], shape[2])
    is_pure <- !any(grepl("through_|by_residues|stored", all.names(statement)))
    if (is_pure) statements <- c(statements, statement)
  }
  result <- quote(list(A, B, C, D, c(seen, 0)))
  scope <- list2env(list(seen = NULL), parent = globalenv())
  program <- as.call(c(as.name("{"), statements, result))
  f <- as.function(c(formals(function(A, B) NULL), program), scope)
  rounds <- lapply(c("vcl", "vcl", "gpu"), function(family) {
    lapply(random_data(shape[1], shape[2]), wrap, family)
  })
  expect_as_uncompiled(f, replays = 3, info = seed, function(f) {
    lapply(rounds, function(data) {
      list2env(data[c("C", "D")], scope)
      lapply(f(data$A, data$B), function(x) list(class(x), replace(x[], is.na(x[]), NA)))
    })
  })
}
