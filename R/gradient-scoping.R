# Functions that say where or how the user's code runs, as the tracer follows them in a derivative.

# A handler of errors changes nothing in a call that is recorded, since that has none.
trace_with_handlers <- function(name) {
  force(name)
  function(promises, scope) {
    if (scope$tape$is_live) {
      return(run_with_handlers(name, promises, scope))
    }
    is_for_errors <- all(startsWith(name, "try"), names(promises) %in% c("expr", "error", "silent"))
    if (!is_for_errors) refuse_unknown(scope$tape)
    forced(promises$expr)
  }
}

table_classes <- c("data.frame", "tbl", "tbl_df", "data.table")

scoping_functions <- c(
  sapply(c("try", "tryCatch", "suppressWarnings", "suppressMessages"), trace_with_handlers),
  do.call = function(promises, scope) {
    if (!identical(names(promises), c("what", "args"))) refuse_unknown(scope$tape)
    arguments <- lapply(elements_of(scope$tape, forced(promises$args)), kept_promise)
    trace_application(named_function(promises$what, scope), NULL, arguments, scope)
  },
  with = function(promises, scope) {
    data <- forced(promises$data)
    is_table <- is_list(data$value) && all(oldClass(data$value) %in% table_classes)
    if (!is_table) refuse_unknown(scope$tape)
    around <- promises$expr$scope
    inner <- new_scope(scope$tape, around, around$outer)
    columns <- rev(elements_of(scope$tape, data))
    list2env(lapply(columns[nzchar(names(columns))], kept_promise), inner$variables)
    trace_code(promises$expr$code[[1L]], inner)
  },
  match.arg = function(promises, scope) {
    tape <- scope$tape
    name <- promises$arg$code[[1L]]
    if (is.null(promises$choices) && is.name(name)) {
      promises$choices <- new_promise(scope$defaults[[as.character(name)]], scope)
    }
    values <- lapply(promises, function(promise) frozen(tape, forced(promise)))
    constant(value_or_refusal(tape, do.call(match.arg, values)))
  }
)
