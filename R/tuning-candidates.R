# What gpuTune() may choose among. Each candidate has a name, under which a choice is stored.

tuned_work <- c(double = "double products", float = "float products", squares = "transposes")

# The largest zones come first, since they win most often and time may run out.
shape_grids <- list(
  tensor = list(stages = 3:4, bk = c(32, 16), pn = 32, pm = c(64, 32), side = c(128, 64)),
  tiled = list(stages = 2, bk = c(8, 16), pn = c(8, 4), pm = c(8, 4), side = c(128, 64, 32))
)

# gemm_skeleton.cl shares the loads of a step evenly among the work-items.
shape_candidates <- function(engine, device) {
  grid <- shape_grids[[engine]]
  s <- expand.grid(c(grid[names(grid) != "side"], list(bn = grid$side, bm = grid$side)))
  threads <- s$bm / s$pm * s$bn / s$pn * if (engine == "tensor") 32 else 1
  s <- s[s$bm >= s$bn & s$pm >= s$pn & threads %% s$bm == 0 & (s$bn * s$bk) %% (4 * threads) == 0 &
    threads >= 64 & threads <= min(256, device$max_group_size), ]
  s$resident <- ceiling(128^2 / (s$bm * s$bn))
  shapes <- asplit(as.matrix(s[c("bm", "bn", "bk", "pm", "pn", "stages", "resident")]), 1L)
  label <- "%s %gx%gx%g, %gx%g each, %g stages"
  names(shapes) <- sprintf(label, engine, s$bm, s$bn, s$bk, s$pm, s$pn, s$stages)
  lapply(shapes, function(shape) list(engine = engine, shape = as.integer(shape)))
}

# Whole engines first, and then the shapes of the device's engines in turn.
product_candidates <- function(context) {
  engines <- cpp_engines(context)
  whole <- lapply(stats::setNames(nm = engines), function(engine) list(engine = engine))
  shapes <- lapply(intersect(engines, names(shape_grids)), shape_candidates, devices()[[context]])
  c(whole, do.call(c, shapes)[order(sequence(lengths(shapes)))])
}

square_candidates <- function() {
  s <- expand.grid(patch_rows = c(8L, 4L, 16L, 32L), side = c(32L, 64L, 16L))
  s <- s[s$patch_rows <= s$side, ]
  squares <- Map(function(side, rows) list(shape = c(side, rows)), s$side, s$patch_rows)
  labels <- sprintf("%1$dx%1$d, %2$dx%3$d each", s$side, s$patch_rows, 32L %/% s$patch_rows)
  stats::setNames(squares, labels)
}

candidates_for <- function(work, context) {
  if (work == "squares") square_candidates() else product_candidates(context)
}

# NULL is the default.
use_candidate <- function(candidate, work, context, gain = 1) {
  shape <- as.integer(candidate$shape)
  if (work == "squares") {
    cpp_tune_transposes(context, shape)
  } else {
    cpp_tune_products(context, work, candidate$engine %or% "", shape, gain)
  }
}

# `choices` has the `winner` and its `gain` for each kind of work that has one.
apply_tuning <- function(choices, context) {
  for (work in names(choices)) {
    choice <- choices[[work]]
    use_candidate(candidates_for(work, context)[[choice$winner]], work, context, choice$gain)
  }
}
