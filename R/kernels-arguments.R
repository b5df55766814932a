# Checking R's values against the parameters of users' kernels.

number_types <- data.frame(
  row.names = c(
    "char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "float", "double"
  ),
  bytes = c(1, 1, 2, 2, 4, 4, 8, 8, 4, 8), is_real = rep(c(FALSE, TRUE), c(8, 2)),
  is_signed = c(rep(c(TRUE, FALSE), 4), TRUE, TRUE),
  ours = c(NA, NA, NA, NA, "integer", "integer", NA, NA, "float", "double")
)

role_of <- function(reported) {
  if (!endsWith(reported$type, "*")) {
    "value"
  } else if (reported$is_local) {
    "local"
  } else {
    if (reported$is_read_only) "input" else "output"
  }
}

describe_parameter <- function(name, reported, source) {
  type <- trimws(sub("*", "", reported$type, fixed = TRUE))
  role <- role_of(reported)
  qualifier <- c(value = "", local = "__local ", input = "const ", output = "")[[role]]
  declaration <- paste0(qualifier, reported$type, " ", name)
  element <- sub("(2|3|4|8|16)$", "", type)
  lanes <- 1
  if (element %in% rownames(number_types)) {
    lanes <- max(1, as.double(substring(type, nchar(element) + 1L)), na.rm = TRUE)
  } else {
    element <- type_behind(type, source)
  }
  is_buffer <- role %in% c("input", "output")
  if (length(element) == 0L || is_buffer && is.na(number_types[element, "ours"])) {
    text <- "R has nothing to pass as `%s`. Use numbers, and pointers to double, float or int."
    abort("type", text, declaration)
  }
  c(list(declaration = declaration, role = role, lanes = lanes), number_types[element, ])
}

# Drivers report a typedef by its own name, so the compiler is asked what it stands for. Empty
# unless that is a number.
type_behind <- function(type, source) {
  probe <- gsub("TYPE", type, fixed = TRUE, "
    __kernel void gpumat_probe(__global int* facts) {
      facts[0] = sizeof(TYPE), facts[1] = (TYPE)0.5f != 0, facts[2] = (TYPE)-1 < 0;
    }")
  context <- open_context()
  if (is.character(cpp_kernel_signatures(context, paste0(source, probe)))) {
    return(character())
  }
  facts <- vclVector(0L, 3L)
  cpp_run_kernel(context, paste0(source, probe), "gpumat_probe", list(facts), 1, double())
  rownames(number_types)[colSums(t(number_types[1:3]) == facts[]) == 3L]
}

# What cpp_run_kernel() takes.
kernel_argument <- function(parameter, value, context) {
  switch(parameter$role,
    value = value_bytes(parameter, value),
    local = check_whole(value, 1, name = parameter$declaration) *
      stored_lanes(parameter) * parameter$bytes,
    buffer_argument(parameter, value, context)
  )
}

# OpenCL gives a vector of three the room of four.
stored_lanes <- function(parameter) parameter$lanes + (parameter$lanes == 3)

value_bytes <- function(parameter, value) {
  value <- to_base(value)
  if (!is_plain_number(value) || length(value) != parameter$lanes) {
    wanted <- if (parameter$lanes == 1) "a number" else paste(parameter$lanes, "numbers")
    abort("argument", "`%s` takes %s, not %s.", parameter$declaration, wanted, describe(value))
  }
  value <- rep_len(as.double(value), stored_lanes(parameter))
  if (parameter$is_real) {
    return(writeBin(value, raw(), parameter$bytes))
  }
  least <- if (parameter$is_signed) -256^parameter$bytes / 2 else 0
  most <- min(least + 256^parameter$bytes - 1, 2^53)
  for (number in value) check_whole(number, max(least, -2^53), most, parameter$declaration)
  as.raw(outer(256^(seq_len(parameter$bytes) - 1), value, function(unit, x) x %/% unit %% 256))
}

# A view or a transpose goes as a copy, which is written back if it is an output.
buffer_argument <- function(parameter, value, context) {
  if (!is_device(value)) {
    if (parameter$role == "output") {
      text <- "`%s` is not const, so it takes a device object to write to, not %s."
      abort("argument", text, parameter$declaration, describe(value))
    }
    data <- host_data(value, parameter$declaration)
    return(vclVector(data, type = parameter$ours, ctx_id = context))
  }
  check_element_type(value, parameter$ours, sprintf("`%s`", parameter$declaration))
  if (cpp_is_whole(value)) value else cpp_copy(value)
}

check_element_type <- function(x, type, taker) {
  if (sub("logical", "integer", typeof(x)) != type) {
    text <- '%1$s takes %2$s, not %3$s. Make the object with type = "%2$s".'
    abort("type", text, taker, type, typeof(x))
  }
}
