# What evaluating `expr` costs: a row for each operation, phase and engine.
profile_costs <- function(expr) {
  cpp_start_profile()
  on.exit(cpp_stop_profile())
  force(expr)
  as.data.frame(cpp_stop_profile())
}
