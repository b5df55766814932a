# Names, dimnames and other attributes. They stay in R.

has_labels <- function(x) length(cpp_labels(x)) > 0L

# The dimnames, or a list of a vector's names. Empty if there are none.
labels_of <- function(x) cpp_labels(x) %or% list()

# Base R drops dimnames that are all NULL, unless the list itself has names.
any_labels <- function(labels) if (any(lengths(labels)) || !is.null(names(labels))) labels

with_labels <- function(x, labels) {
  if (length(labels) == 0L || is.null(any_labels(labels))) {
    return(if (cpp_is_bare(x)) x else cpp_relabel(x, list(), FALSE))
  }
  cpp_relabel(x, labels, FALSE)
}

#' @include dense-classes.R
slot_names <- names(getSlots("deviceArray"))

# All that base R's own object would have.
base_attributes <- function(x) {
  all <- attributes(x)
  class <- if (is.null(attr(all$class, "package"))) setdiff(all$class, concrete_classes)
  c(all[!names(all) %in% c(slot_names, "class")], if (length(class) > 0L) list(class = class))
}

# Such as "scaled:center".
extra_attributes <- function(x) {
  if (cpp_has_extras(x)) {
    all <- attributes(x)
    extras <- all[!names(all) %in% c(slot_names, "class", "dim", "dimnames", "names")]
    if (length(extras) > 0L) extras
  }
}

with_extras <- function(result, x) {
  extras <- extra_attributes(x)
  for (name in names(extras)) attr(result, name) <- extras[[name]]
  result
}

# Gives `result` the attributes of the operands that have its size. The rule for them is
# in src/bridge/attributes.h.
inherit <- function(result, operands, extras = TRUE) {
  .Call(`_gpumat_cpp_inherit`, result, operands, extras)
}
