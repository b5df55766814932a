# The functions that a recording may call. Given data without a class of the user's, each depends on
# its arguments alone and changes nothing, except that some draw random numbers.

#' @include compile-syntax.R stats-distributions.R stats-special.R
NULL

# Their answers follow from the form of their first argument, which a replay has checked.
queries <- c(
  "dim", "length", "nrow", "ncol", "NROW", "NCOL", "names", "dimnames", "rownames", "colnames",
  "seq_along", "class", "inherits", "typeof", "isS4", "is.null", "is.function", "is.list",
  "is.matrix", "is.array", "is.vector", "is.numeric", "is.double", "is.integer", "is.logical",
  "is.character", "is.complex", "is.object", "is.atomic"
)

operators <- getGroupMembers("Ops", recursive = TRUE)

# R/gradient-steps.R has these.
derivative_steps <- c("chosen", "masked_product", "filled", "placed_as")

constructors <- c("vclMatrix", "vclVector", "gpuMatrix", "gpuVector", "vclRandom")

triangular_functions <- c("chol", "chol2inv", "backsolve", "forwardsolve")

# What they do on a device is a series of primitives, which a replay can run by itself.
device_functions <- c(
  operators, getGroupMembers("Math"), distribution_functions, special_functions, constructors,
  derivative_steps, triangular_functions, "which.max", "which.min", "sort",
  "!", "round", "signif", "is.na", "is.nan", "is.finite", "is.infinite", "pmax", "pmin", "ifelse",
  "plogis", "pnorm", "dnorm", "relu", "reluBackward", "softmax", "sweep", "outer", "apply",
  "%*%", "crossprod", "tcrossprod", "%o%", "sum", "prod", "mean", "min", "max", "any", "all",
  "anyNA", "rowSums", "colSums", "rowMeans", "colMeans", "max.col", "order", "findInterval",
  "t", "drop", "dim<-", "c", "cbind", "rbind", "rep", "rev", "diag", "diff", "matrix", "as.matrix",
  "as.vector", "as.double", "vclCategorical",
  "range", "median", "var", "sd", "norm", outer(c("row", "col"), FUN = paste0, c(
    "Maxs", "Mins", "Sums2", "Means2", "SumSqs", "Vars", "Sds", "Prods", "Medians", "Cumsums",
    "Cumprods", "Cummaxs", "Cummins", "IQRs", "Ranges", "OrderStats", "LogSumExps", "Counts",
    "Anys", "Alls", "AnyNAs", "WeightedMeans", "WeightedVars", "WeightedSds", "Mads", "Quantiles",
    "Diffs"
  ))
)

# max.col() and rank() break ties at random.
drawing_functions <- c(
  paste0("r", c(
    "unif", "norm", "exp", "gamma", "beta", "chisq", "t", "binom", "pois", "logis", "cauchy",
    "lnorm", "geom", "nbinom", "weibull", "multinom", "f", "hyper"
  )),
  "sample", "sample.int", "vclRandom", "vclSample", "vclCategorical", "max.col", "rank"
)

# These call their argument `FUN`, which has this default.
higher_order <- list(sweep = "-", outer = "*", kronecker = "*", apply = NULL)

subscripting <- c("[", "[[", "$", "[<-", "[[<-", "$<-")

# They may take a factor after their first argument.
grouped_functions <- c("[", "[<-", "rowsum", "rows_of_groups", "positions_by_group")

# They may put plain data on the current device, in the default type.
placing_functions <- c(
  constructors, "vclSample", "vclArray", "gpuArray", "identity_matrix", "relu", "reluBackward",
  "softmax", "biasAdd", "distance", "conv2d", "conv2dBackwardData", "conv2dBackwardFilter",
  "maxPool", "maxPoolBackward", "avgPool", "avgPoolBackward", "batchProduct", "batchCrossprod",
  "batchSolve", "batchChol", "batchDeterminant", "batchEigen", "vclCategorical"
)

known_functions <- unique(c(
  names(syntax), queries, device_functions, drawing_functions, names(higher_order), subscripting,
  placing_functions, getGroupMembers("Complex"),
  "list", ":", "seq", "seq.int", "seq_len", "rep_len", "numeric", "double", "integer", "logical",
  "vector", "array", "as.integer", "as.logical", "as.complex", "unlist", "unname", "names<-",
  "dimnames<-", "diag<-", "aperm", "head", "tail", "upper.tri", "lower.tri", "%in%", "match",
  "which", "tabulate", "rowsum", "quantile", "cov", "cor", "scale", "solve", "det", "determinant",
  "eigen", "svd", "qr", "qr.Q", "qr.R", "qr.coef", "qr.solve",
  "qr.fitted", "qr.resid", "fft", "mvfft", "deepcopy", "row", "col", "rcond",
  "mahalanobis", "cov2cor", "filter", "embed", "dist", "toeplitz",
  "differentiated", "needs", "each_result", "sums_at", "rows_of_groups", "positions_by_group",
  "IQR", "mad", "weighted.mean", "cov.wt", "proportions", "prop.table",
  "%^%", "matrix_exponential"
))

# The name by which `f` is known, or NULL. It is most often the `name` that it is called by.
known_name <- function(f, name = NULL) {
  if (is_generic_of_base(f)) {
    return(if (f@generic %in% known_functions) c(f@generic))
  }
  f <- underlying_function(f)
  is_listed <- any(name == known_functions)
  is_internal <- !is_listed && !is.null(name) && identical(topenv()[[name]], f)
  if (!is_internal && is_from_a_package(f)) first_name_of(f, c(name[is_listed], known_functions))
}

first_name_of <- function(f, names) {
  homes <- list(topenv(), baseenv(), asNamespace("stats"), asNamespace("utils"))
  for (name in names) {
    for (home in homes) {
      if (identical(home[[name]], f)) {
        return(name)
      }
    }
  }
}

# Such as Matrix's crossprod(). Any methods of the user's are found at each call.
is_generic_of_base <- function(f) {
  isS4(f) && is(f, "standardGeneric") && attr(f@generic, "package") %in% base_packages &&
    is.function(f@default) && is_from_a_package(f@default)
}

is_from_a_package <- function(f) isNamespace(topenv(environment(f) %or% .BaseNamespaceEnv))

# Their elements are all that their methods read.
known_classes <- c("qr", "gpuQR", "dist", "table")

# Refuses a value for which a known function might run unknown code.
check_data <- function(tape, x, with_elements = TRUE) {
  value <- x$value
  is_known <- if (isS4(value)) {
    kind_of(value) %in% c("dense", "array", "sparse")
  } else {
    (is.null(value) || is_data(value)) && all(oldClass(value) %in% known_classes) &&
      !is_misfit(value)
  }
  if (!is_known) {
    reason <- sprintf("is given an object of class \"%s\"", class(value)[1L])
    refuse(tape, reason, "Make it a plain vector or a device object before the call.")
  }
  if (with_elements && is_list(value)) lapply(elements_of(tape, x), check_data, tape = tape)
}

# Refuses a call that might reach a method of the user's, now or in a replay.
check_methods <- function(f, name, values, scope) {
  if (length(values) > 0L && dispatches_s3(f, name, values[[1L]])) {
    for (class in c(.class2(values[[1L]]), "default")) check_s3_method(name, class, scope)
  }
  if (isS4(f) || any(vapply(values, isS4, NA))) check_s4_methods(scope$tape, f, name, values)
}

# A primitive does so only for a class, and finds our S4 methods first. c() has none of those.
dispatches_s3 <- function(f, name, x) {
  if (is.primitive(f)) {
    is.object(x) && (!isS4(x) || name == "c")
  } else {
    name %in% c(names(s3_entries), "mean", "seq", "median", "quantile", "head", "tail")
  }
}

check_s3_method <- function(name, class, scope) {
  method <- paste0(name, ".", class)
  registered <- .BaseNamespaceEnv[[".__S3MethodsTable__."]]
  found <- list(
    outer_variable(scope$tape, method, scope$outer, "function")$value,
    outer_variable(scope$tape, method, registered, "here_only")$value,
    scope$variables[[method]]
  )
  # `$` is traced, and never called.
  is_foreign <- function(f) {
    is.environment(f) || is.function(f) && (name == "$" || !is_base_or_ours(f))
  }
  if (any(vapply(found, is_foreign, NA))) refuse(scope$tape, sprintf("may call `%s`", method))
}

is_base_or_ours <- function(f) {
  environmentName(topenv(environment(f))) %in% c("gpumat", "Matrix", base_packages)
}

# setMethod() keeps a script's methods in a table that is named after the generic or its group.
check_s4_methods <- function(tape, f, name, values) {
  groups <- names(Filter(function(members) name %in% members, members_of_groups))
  package <- if (isS4(f)) attr(f@generic, "package") else "base"
  for (generic in c(name, groups)) {
    table_name <- sprintf(".__T__%s:%s", generic, package)
    table <- outer_variable(tape, table_name, globalenv(), "here_only")
    if (is_unbound(table)) next
    signatures <- frozen(tape, add_value(tape, names(table$value), "call", step_of(tape, table),
      object = quote(names(.1)), environment = baseenv(), is_quiet = TRUE
    ))
    classes <- c("ANY", "missing", unlist(lapply(values, is)))
    applies <- function(signature) all(signature %in% classes)
    if (any(vapply(strsplit(signatures, "#", fixed = TRUE), applies, NA))) {
      refuse(tape, sprintf("may call a method of yours for `%s`", generic))
    }
  }
}

members_of_groups <- sapply(
  c("Arith", "Compare", "Logic", "Ops", "Math", "Math2", "Summary"), getGroupMembers,
  recursive = TRUE
)

# `FUN` as a constant, once it is seen to be or to name a function without side effects.
checked_function <- function(given, scope) {
  tape <- scope$tape
  name <- if (is.character(given$value)) frozen(tape, given)
  f <- if (length(name) == 1L && nzchar(name)) variable(name, scope, "function") else given
  known <- if (is_constant(f) && is.function(f$value)) known_name(f$value, name)
  barred <- c(names(syntax), names(higher_order), drawing_functions, placing_functions)
  if (is.null(known) || any(known %in% barred, name != known)) {
    refuse(tape, "calls a function that may have side effects", "Write it with whole matrices.")
  }
  check_methods(f$value, known, list(0), scope)
  constant(given$value)
}
