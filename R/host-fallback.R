#' Device objects in ordinary R
#'
#' A dense device object is a real R vector or matrix, whose values are downloaded when something
#' asks for them. So `if`, `optim()`, `lm()`, `sprintf()` and other packages' compiled code all take
#' it. Floats appear there as doubles. The copy is kept for as long as the object is, and the next
#' operation on the device moves nothing.
#'
#' Code that writes into such a copy changes that object alone. A function that copies attributes,
#' such as `besselJ()`, gives base R's values in our class, and they are uploaded when they are next
#' computed with. `x[]` makes either plain.
#'
#' @section Trips to the host:
#' [gpuProfile()] shows each trip as a row with the phase `"host"`, and its reason.
#' `options(gpumat.fallback =)` is `"allow"`, `"warn"`, `"error"` or `"strict"`. The last two give a
#' `gpumat_fallback_error`.
#'
#' | Reason | Such as | Minded by |
#' |---|---|---|
#' | no method | `density()`, `plot()`, text, [some uses][own-functions] of `apply()` | all three |
#' | foreign read | `lm()` or `besselJ()` of more than 32768 cells | all three |
#' | package's copy | `as.matrix()` of as many, inside `kmeans()` or `limma::lmFit()` | `"strict"` |
#' | too large | a factorisation or sparse work beyond the [budget][gpuMemory] | `"strict"` |
#' | unusual input | a factorisation of `NA`, or `chol(pivot = TRUE)` | `"strict"` |
#' | host engine | a factorisation with `gpumat.engine = "host"` | `"strict"` |
#' | sparse | incomplete factors, or `solve()` with a sparse matrix of Matrix's | `"strict"` |
#' | display | `summary()`, `image()` | `"strict"` |
#' | faster there | a small factorisation, some filters | none: `"strict"` keeps it on the device |
#'
#' Reading a few values is no trip. Nor are `x[]`, `as.matrix()` and their kin in your own code.
#'
#' @section Limits:
#' * `is.vector()`, `unclass()` and `attributes()` see the class and the slots. So a function that
#'   insists on `is.vector()` needs `v[]` of a device vector. `identical()` compares two device
#'   objects by class and value, and never finds one identical to a base object.
#' * Code in a package finds base R's `crossprod()`, `colSums()` or `cor()` before ours, and so
#'   works on the host. Operators, `%*%` and S3 generics such as `t()` stay on the device.
#' * A plain vector in our class cannot be [written through][block]. Use `deepcopy()` first.
#' * Compiled code that keeps a pointer into an object of more than 32768 cells, and writes through
#'   it after gpumat has used the object again, must have made its own copy, as R demands.
#' * Another thread may read an object while R waits for it. That is no trip, and since it can get
#'   no error, it reads `NA` for values that are lost, with a warning at the next operation.
#' @return The base result, in the place that all [results] have.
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
#' @include core-table.R dense-classes.R
NULL

# Their methods for matrices or numbers would take many small steps on the device, or copy our class
# to their results. mtfrm() came with R 4.2.
declare(vectors = "host", c(
  "as.Date", "as.POSIXct", "as.POSIXlt", "as.table", "by", "format", "lengths", "merge",
  intersect("mtfrm", names(baseenv())), "plot", "pretty", "rep.int", "rep_len", "split", "toString",
  "xtfrm", "aggregate", "as.ts", "density", "na.fail", "qqnorm", "t.test", "barplot", "boxplot",
  "relist", "contour", "hist", "lines", "pairs", "persp", "points", "as.raster"
))
declare(c("diffinv", "na.omit"))
declare("summary", vectors = "host", on_host = list(reason = "display"))
declare("image", vectors = "host", on_host = list(reason = "display", to_matrix = TRUE))

# These refuse or mangle any vector that has a class, so their masks download it.
refusing_functions <- c("formatC", "I", "rle", "toeplitz", "ts", "varimax")
declare(c("formatC", "I", "rle", "ts", "varimax"), vectors = "host")
declare("toeplitz", on_host = list(cells = quote(length(x)^2)))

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
    # A subscript that is labelled x misleads S4 dispatch, so that call comes here too.
    registerS3method("[", class, function(.object, ...) to_base(.object)[...], baseenv())
    registerS3method("print", class, print.deviceArray, baseenv())
    for (name in c("all.equal", "as.data.frame", "as.matrix")) {
      registerS3method(name, class, s3_entries[[name]], baseenv())
    }
  }
}
