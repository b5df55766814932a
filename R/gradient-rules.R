# The table of derivatives, and the ways to write a rule. Each way gives a function of the pass, a
# node and its slope, which passes that back to the node's active arguments.
#
# Most rules are R functions with the arguments of the function that they are for. They may also
# ask for its result `out`, that result's slope `g`, and `again`, as in gradient_of(). They end in a
# list with an entry for each argument, of which only those for active arguments are evaluated. An
# entry of NULL is a derivative of zero, and an argument without one has no rule.

#' @include compile-syntax.R
NULL

# By a function's name. A part of a list that it gives has a name such as "eigen$values".
derivative_rules <- new.env()

declare_rule <- function(names, rule) for (name in names) derivative_rules[[name]] <- rule

# Formal arguments without defaults.
formals_named <- function(...) setNames(blank_arguments(...length()), c(...))

# They use each cell of their arguments, unless their rules say otherwise.
keeping_all_cells <- c(
  getGroupMembers("Arith"), getGroupMembers("Math"), "sum", "mean", "rowSums", "colSums", "%*%",
  "crossprod", "tcrossprod", "t", "drop", "dim<-", "as.vector", "as.double", "c", "cbind", "rbind"
)

# In a rule, this says for which arguments it holds.
needs <- function(condition) stopifnot(condition)

syntax$needs <- function(promises, scope) {
  if (!truth_of(forced(promises[[1L]]), scope$tape)) refuse_without_rule(scope$tape)
  nothing(scope)
}

# The scope in which the `rule` sees the node's `arguments`, and the formal name of each active one.
rule_scope <- function(pass, rule, node, slope, arguments = node$arguments) {
  tape <- pass$tape
  offered <- list(g = slope, out = node$whole %or% node$result, again = constant(pass$again))
  offered <- offered[names(offered) %in% names(formals(rule))]
  promises <- lapply(c(arguments, offered), kept_promise)
  positions <- quietly(argument_positions(rule, promises))[[1L]] %or% refuse_without_rule(tape)
  names <- character(length(promises))
  for (name in names(positions)) names[positions[[name]]] <- name
  scope <- closure_scope(rule, NULL, topenv(), promises, tape)
  scope$is_library <- TRUE
  list(scope = scope, names = names[seq_along(arguments)])
}

parts_of_rule <- function(rule) {
  lines <- if (identical(body(rule)[[1L]], quote(`{`))) as.list(body(rule))[-1L] else c(body(rule))
  list(lines = lines[-length(lines)], entries = as.list(lines[[length(lines)]])[-1L])
}

# Calls `use` with each active argument of the node, and the rule's entry for it.
for_each_entry <- function(pass, rule, node, slope, use, arguments = node$arguments) {
  bound <- rule_scope(pass, rule, node, slope, arguments)
  parts <- parts_of_rule(rule)
  active <- base::which(vapply(node$arguments, is_active, NA))
  if (!all(bound$names[active] %in% names(parts$entries))) refuse_without_rule(pass$tape)
  for (line in parts$lines) trace_code(line, bound$scope)
  for (i in active) {
    entry <- trace_code(parts$entries[[bound$names[i]]], bound$scope)
    if (!is.null(entry$value)) use(node$arguments[[i]], entry)
  }
}

# The entries are the slopes of the arguments.
by_slopes <- function(rule) {
  force(rule)
  function(pass, node, slope) {
    slope <- in_full(pass$tape, slope, node$result)
    for_each_entry(pass, rule, node, slope, function(x, entry) pass_back(pass, x, entry))
  }
}

# For an element-wise function, the entries are its partial derivatives. A logical one says in which
# cells the result is that argument.
by_partials <- function(rule) {
  force(rule)
  function(pass, node, slope) {
    out <- node$result
    arguments <- lapply(node$arguments, as_recycled, tape = pass$tape, out = out)
    for_each_entry(pass, rule, node, slope, arguments = arguments, function(x, partial) {
      product <- by_chain_rule(pass, slope, partial)
      pass_back(pass, x, product, length(out$value))
    })
  }
}

# The same from its parts.
partials_rule <- function(arguments, lines, entries) {
  code <- as.call(c(quote(`{`), lines, as.call(c(quote(list), entries))))
  by_partials(as.function(c(formals_named("out"), arguments, code)))
}

# An operand that arithmetic with any other would recycle as the function did.
as_recycled <- function(tape, x, out) {
  if (!is_real_data(x$value) || length(out$value) == 0L) {
    x
  } else if (length(x$value) == 1L) {
    reshaped(tape, x, NULL)
  } else if (length(x$value) < length(out$value)) {
    called(tape, "filled", x, out)
  } else if (is.null(dim(x$value))) {
    x
  } else {
    reshaped(tape, x, dim(out$value))
  }
}

by_chain_rule <- function(pass, slope, partial) {
  tape <- pass$tape
  is_one <- function(x) is_constant(x) && identical(x$value, 1)
  if (is.logical(partial$value)) {
    pass$masks <- TRUE
    called(tape, "chosen", partial, slope, constant(0))
  } else if (is_one(partial) || is_one(slope) && is.double(partial$value)) {
    if (is_one(partial)) slope else partial
  } else {
    called(tape, if (pass$was_masked) "masked_product" else "*", slope, partial)
  }
}

# The rule gives the same cells as the function, by steps that have rules.
by_definition <- function(rule) {
  force(rule)
  function(pass, node, slope) {
    tape <- pass$tape
    known <- length(tape$nodes)
    same <- trace_body(body(rule), rule_scope(pass, rule, node, slope)$scope)
    stopifnot(length(same$value) == length(node$result$value))
    if (is_active(same)) pass_back(pass, same, slope, length(same$value))
    go_back(pass, known + seq_len(length(tape$nodes) - known))
  }
}

# The first of the `rules` if the node's arguments pass the `test`, and otherwise the second. The
# test may ask only about their form, since a replay has other values.
by_either <- function(test, ...) {
  force(test)
  rules <- list(...)
  function(pass, node, slope) rules[[2L - test(values_in(node$arguments))]](pass, node, slope)
}
