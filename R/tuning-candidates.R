# What gpuTune() may choose among. Each candidate has a name, under which a choice is stored.

tuned_work <- c(double = "double products", float = "float products", squares = "transposes")

# Whole engines first, and then the candidates of each engine in turn.
product_candidates <- function(context) {
  engines <- cpp_engines(context)
  whole <- lapply(stats::setNames(nm = engines), function(engine) list(engine = engine))
  own <- lapply(engines, cpp_candidates, context)
  c(whole, do.call(c, own)[order(sequence(lengths(own)))])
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
    variant <- candidate$variant %or% ""
    cpp_tune_products(context, work, candidate$engine %or% "", shape, variant, gain)
  }
}

# `choices` has the `winner` and its `gain` for each kind of work that has one.
apply_tuning <- function(choices, context) {
  for (work in names(choices)) {
    choice <- choices[[work]]
    use_candidate(candidates_for(work, context)[[choice$winner]], work, context, choice$gain)
  }
}
