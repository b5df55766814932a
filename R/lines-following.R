# Running a user's function where it can reach nothing with a side effect. R evaluates its code, but
# in an enclosure of ours, where each name gives plain data or a stand-in for a function. Whatever
# else it meets is an error, and any error or warning abandons the attempt without a trace.

insist <- function(...) {
  holds <- all(...)
  if (is.na(holds) || !holds) stop("This must be left to base R.")
}

# `attempt(run)`, or NULL if it is abandoned.
following <- function(attempt, is_cellwise = FALSE) {
  run <- list2env(list(steps = 0L, ways = 1L, is_outside = FALSE, is_cellwise = is_cellwise))
  # R's compiler would look names up, and take some of them for base R's.
  level <- compiler::enableJIT(0L)
  on.exit(compiler::enableJIT(level))
  callCC(function(leave) {
    abandon <- function(condition) if (!run$is_outside) leave(NULL)
    withCallingHandlers(attempt(run), error = abandon, warning = abandon)
  })
}

# Reading a variable may force the user's promise. R does that only once, so it must run to its end,
# and its conditions are the user's.
from_outside <- function(value, run) {
  run$is_outside <- TRUE
  force(value)
  run$is_outside <- FALSE
  value
}

# The stand-in for `f`, with the `...` of the frame `dots` after its own arguments.
with_dots_of <- function(dots, f, run) {
  if (is_operator_name(f)) f <- get(f, globalenv(), mode = "function")
  f <- stand_in_function(f, run)
  read <- function(i) admitted(from_outside(eval(call("...elt", i), dots), run), run)
  others <- lapply(seq_len(eval(quote(...length()), dots)), function(i) as.call(list(read, i)))
  names(others) <- eval(quote(...names()), dots)
  function(...) do.call(f, c(list(...), others))
}

# A factor serves for groups, and a device matrix is downloaded only if its cells are used.
admitted <- function(value, run, name = NULL) {
  if (is.function(value)) {
    return(stand_in_function(value, run, name))
  }
  if (is_device_vector(value)) value <- download(value)
  is_data <- !is.object(value) && (is.null(value) || is.atomic(value) || is.list(value))
  insist(is_data || is_device(value) || identical(class(value), "factor"))
  value
}

# What R would find from `home`.
outer_value <- function(name, home, wants_function, run) {
  repeat {
    home <- cpp_home_of(name, home)
    insist(!is.null(home) && !bindingIsActive(name, home))
    value <- from_outside(get(name, home, inherits = FALSE), run)
    if (!wants_function || is.function(value)) {
      return(admitted(value, run, name))
    }
    home <- parent.env(home)
  }
}

# Each name is looked up at its first use. A call that finds data in the inner layer goes on to the
# outer one, as it would go on to the enclosures of `home`.
enclosure_for <- function(names, home, run) {
  layer <- function(parent, wants_function) {
    scope <- new.env(parent = parent)
    lapply(names, function(name) {
      delayedAssign(name, outer_value(name, home, wants_function, run), assign.env = scope)
    })
    scope
  }
  layer(layer(emptyenv(), TRUE), FALSE)
}

# Lines may differ in the branches of ifelse() that they evaluate. So no argument may change a
# variable or leave: only a statement may.
statement_names <- c("<-", "=", "for", "return", "break", "next")
block_names <- c("{", "(", "if", "while", "repeat", "switch", statement_names)

names_in_code <- function(code, is_statement = TRUE) {
  if (is.name(code)) {
    insist(is_statement || !as.character(code) %in% statement_names)
    return(as.character(code))
  }
  if (!is.call(code) && !is.pairlist(code)) {
    insist(is.atomic(code), !is.object(code))
    return(NULL)
  }
  head <- if (is.call(code) && is.name(code[[1L]])) as.character(code[[1L]]) else ""
  parts <- as.list(code)
  if (head == "function") {
    return(c(head, names_in_code(parts[[2L]], FALSE), names_in_code(parts[[3L]])))
  }
  unlist(lapply(parts, names_in_code, is_statement && head %in% block_names), use.names = FALSE)
}

enclosed_copy <- function(f, run) {
  insist(!is.primitive(f), !isS4(f), !isdebugged(f))
  names <- c(names_in_code(formals(f), FALSE), names_in_code(body(f)), "[<-", "[[<-", "names<-")
  insist(!names %in% plain_method_names)
  names <- grep("^$|^[.][.]", unique(names), value = TRUE, invert = TRUE)
  insist(!has_plain_methods(environment(f)))
  as.function(c(formals(f), list(body(f))), enclosure_for(names, environment(f), run))
}

# The S3 methods that the functions with stand-ins could reach for a vector without a class.
plain_method_names <- c(outer(
  c(
    "mean", "median", "quantile", "sort", "rev", "diff", "head", "tail", "seq", "xtfrm", "t",
    "weighted.mean", "unique", "duplicated", "scale", "split"
  ),
  c("double", "integer", "logical", "character", "numeric", "matrix", "array", "default"),
  paste,
  sep = "."
))

# Whether any of those is a stranger's.
has_plain_methods <- function(home) {
  tables <- lapply(c("base", "stats", "utils"), function(x) asNamespace(x)$.__S3MethodsTable__.)
  found <- unlist(lapply(c(home, tables), function(place) {
    mget(plain_method_names, place, "function", list(NULL), identical(place, home))
  }))
  found <- found[!duplicated(lapply(found, environment))]
  !all(vapply(found, function(f) isNamespace(environment(f)) && is_base_or_ours(f), NA))
}

# They treat lines as any other value, or fail on them.
harmless_syntax <- c(block_names[block_names != "if"], "function")

names_with_stand_ins <- function() {
  if (is.null(state$names_with_stand_ins)) {
    rules <- c(line_syntax, line_rules, looping_rules)
    state$names_with_stand_ins <- c(harmless_syntax, names(rules), cellwise_names(), plain_only)
  }
  state$names_with_stand_ins
}

# `name` is what the code calls it, and most often what we do.
stand_in_function <- function(f, run, name = NULL) {
  known <- names_with_stand_ins()
  name <- name_among(f, name[name %in% known]) %or% name_among(f, known)
  if (is.null(name)) {
    return(enclosed_copy(f, run))
  }
  if (name %in% harmless_syntax) {
    return(f)
  }
  if (name %in% names(line_syntax)) {
    return(line_syntax[[name]](run))
  }
  if (isS4(f)) {
    for (class in c("numeric", "integer", "logical")) {
      insist(identical(body(selectMethod(f, class)), body(original_of(name))))
    }
  }
  if (name %in% names(looping_rules)) {
    insist(!run$is_cellwise)
    return(looping_rules[[name]])
  }
  function(...) called_on_lines(name, list(...), run)
}

count_step <- function(run) {
  run$steps <- run$steps + 1L
  insist(run$steps <= most_line_steps, has_room_on_stack())
}

# The arguments of that function as lines and plain vectors. A list, whose elements may have any
# class, may only be subscripted.
plain_arguments <- function(name, arguments) {
  is_factor <- vapply(arguments, is.factor, NA)
  if (name %in% c("==", "!=") && sum(is_factor) == 1L) {
    insist(!anyNA(levels(arguments[is_factor][[1L]])))
    arguments[is_factor] <- lapply(arguments[is_factor], as.character)
  }
  arguments <- lapply(arguments, to_base)
  is_list <- vapply(arguments, is.list, NA)
  is_subscripted <- name %in% c("[", "[[") & seq_along(arguments) == 1L
  insist(!vapply(arguments, function(x) is.object(x) || is.function(x), NA))
  insist(!is_list | is_subscripted)
  arguments
}

called_on_lines <- function(name, arguments, run) {
  force(arguments)
  count_step(run)
  is_query <- name %in% c("nrow", "ncol", "dim", "length") && !is_lines(arguments[[1L]])
  if (!is_query) arguments <- plain_arguments(name, arguments)
  lines <- Filter(is_lines, arguments)
  if (length(lines) == 0L) {
    return(admitted(do.call(original_of(name), arguments), run))
  }
  if (name %in% cellwise_names()) {
    return(cellwise_of_lines(name, arguments))
  }
  insist(!run$is_cellwise || name %in% c("as.numeric", "as.integer"), !name %in% plain_only)
  insist(name %in% shape_heeding_names || is.null(unlist(lapply(lines, shape_of))))
  do.call(line_rules[[name]], arguments)
}

# Those that do not evaluate all of their arguments. Each makes its stand-in for a run.
line_syntax <- local({
  condition <- function(test, run) {
    insist(!(run$is_cellwise && is_lines(test)))
    decided(test)
  }
  list(
    `if` = function(run) function(test, yes, no = NULL) if (condition(test, run)) yes else no,
    `&&` = function(run) function(x, y) condition(x, run) && condition(y, run),
    `||` = function(run) function(x, y) condition(x, run) || condition(y, run),
    ifelse = function(run) function(test, yes, no) chosen_on_lines(test, yes, no, run),
    `$` = function(run) {
      function(x, name) {
        insist(is.list(x))
        admitted(x[[as.character(substitute(name)), exact = FALSE]], run)
      }
    },
    `::` = function(run) {
      function(package, name) {
        package <- as.character(substitute(package))
        insist(isNamespaceLoaded(package))
        admitted(getExportedValue(package, as.character(substitute(name))), run)
      }
    }
  )
})
