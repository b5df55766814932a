# Turning what users hand us into plain logical, integer or double data.

is_plain_number <- function(x) is.numeric(x) || is.logical(x)

# Plain vectors and matrices come back as they are, without a copy.
host_data <- function(data, name = "data") UseMethod("host_data")

#' @export
host_data.default <- function(data, name = "data") {
  if (is_dense(data) || is_misfit(data)) data <- download(data)
  if (is.data.frame(data)) {
    data <- data_frame_as_matrix(data, name)
  } else if (isS4(data) && length(dim(data)) == 2L) {
    data <- as.matrix(data)
  }
  if (is.complex(data)) refuse_complex(name)
  if (!is_plain_number(data)) {
    abort("type", "`%s` must be numeric or logical, not %s.", name, describe(data))
  }
  # A class such as integer64 keeps other values than its doubles spell.
  if (is.object(data) && is.double(data)) {
    kept <- intersect(c("dim", "dimnames", "names"), names(attributes(data)))
    # Its own method is missing unless bit64 has been loaded.
    values <- if (inherits(data, "integer64")) cpp_from_integer64(data) else as.double(data)
    data <- `attributes<-`(values, attributes(data)[kept])
  }
  data
}

refuse_complex <- function(name) {
  abort("type", "This takes no complex data. Give it Re(%1$s) and Im(%1$s) apart.", name)
}

data_frame_as_matrix <- function(data, name) {
  refused <- which(!vapply(data, is_plain_number, NA))
  if (length(refused) > 0L) {
    kinds <- vapply(refused, function(column) class(data[[column]])[1L], "")
    abort(
      "type", "Each column of `%s` must be numeric or logical, but %s. Drop or convert %s.", name,
      toString(sprintf("`%s` is %s", names(data)[refused], kinds)),
      ngettext(length(refused), "it", "them")
    )
  }
  data[] <- lapply(data, host_data)
  as.matrix(data)
}

as_operand <- function(x, name) {
  if (is_device(x)) {
    if (is.complex(x)) refuse_complex(name)
    x
  } else if (is_sparse(x)) {
    dense_of(x)
  } else if (isS4(x) && is_stored(x)) {
    stored_matrix(x)
  } else {
    host_data(x, name)
  }
}

# An operand that may also be bytes, which base R's arithmetic refuses.
as_data <- function(x, name) if (is_stored(x)) stored_matrix(x) else as_operand(x, name)

# An operand that may also be complex.
any_operand <- function(x, name) {
  if (!is.complex(x)) as_operand(x, name) else if (is_device(x)) x else to_base(x)
}

resolve_type <- function(type, data) {
  if (!is.null(type)) {
    if (identical(type, "complex")) type <- "dcomplex"
    return(check_choice(type, element_types, "type"))
  }
  if (is_device(data) || !(is.double(data) || is.complex(data))) {
    return(typeof(data))
  }
  default <- getOption("gpuR.default.type", "double")
  check_choice(default, element_types, "type", "gpuR.default.type")
  if (is.complex(data)) cpp_common_type(default, "complex", FALSE) else default
}

# Whether a kernel can take it as it is. Base R's own methods decide what anything else means.
is_any_operand <- function(x) {
  if (is.object(x)) {
    return(is_device(x))
  }
  (is_plain_number(x) || is.complex(x)) && (is.null(dim(x)) || is.matrix(x))
}

is_plain_operand <- function(x) !is.complex(x) && is_any_operand(x)

all_plain <- function(operands) {
  cpp_all_bare(operands) || all(vapply(operands, is_plain_operand, NA))
}

# Whether all are dense objects or base R's numbers, of any rank and complex or not.
all_cellwise <- function(operands) .Call(`_gpumat_cpp_all_cellwise`, operands)

all_real_cells <- function(operands) {
  all_cellwise(operands) && !any(vapply(operands, is.complex, NA))
}

# Refuses so many cells like those of `x` with our error, before R tries to allocate them.
reserve_on_host <- function(cells, x = 0) {
  cpp_reserve_on_host(cells * if (typeof(x) %in% c("integer", "logical")) 4 else 8)
}

#' @export
to_base.integer64 <- function(x) if (isNamespaceLoaded("bit64")) x else host_data(x)
