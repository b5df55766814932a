# A compiled function is held to the function itself.

# All that a caller can see of a call: its value, visibility, conditions, output and random stream.
observed <- function(code, seed = 1) {
  withr::local_seed(seed)
  conditions <- list()
  note <- function(condition) {
    conditions <<- c(conditions, list(list(class(condition), conditionMessage(condition))))
    tryInvokeRestart(if (inherits(condition, "warning")) "muffleWarning" else "muffleMessage")
  }
  output <- utils::capture.output(result <- withCallingHandlers(
    tryCatch(with_outline(withVisible(code)), error = function(error) list(note(error))),
    warning = note, message = note
  ))
  list(result = result, conditions = unique(conditions), output = output, next_draw = runif(1))
}

with_outline <- function(x) {
  if (is.list(x) && !isS4(x)) {
    return(list(attributes(x), lapply(x, with_outline)))
  }
  values <- if (is_sparse(x)) as.matrix(x) else if (is_ours(x)) to_base(x) else x
  list(class(x), typeof(x), values, if (is.double(values)) is.nan(values))
}

# `use` calls its argument, which is `f` and then the compiled `f`. Gives the latter.
expect_as_uncompiled <- function(f, use, replays = NULL, tolerance = 1e-12, info = NULL) {
  compiled <- gpuCompile(f)
  info <- c(info, deparse1(body(f)))
  want <- observed(use(f))
  expect_equal(observed(use(compiled)), want, tolerance = tolerance, info = toString(info))
  if (!is.null(replays)) {
    info <- toString(c(info, state_of(compiled)$refusal))
    expect_identical(replay_counts(compiled)$replays, replays, info = info)
  }
  invisible(compiled)
}

# Each line of the block is the body of a function of `data`, whose capitals are device objects. It
# is called with other values too, and must be replayed each time. Gives the compiled functions.
expect_lines_replayed <- function(data, block, in_families = names(families), types = "double",
                                  replays = 2, lines = as.list(substitute(block))[-1L]) {
  arguments <- setNames(rep(list(NULL), length(data)), names(data))
  for (family in in_families) {
    for (type in device_types(types)) {
      wrapped <- function(values) {
        is_ours <- grepl("^[A-Z]", names(values))
        values[is_ours] <- lapply(values[is_ours], function(x) {
          wrap(x, family, if (is.double(x)) type)
        })
        values
      }
      reversed <- lapply(data, function(x) replace(x, seq_along(x), rev(x)))
      inputs <- lapply(list(data, reversed), wrapped)
      compiled <- lapply(lines, function(code) {
        expect_as_uncompiled(as.function(c(arguments, code), globalenv()), function(f) {
          lapply(inputs, do.call, what = f)
        }, replays, 10 * tolerance_for(type), c(family, type))
      })
    }
  }
  invisible(compiled)
}

# What a call costs once it has been recorded.
replay_costs <- function(compiled, ...) {
  compiled(...)
  synchronize()
  costs <- profile_costs(compiled(...))
  c(
    launches = cost(costs, "kernel"), uploads = cost(costs, "upload"),
    waits = cost(costs, "download") + cost(costs, "wait")
  )
}
