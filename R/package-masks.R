# The functions that hide base R's. An S4 generic in that place would slow base data down, and strip
# the class from an error in its arguments. So a mask looks at them first, and gives all but S4
# objects to the original.
#
# This file is read last, once every method has been set.

#' @include cluster-arithmetic.R cluster-products.R cluster-reading.R cluster-statistics.R
#' @include dense-broadcast.R dense-elementwise.R dense-equality.R dense-reading.R dense-shape.R
#' @include dense-summaries.R host-fallback.R linalg-triangular.R sparse-solve.R
#' @include sparse-arithmetic.R sparse-mixing.R sparse-products.R sparse-reading.R stats-distance.R
#' @include sparse-statistics.R sparse-structure.R dense-apply.R dense-counting.R dense-sorting.R
#' @include stats-adjusting.R stats-distributions.R stats-least-squares.R stats-quantiles.R
#' @include dense-fourier.R
NULL

original_of <- function(name) get(name, asNamespace("stats"))

# UseMethod() alone can pass a call on as it is: with its promises, its missing arguments and its
# caller. So each original is also a method of this, for a class of the original's name.
original <- function(...) NULL

start_masks <- function() {
  cacheMetaData(generics)
  for (name in names(masks)) {
    registerS3method("original", name, original_of(name), topenv())
  }
  # registerS3method() looks for the table in the generic's own environment.
  table <- ".__S3MethodsTable__."
  for (name in Filter(is_s3_generic, names(masks))) {
    assign(table, baseenv()[[table]], environment(get(name)))
  }
}

is_s3_generic <- function(name) isTRUE(utils::isS3stdGeneric(original_of(name))[[1L]])

# A function with these `arguments` that runs `ours` if one of the `operands` passes `test`, and
# otherwise is the original.
new_mask <- function(name, arguments, operands, test, ours) {
  test <- any_argument(operands, test)
  # dist() keeps its call, whose name UseMethod() would change.
  if (name == "dist") test <- bquote(.(test) || TRUE)
  # A mask of an S3 generic must be that generic too, since others will register methods with it.
  is_s3 <- is_s3_generic(name)
  theirs <- call("UseMethod", if (is_s3) name else "original")
  if (!is_s3) theirs[[3L]] <- structure(list(), class = name)
  # standardGeneric() looks for the first two.
  scope <- list(
    .Generic = name, .Methods = NULL, .operands = operands, generics = generics, is_s4_qr = is_s4_qr
  )
  body <- bquote(if (.(test)) .(ours) else .(theirs))
  home <- if (is_s3) .BaseNamespaceEnv else topenv()
  as.function(c(arguments, body), list2env(scope, parent = home))
}

is_s4_qr <- function(x) isS4(x) || inherits(x, "gpuQR")

mask_of_generic <- function(name) {
  arguments <- formals(generics[[name]])
  dispatched <- names(arguments)[seq_len(generics$.counts[[name]])]
  test <- if (startsWith(name, "qr.")) quote(is_s4_qr) else quote(isS4)
  ours <- bquote(standardGeneric(.(name), generics[[.(name)]]))
  new_mask(name, arguments, dispatched, test, ours)
}

mask_of_extreme <- function(name) {
  ours <- bquote(
    bounded_by_number(.(name), list(...), na.rm) %or% parallel_extreme(.(name), list(...), na.rm)
  )
  new_mask(name, formals(original_of(name)), "...", quote(is_ours), ours)
}

# It gives the original host copies, if any of its first three arguments is a device object.
downloading_mask <- function(name) {
  arguments <- formals(implicitGeneric(name, asNamespace("stats")))
  tested <- utils::head(setdiff(names(arguments), "..."), 3L)
  ours <- bquote({
    reserve_on_host(.(growing_results[[name]] %or% 0))
    on_host(original_of(.(name)), .(name))
  })
  new_mask(name, arguments, tested, quote(is_dense), ours)
}

mask_of_device_function <- function(name) {
  arguments <- formals(original_of(name))
  tested <- setdiff(utils::head(names(arguments), 4L), c("lower.tail", "log.p", "log"))
  if (name == "order") tested <- "..."
  new_mask(name, arguments, tested, quote(is_dense), call("on_device_or_host", name))
}

masked_functions <- setdiff(names(device_functions), unlist(s3_fallbacks))

masks <- c(
  sapply(masked_functions, mask_of_device_function),
  sapply(names(generics$.counts), mask_of_generic),
  sapply(c("pmax", "pmin"), mask_of_extreme),
  sapply(refusing_functions, downloading_mask)
)

list2env(masks, topenv())
