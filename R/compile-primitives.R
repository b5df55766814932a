# Recording a call as primitives. The function runs a second time, under the watcher, with a bare
# device object as a stand-in for each argument that may change. Its R code can then learn nothing
# of their values except through a primitive, so the primitives that are seen are the whole story.

# They say how a function works, and are no data for it.
setting_names <- c(
  "na.rm", "log", "log.p", "lower.tail", "MARGIN", "dims", "nrow", "ncol", "byrow", "value",
  "times", "each", "length.out", "decreasing", "lag", "ctx_id"
)

# A real vector or matrix with some cells, which is plain or dense.
has_cells <- function(x) {
  is_real <- is.numeric(x) || is.logical(x)
  is_real && (is_device(x) || !is.object(x) && length(dim(x)) %in% c(0L, 2L)) && length(x) > 0L
}

# The device on which a replay would work. NULL if nothing takes the call there.
context_of <- function(arguments, value) {
  contexts <- unlist(lapply(arguments, `[[`, "context"))
  if (is_device(value)) cpp_context(value) else if (length(contexts) > 0L) contexts[[1L]]
}

# The type in which plain doubles meet the other operands. NULL if only base R's rules will do.
precision_for <- function(values, value, context) {
  types <- types_of(Filter(is_dense, values))
  if (is_dense(value) && length(types) == 0L) {
    types <- unlist(lapply(values, function(x) cpp_origin(x)$type))
  }
  is_float <- any(typeof(value) == "float", all("float" %in% types, !"double" %in% types))
  has_plain <- any(vapply(values, function(x) is.double(x) && !isS4(x), NA))
  if (all(is_float, is_dense(value), typeof(value) != "double")) {
    "float"
  } else if (!has_plain || all(!is_float, deviceHasDouble(context_idx = context))) {
    widest_type(context)
  }
}

# The traced result, or NULL if the call must be replayed as itself.
recorded_on_device <- function(tape, f, name, arguments, value, context) {
  values <- values_in(arguments)
  is_operand <- vapply(values, function(x) is.numeric(x) || is.logical(x), NA)
  is_operand[base::which(names(arguments) %in% setting_names)] <- FALSE
  is_usual <- all(
    vapply(values[is_operand], has_cells, NA), vapply(values[!is_operand], is_setting, NA)
  )
  f <- if (is_usual) function_to_watch(f, name, values, value)
  precision <- if (!is.null(f)) precision_for(values[is_operand], value, context)
  if (is.null(precision)) {
    return(NULL)
  }
  lapply(arguments[!is_operand], frozen, tape = tape)
  varies <- is_operand & !vapply(arguments, is_constant, NA)
  family <- if (is_dense(value)) family_of(value) else "vcl"
  watched <- watched_call(f, name, arguments, varies, list(precision, family, context))
  if (!is.null(watched)) transcribed(tape, watched, value, context)
}

is_setting <- function(x) !any(is.object(x), is_list(x), is.complex(x))

# Of plain numbers, these have warnings that the device does not give.
warns_on_host <- function(name) {
  gammas <- c("gamma", "lgamma", "digamma", "trigamma")
  name %in% c(distribution_functions, special_functions, gammas, "%%", "%/%")
}

# NULL for those, for base R's own function of a device object, whose reads might go unseen, and
# for names that follow the values.
function_to_watch <- function(f, name, values, value) {
  version <- device_versions[[name]]
  has_dense <- any(vapply(values, is_dense, NA))
  is_original <- name %in% names(masks) && identical(f, original_of(name))
  has_names_by_value <- name %in% c("which.max", "which.min", "sort") && has_labels(value)
  if (has_names_by_value || if (has_dense) is_original else warns_on_host(name)) {
    NULL
  } else if (!is.null(version)) {
    function(...) version(.extents = extents(value), ...)
  } else if (has_dense) {
    f
  } else {
    get(name, topenv())
  }
}

# Only plain doubles take the `type` of the other operands.
type_beside <- function(x, type) if (is.double(x) && !is_dense(x)) type else typeof(x)

stand_in_for <- function(x, precision, family, context) {
  if (is_dense(x)) {
    return(cpp_reshape(x, extents(x)))
  }
  cpp_construct(x, extents(x), type_beside(x, precision), family, context)
}

# The stand-ins, the primitives that the call runs, and its result. NULL if it leaves the device.
watched_call <- function(f, name, arguments, varies, placement) {
  values <- values_in(arguments)
  stand_ins <- quietly(lapply(values[varies], function(x) {
    do.call(stand_in_for, c(list(x), placement))
  }))
  if (is.null(stand_ins)) {
    return(NULL)
  }
  values[varies] <- stand_ins[[1L]]
  primitives <- list()
  watcher <- cpp_exchange_watcher(function(name, operands, result, settings) {
    seen <- c(list(name = name, operands = operands, result = result), settings)
    primitives[[length(primitives) + 1L]] <<- seen
  })
  seed <- globalenv()$.Random.seed
  few_cells <- state$few_cells
  state$few_cells <- 0
  # A factorisation that is faster on the host stays a call.
  wanted <- if (name %in% triangular_functions) fallback_policy() else "strict"
  policy <- options(gpumat.fallback = wanted)
  on.exit({
    cpp_exchange_watcher(watcher)
    options(policy)
    state$few_cells <- few_cells
    if (!is.null(seed)) set_seed_to(seed)
  })
  result <- quietly(evaluated(call_on_symbols(f, arguments), values, topenv()))[[1L]]
  list(
    stand_ins = values[varies], traced = arguments[varies], primitives = primitives, result = result
  )
}

set_seed_to <- function(seed, home = globalenv()) assign(".Random.seed", seed, home)

# Adds the steps for what was watched. If that is not the whole call, only its guards stay, so that
# calls which pass and fail them are branches of one recording.
transcribed <- function(tape, watched, value, context) {
  kept <- length(tape$steps)
  objects <- unname(watched$stand_ins)
  steps <- unlist(Map(function(x, stand_in) {
    operand_step(tape, x, typeof(stand_in), context)
  }, watched$traced, objects))
  step_for <- function(x, type) {
    if (is_dense(x)) {
      c(NA, steps)[1L + cpp_position_of(x, objects)]
    } else {
      operand_step(tape, constant(x), type_beside(x, type), context)
    }
  }
  for (seen in lapply(watched$primitives, with_one_result)) {
    step <- primitive_step(tape, seen, step_for, context)
    if (is.na(step)) break
    if (is_read_by_r(seen, watched$result)) {
      # Only a check is likely to give the same value again.
      if (!all(seen$name == "reduce", is.logical(seen$result))) break
      frozen(tape, result_of(tape, step, seen$result, context))
      kept <- length(tape$steps)
    }
    objects <- c(objects, list(seen$result))
    steps <- c(steps, step)
  }
  is_whole <- length(objects) == length(watched$stand_ins) + length(watched$primitives)
  position <- cpp_position_of(watched$result, objects)
  if (all(is_whole, position > 0L, is_like(watched$result, value))) {
    return(result_of(tape, steps[[position]], value, context))
  }
  tape$steps <- tape$steps[seq_len(kept)]
  NULL
}

is_read_by_r <- function(seen, result) {
  is_own_step <- seen$name == "is_finite"
  !is_own_step && !is_dense(seen$result) && cpp_position_of(seen$result, list(result)) == 0L
}

# A sort stands for its places if it was asked for them, and otherwise for its values.
with_one_result <- function(seen) {
  if (seen$name == "cholesky") seen$result <- seen$result$factor
  if (seen$name == "sort") {
    seen$margin <- if (is.null(seen$result[[2L]])) 1L else 2L
    seen$result <- seen$result[[seen$margin]]
  }
  seen
}

is_like <- function(x, value) {
  type <- if (is_dense(value)) typeof else base::typeof
  length(x) == length(value) && type(x) == type(value)
}

operand_step <- function(tape, x, type, context) {
  add_step_once(tape, "operand", step_of(tape, x),
    type = type, context = context, is_constant = is_constant(x)
  )
}

rows_and_cols <- function(x) as.list(setNames(c(extents(x), 1)[1:2], c("rows", "cols")))

result_of <- function(tape, step, value, context) {
  shape <- rows_and_cols(value)
  step <- add_step(tape, "result", step,
    rows = shape$rows, cols = shape$cols, context = context, form = cpp_form(value)
  )
  list(value = value, step = step, context = context)
}

# A step whose result is placed and shaped `like` that object. NA if one of its inputs is.
add_primitive <- function(tape, name, inputs, like, context, ..., shape = rows_and_cols(like)) {
  if (anyNA(inputs)) {
    return(NA)
  }
  add_step_once(tape, "primitive", inputs,
    name = name, ..., rows = shape$rows, cols = shape$cols, context = context, type = typeof(like),
    family = family_of(like), is_eager = isFALSE(as.logical(getOption("gpumat.fusion")))
  )
}

# The step for a primitive that was `seen`, or NA if a replay cannot run it.
primitive_step <- function(tape, seen, step_for, context) {
  operands <- seen$operands
  result <- seen$result
  if (!has_cells(result)) {
    return(NA)
  }
  add <- function(inputs, name = seen$name, op = seen$op, ...) {
    add_primitive(tape, name, inputs, result, context,
      op = op, flag = seen$flag, margin = seen$margin, ...
    )
  }
  steps_for <- function(operands, type = typeof(result)) vapply(operands, step_for, 0, type)
  first <- function() steps_for(operands[1L])
  switch(seen$name,
    map = map_step(seen, add, steps_for),
    product = product_step(tape, seen, add, steps_for(operands), context),
    random = add(c(steps_for(operands[[1L]]), key_step(tape))),
    join = add(steps_for(operands[[1L]])),
    count_preceding = ,
    solve_triangular = add(steps_for(operands)),
    is_finite = if (result) assumed_finite(tape, first(), context) else NA,
    cholesky = assumed_finite(tape, add(first()), context, is_factor = TRUE),
    line_numbers = add(NULL),
    extract = ,
    block = extraction_step(tape, seen, first(), step_for, context),
    reduce = ,
    reduce_lines = add(first(), "reduce"),
    download = ,
    relabel = first(),
    construct = add(steps_for(operands, if (is_floating(result)) typeof(result) else "double")),
    broadcast = ,
    cast = ,
    reshape = ,
    scan = ,
    sort = ,
    transpose = add(first()),
    NA
  )
}

# Gives the step back.
assumed_finite <- function(tape, step, context, is_factor = FALSE) {
  if (!is.na(step)) add_step_once(tape, "finite", step, flag = is_factor, context = context)
  step
}

map_step <- function(seen, add, steps_for) {
  operands <- seen$operands[[1L]]
  if (seen$op == "^" && identical(as.vector(operands[2L]), list(2))) {
    return(add(steps_for(operands[1L]), op = "square"))
  }
  type <- common_type(operands)
  if (seen$op == "/" && is_floating(operands[[1L]]) && has_exact_reciprocal(operands[[2L]])) {
    return(add(steps_for(list(operands[[1L]], 1 / operands[[2L]]), type), op = "*"))
  }
  add(steps_for(operands, type))
}

# A division takes ten times as long as the product with that, which has the same bits.
has_exact_reciprocal <- function(x) !is_dense(x) && length(x) == 1L && abs(x) %in% 2^(1:30)

# A vector lies whichever way the result's shape needs.
product_step <- function(tape, seen, add, steps, context) {
  result <- seen$result
  depth <- length(seen$operands[[1L]]) / nrow(result)
  shapes <- list(list(rows = nrow(result), cols = depth), list(rows = depth, cols = ncol(result)))
  is_transposed <- seen$op == c("crossprod", "tcrossprod")
  for (i in 1:2) {
    turn <- if (is_transposed[i] && is.matrix(seen$operands[[i]])) "transpose" else "reshape"
    steps[i] <- add_primitive(tape, turn, steps[i], result, context, shape = shapes[[i]])
  }
  add(steps, op = sub("^auto$", "", getOption("gpumat.engine", "auto")))
}

key_step <- function(tape) {
  key <- add_step(tape, "call",
    object = as.call(list(random_key)), environment = baseenv(), draws = TRUE, is_quiet = TRUE
  )
  add_step(tape, "operand", key, op = "key")
}
