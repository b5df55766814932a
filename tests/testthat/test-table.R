# Every row of the table of functions, for each kind, rank and type of operand.
skip_without_device()
skip_on_cran()
skip_if_not_installed("Matrix")
withr::local_seed(1)

# How a row is called, unless that is with `x` alone. `b` has a value for each row of `x`.
with_arguments <- alist(
  Arith = x * 2L - x, Compare = x > 1L, Logic = x & TRUE, Math = sqrt(x), Math2 = round(x / 3, 1),
  Complex = Mod(x), Summary = range(x), `[` = x[2:3], `[[` = x[[2]], `[<-` = replace(x, 2, 7L),
  `[[<-` = `[[<-`(x, 2, value = 7L), `dim<-` = `dim<-`(x, c(1, length(x))), `%*%` = x %*% b,
  `dimnames<-` = `dimnames<-`(x, NULL), `names<-` = `names<-`(x, NULL), `%o%` = x %o% 1:2,
  `length<-` = `length<-`(x, 2), `diag<-` = `diag<-`(x, value = 0L), apply = apply(x, 1, max),
  sweep = sweep(x, 1, b, "*"), outer = outer(x, 1:2, "+"), kronecker = kronecker(x, diag(2)),
  ifelse = ifelse(x > 1L, x, 0L), pmax = pmax(x, 2L), pmin = pmin(x, 2L), which = which(x > 1L),
  rep = rep(x, 2), rep.int = rep.int(x, 2), rep_len = rep_len(x, 5), cbind = cbind(x, 1L),
  rbind = rbind(x, 1L), rowsum = rowsum(x, b %% 2), findInterval = findInterval(x, 0:2),
  max.col = max.col(x, "first"), convolve = convolve(x, x), all.equal = all.equal(x, x),
  backsolve = backsolve(x, b), forwardsolve = forwardsolve(x, b), solve = solve(x, b),
  qr.solve = qr.solve(x, b), mahalanobis = mahalanobis(x, b, diag(3)), cut = cut(x, 0:9),
  tapply = tapply(x, x > 1L, sum), table = table(x), cov.wt = cov.wt(x)$center,
  split = split(x, 1), embed = embed(x, 2), p.adjust = p.adjust(x / 9), qr = qr(x)$rank,
  eigen = eigen(x)$values, svd = svd(x, 0, 0)$d, prcomp = prcomp(x)$sdev[1:2], dist = c(dist(x)),
  as.dist = c(as.dist(x)), lm.fit = lm.fit(x, b)$fitted.values, qr.Q = qr.Q(qr(x)),
  lm.wfit = lm.wfit(x, b, b)$fitted.values, qr.R = qr.R(qr(x)), qr.X = qr.X(qr(x)),
  filter = as.vector(filter(x, 2:1)), acf = c(acf(x, 1, "covariance", FALSE)$acf)
)
for (name in grep("^qr[.][cqrf]", names(function_table), value = TRUE)) {
  with_arguments[[name]] <- call(name, quote(qr(x)), quote(b))
}
for (name in special_functions) with_arguments[[name]] <- call(name, quote(x), 3)
for (name in distribution_functions) {
  first <- if (startsWith(name, "q")) quote(x / 9) else quote(x)
  needed <- Filter(is.name, formals(name)[-1L][names(formals(name))[-1L] != "ncp"])
  parameters <- c(size = 9, prob = 0.5, mu = NA)[names(needed)]
  parameters <- replace(parameters, !names(needed) %in% c("size", "prob", "mu"), 3)
  with_arguments[[name]] <- as.call(c(as.name(name), first, unname(na.omit(parameters))))
}

# These draw, keep their call or their input's class, or are tested where their arguments are.
left_out <- c(
  "plot", "barplot", "boxplot", "contour", "hist", "image", "lines", "pairs", "persp", "points",
  "qqnorm", "density", "t.test", "aggregate", "by", "merge", "relist", "typeof", "as.POSIXct",
  "as.POSIXlt", "as.Date", "na.fail"
)

cells <- c(4, 1, 0, 1, 5, 2, 0, 2, 8)
inputs <- list(
  vector = c(a = 4, b = 1, c = 2), matrix = labelled(matrix(cells, 3)),
  array = array(cells, c(3, 2, 2), list(letters[1:3], NULL, c("u", "v")))
)

# A vector stays on the device if the function keeps the kind that it is given.
keeping_vectors <- c(
  "cumsum", "cumprod", "cummax", "cummin", "rev", "rep", "diff", "p.adjust", "convolve", "ave",
  "proportions", "prop.table"
)
giving_device_vectors <- c(
  "c", "drop", "dim<-", "names<-", "dimnames<-", "length<-", "[<-", "[[<-", "fft"
)
giving_base_matrices <- c(
  "as.matrix", "as.array", "duplicated", "lengths", "xtfrm", "mtfrm", "rep_len", "rep.int",
  "tapply"
)

belongs_on_device <- function(name, want, input) {
  if (!all_cellwise(list(want)) || name %in% giving_base_matrices) {
    return(FALSE)
  }
  is_cellwise <- !is.null(function_table[[name]]$cell_extents)
  is.array(want) || is_cellwise || name %in% giving_device_vectors ||
    name %in% keeping_vectors && is.null(dim(input))
}

attempt <- function(code, x) {
  scope <- list(x = x, b = c(1, 2, 3))
  tryCatch(suppressMessages(suppressWarnings(eval(code, scope, globalenv()))), error = identity)
}

# What is wrong with one call on one object.
problems_of <- function(name, input, x, tolerance) {
  code <- with_arguments[[name]] %or% call(name, quote(x))
  want <- attempt(code, input)
  got <- attempt(code, x)
  is_placed <- is_distributed(x) || inherits(want, "error") || inherits(got, "error") ||
    is_ours(got) == belongs_on_device(name, want, input)
  plain <- if (is_ours(got)) got[] else got
  # Only a dense object has all of base R's types and attributes.
  if (!is_dense(x) && all_cellwise(list(plain, want))) {
    same_form <- function(x) array(x + 0, dim(x) %or% length(x))
    plain <- same_form(plain)
    want <- same_form(want)
  }
  c(differences(plain, want, tolerance), if (!is_placed) "is in the wrong place")
}

expect_table_holds <- function(input, x, known = NULL) {
  tolerance <- 100 * tolerance_for(if (typeof(x) == "float" || !has_double()) "float" else "double")
  names <- setdiff(sort(names(function_table)), c(left_out, known))
  problems <- unlist(sapply(names, problems_of, input, x, tolerance, simplify = FALSE))
  expect(is.null(problems), paste(c(class(x), paste(names(problems), problems)), collapse = "\n"))
}

# All laws share one definition, and each type of each costs a build.
in_one_type <- if (!is_thorough()) {
  grep("lnorm|cauchy|unif|weibull|geom|hyper|[pq]nbinom", distribution_functions, value = TRUE)
}

for (rank in names(inputs)) {
  test_that(paste("each function of a dense", rank, "is base R's, and in its place"), {
    types <- c("double", "integer", "logical", "dcomplex", if (is_thorough()) "float")
    for (type in device_types(if (rank == "matrix") c(types, "float") else types)) {
      input <- in_base_type(inputs[[rank]], type)
      x <- wrap(input, if (rank == "vector") "gpu" else "vcl", type)
      expect_table_holds(input, x, if (type != device_types()[1L]) in_one_type)
    }
  })
}

test_that("so is each function of a sparse matrix", {
  # Its summary is Matrix's.
  expect_table_holds(inputs$matrix, vclSparseMatrix(inputs$matrix), "summary")
})

test_that("so is each function of a distributed matrix, and none escapes the policy", {
  x <- clusterMatrix(local_cluster("PSOCK", 1), inputs$matrix)
  # These would not be distributed by rows, and are refused.
  expect_table_holds(inputs$matrix, x, c("t", "tcrossprod", "[", "prcomp"))
  withr::local_options(gpumat.fallback = "strict")
  for (code in alist(median(x), cumsum(x), apply(x, 1, max), fft(x), x[1, 1] <- 0, rbind(x, 1))) {
    expect_error(eval(code), class = "gpumat_fallback_error", info = deparse1(code))
  }
  expect_s4_class(qnorm(x / 9), "clusterMatrix")
})

test_that("a watcher sees every primitive, and no kernel runs outside one", {
  seen <- character()
  in_primitives <- 0
  cpp_exchange_watcher(function(name, operands, result, settings) {
    seen <<- c(seen, name)
    in_primitives <<- in_primitives + cost(as.data.frame(cpp_stop_profile()), "kernel")
    cpp_start_profile()
  })
  withr::defer(cpp_exchange_watcher(NULL))
  program <- function(x) sort(colSums(exp(crossprod(x[-1, ]) / 99)))
  all <- profile_costs(profile_costs(program(vclMatrix(inputs$matrix))))
  expect_identical(
    setdiff(seen, c("relabel", "reshape")),
    c("construct", "extract", "product", "map", "reduce_lines", "download")
  )
  expect_identical(in_primitives, cost(all, "kernel"))
})
