# Everyday idioms and whole analyses, with base R as the right answer.

skip_without_device()
skip_on_cran()

test_that("everyday idioms give what base R gives", {
  set.seed(1)
  x <- noisy(6, 4)
  q <- noisy(4, 4)
  data <- list(x = x, s = crossprod(x), q = q, X = x, S = crossprod(x), Q = q)
  data$N <- replace(x, 9, NA)
  lines <- readLines(test_path("cases", "idioms.txt"))
  lines <- grep("^#", lines, invert = TRUE, value = TRUE)
  if (!has_double()) lines <- grep("1e8", lines, invert = TRUE, value = TRUE)
  lines <- lapply(sprintf("{v <- w(c(-3, -1, -2, -5)); %s}", lines), str2lang)
  expect_lines_like_base(data, lines = lines)
})

source(test_path("cases", "workloads.R"), local = TRUE)

for (name in names(workloads)) {
  test_that(paste("the workload", name, "gives what base R gives"), {
    want <- workloads[[name]](identity)
    for (make in families) expect_equal(workloads[[name]](make), want, tolerance = 1e-6)
  })
}
