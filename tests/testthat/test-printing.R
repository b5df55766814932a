skip_without_device()

test_that("print shows a header, the corner and what is left", {
  x <- matrix(1:1200, 60, dimnames = list(NULL, LETTERS[1:20]))
  for (make in families) {
    object <- make(x)
    expect_identical(capture.output(print(object, n = 2, width = 19)), c(
      sprintf("<%s> 60 x 20 on %s", class(object), object@.device),
      capture.output(x[1:2, 1:19]), "... 58 more rows and 1 more column"
    ))
    expect_identical(capture.output(t(object))[2:12], capture.output(t(x)[1:10, 1:6]))
  }
})

test_that("small, empty and named objects print whole", {
  larger <- list(diag(11), matrix(1:1000, 40), 1:1000, array(1:120, 2:5))
  for (x in c(list(diag(2), matrix(0, 0, 3), c(a = TRUE, b = NA), integer()), larger)) {
    expect_identical(capture.output(wrap(x))[-1], capture.output(x))
  }
})

test_that("str takes one line, inside a list too", {
  expect_output(str(vclMatrix(1:6, 2)), " ivclMatrix [1:2, 1:3] 1 2 3 4 5 ...", fixed = TRUE)
  v <- gpuVector(pi, type = "float")
  expect_output(str(list(v = v)), "$ v: fgpuVector [1:1] 3.14", fixed = TRUE)
  expect_output(str(vclMatrix(0, 0, 3)), "[0, 1:3]", fixed = TRUE)
})

test_that("only what is shown is downloaded", {
  x <- vclMatrix(1, 500, 400)
  downloaded <- function(code) cost(profile_costs(capture.output(code)), "download", "bytes")
  expect_identical(downloaded(print(x)), 10 * 6 * real_bytes())
  expect_identical(downloaded(print(t(x))), 10 * 6 * real_bytes())
  expect_identical(downloaded(str(x)), 5 * real_bytes())
})
