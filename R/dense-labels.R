# Names, dimnames and other attributes. They stay in R, on the S4 object.

has_labels <- function(x) length(labels_of(x)) > 0L

# The dimnames, or a list of a vector's names. Empty if there are none.
labels_of <- function(x) {
  if (isS4(x)) attr(x, ".labels") else dimnames(x) %or% if (!is.null(names(x))) list(names(x))
}

# Base R drops dimnames that are all NULL, unless the list itself has names.
with_labels <- function(x, labels) {
  if (!any(lengths(labels)) && is.null(names(labels))) labels <- list()
  attr(x, ".labels") <- labels
  x
}

#' @include dense-classes.R
object_attributes <- c(names(getSlots("deviceArray")), "class")

# Such as "scaled:center".
extra_attributes <- function(x) {
  all <- attributes(x)
  if (length(all) > if (isS4(x)) length(object_attributes) else 0L) {
    all[!names(all) %in% c(object_attributes, "dim", "dimnames", "names")]
  }
}

with_extras <- function(result, x) {
  extras <- extra_attributes(x)
  for (name in names(extras)) attr(result, name) <- extras[[name]]
  result
}

inherit_from <- function(result, x, extras) {
  if (has_labels(x) && identical(extents(x), extents(result))) {
    attr(result, ".labels") <- labels_of(x)
  }
  if (extras && length(x) == length(result)) with_extras(result, x) else result
}

# Gives `result` the attributes of the operands that have its extents. Earlier operands win.
inherit <- function(result, operands, extras = TRUE) {
  for (x in operands[seq.int(length(operands), 1L)]) {
    if (!cpp_is_bare(x)) result <- inherit_from(result, x, extras)
  }
  result
}
