# Whether two objects are nearly equal. These are documented in ?shape.

#' @include dense-classes.R
NULL

#' @export
isSymmetric.deviceMatrix <- function(object, ...) isSymmetric.matrix(object, ...)

# A sufficient test. Base R settles the other cases, and words the differences.
surely_equal <- function(target, current, tolerance = sqrt(.Machine$double.eps), ...) {
  describe_alike <- function(f) identical(f(target), f(current))
  comparable <- ...length() == 0L && all_plain(list(target, current)) &&
    all(vapply(c(extents, is.numeric, extra_attributes), describe_alike, NA)) &&
    identical(as.list(labels_of(target)), as.list(labels_of(current)))
  if (!comparable) {
    return(FALSE)
  }
  # As floats, base R's doubles would lose the digits that are being compared.
  wide <- function(x) if (is_device(x)) cast(x, "double") else x + 0
  gap <- abs(wide(target) - wide(current))
  isTRUE(all(is.finite(gap) & gap <= tolerance * abs(wide(target))))
}

#' @rawNamespace S3method(base::all.equal, deviceArray)
all.equal.deviceArray <- function(target, current, ...) {
  if (surely_equal(target, current, ...)) {
    return(TRUE)
  }
  all.equal(to_base(target), to_base(current), ...)
}

set_device_method("all.equal", function(target, current, ...) {
  all.equal.deviceArray(target, current, ...)
}, 2L)
