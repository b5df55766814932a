#' Device objects in ordinary R
#'
#' A dense device object is a real R vector or matrix, whose values are downloaded when something
#' asks for them. So `if`, `optim()`, `lm()`, `sprintf()` and other packages' compiled code all take
#' it. Floats appear there as doubles. The copy is kept for as long as the object is, and the next
#' operation on the device moves nothing.
#'
#' Code that writes into such a copy changes that object alone. A function that copies attributes,
#' such as `qunif()`, gives base R's values in our class, and they are uploaded when they are next
#' computed with. `x[]` makes either plain.
#'
#' @section Trips to the host:
#' [gpuProfile()] shows each trip as a row with the phase `"host"`, and its reason.
#' `options(gpumat.fallback =)` is `"allow"`, `"warn"`, `"error"` or `"strict"`. The last two give a
#' `gpumat_fallback_error`.
#'
#' | Reason | Such as | Minded by |
#' |---|---|---|
#' | no method | `cut()`, `density()`, `plot()`, `apply()` with any function, text | all three |
#' | foreign read | `lm()` or `qunif()` of more than 32768 cells | all three |
#' | too large | a factorisation or sparse work beyond the [budget][gpuMemory] | `"strict"` |
#' | unusual input | a factorisation of `NA`, or `chol(pivot = TRUE)` | `"strict"` |
#' | host engine | a factorisation with `gpumat.engine = "host"` | `"strict"` |
#' | sparse | incomplete factors, or `solve()` with a sparse matrix of Matrix's | `"strict"` |
#' | display | `summary()`, `image()` | `"strict"` |
#' | faster there | a small factorisation | none: `"strict"` keeps it on the device |
#'
#' Reading a few values is no trip. Nor are `x[]`, `as.matrix()` and their kin, even where a
#' function such as `kmeans()` calls them itself.
#'
#' @section Limits:
#' * `identical()`, `is.vector()`, `unclass()` and `attributes()` see the class and the slots. So a
#'   function that insists on `is.vector()`, such as `PP.test()` or `stack()`, needs `x[]`.
#' * `inherits(x, "matrix")` is `FALSE`. So a generic of another package, such as
#'   `lattice::levelplot()`, finds its method for `"matrix"` or `"numeric"` only for `x[]`.
#' * Code in a package finds base R's `crossprod()`, `colSums()` or `cor()` before ours, and so
#'   works on the host. Operators, `%*%` and S3 generics such as `t()` stay on the device.
#' * A plain vector in our class cannot be [written through][block]. Use `deepcopy()` first.
#' * Compiled code that keeps a pointer into an object of more than 32768 cells, and writes through
#'   it after gpumat has used the object again, must have made its own copy, as R demands.
#' * Another thread may read an object while R waits for it. That is no trip, and since it can get
#'   no error, it reads `NA` for values that are lost, with a warning at the next operation.
#' @return The base result. Where that is a matrix of the same kind as the input, as from `aperm()`
#'   or `sweep()`, it goes back to the device.
#' @seealso [packages] for using gpumat in a package, and with others.
#' @usage NULL
#' @examplesIf nrow(listContexts()) > 0
#' x <- vclMatrix(cbind(1, mtcars$wt))
#' coef(lm(mtcars$mpg ~ x - 1))
#' sprintf("%.2f", colMeans(x))
#' old <- options(gpumat.fallback = "error")
#' try(density(x))
#' options(old)
#' @name fallback
#' @eval paste("@aliases", paste(refusing_functions, collapse = " "))
#' @import stats
#' @importFrom grDevices as.raster
#' @include dense-classes.R
NULL

# Puts a base result where the first device object among `operands` is.
back_on_device <- function(result, operands) {
  ours <- Filter(is_device, operands)
  is_kept <- is_plain_operand(result) || is_any_operand(result) && keeps_complex(ours)
  if (!is_kept || length(ours) == 0L) {
    return(result)
  }
  type <- if (is.double(result) || is.complex(result)) {
    cpp_common_type(cpp_part_type(floating_type_of(ours)), typeof(result), FALSE)
  } else {
    typeof(result)
  }
  family <- if ("vcl" %in% vapply(ours, family_of, "")) "vcl" else "gpu"
  context <- cpp_context(ours[[1L]])
  with_extras(construct(result, extents(result), labels_of(result), type, family, context), result)
}

#' @export
aperm.deviceArray <- function(a, perm, ...) back_on_device(on_host(base::aperm), list(a))

#' @rawNamespace S3method(utils::relist, deviceArray)
relist.deviceArray <- function(flesh, skeleton = attr(flesh, "skeleton")) {
  apply_on_host("relist", utils::relist, list(flesh, skeleton))
}

# Their methods for matrices or numbers would not be found, or their default ones would take many
# small steps on the device. Those that have a device function try that first.
s3_fallbacks <- list(
  base = c(
    "anyDuplicated", "as.Date", "as.POSIXct", "as.POSIXlt", "as.table", "by", "cut", "diff",
    "duplicated", "format", "merge", "mtfrm", "plot", "pretty", "rep.int", "rep_len", "rev", "sort",
    "split", "toString", "unique"
  ),
  stats = c(
    "aggregate", "as.ts", "density", "diffinv", "median", "na.fail", "na.omit", "qqnorm",
    "quantile", "t.test"
  ),
  graphics = c("barplot", "boxplot", "contour", "hist", "lines", "pairs", "persp", "points"),
  grDevices = "as.raster"
)

register_s3_fallbacks <- function() {
  for (package in names(s3_fallbacks)) {
    home <- asNamespace(package)
    # mtfrm() came with R 4.2.
    for (name in intersect(s3_fallbacks[[package]], names(home))) {
      body <- call("on_host", call("::", as.name(package), as.name(name)), name)
      if (name %in% names(device_functions)) body <- call("on_device_or_host", name)
      method <- as.function(c(formals(home[[name]]), body), topenv())
      registerS3method(name, "deviceArray", method, home)
    }
  }
  register_for_misfits()
}

# Base R's generics whose methods for matrices differ from their default ones.
matrix_generics <- c(
  "anyDuplicated", "determinant", "duplicated", "head", "isSymmetric", "subset", "summary", "tail",
  "unique"
)

# `attributes<-` copies our class but not the S4 bit, without which only the class itself counts.
register_for_misfits <- function() {
  as_base <- function(x, ...) if (is_dense(x)) NextMethod() else get(.Generic)(to_base(x), ...)
  for (class in grep("Vector", concrete_classes, value = TRUE, invert = TRUE)) {
    for (name in matrix_generics) registerS3method(name, class, as_base, asNamespace("utils"))
  }
  for (class in concrete_classes) {
    registerS3method("[", class, function(x, ...) to_base(x)[...], baseenv())
    for (name in c("all.equal", "as.data.frame", "as.matrix", "print")) {
      registerS3method(name, class, get(paste0(name, ".deviceArray")), baseenv())
    }
  }
}

# These refuse or mangle any vector that has a class, so their masks download it.
refusing_functions <- c("embed", "formatC", "I", "rle", "toeplitz", "ts", "varimax")

# The cells that two of them give, which base R would start on though it cannot finish.
growing_results <- alist(
  toeplitz = length(x)^2, embed = max(0, NROW(x) - dimension + 1) * dimension * NCOL(x)
)

set_method("xtfrm", "deviceArray", function(x) on_host(xtfrm))
set_method("lengths", "deviceArray", function(x, use.names = TRUE) on_host(lengths))
