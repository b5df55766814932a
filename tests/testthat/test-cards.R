# What depends on a card's maker, while PoCL passes for that card. tools/check-cards compiles the
# same programs for the card itself.
skip_without_pocl()
skip_on_os(c("windows", "mac"))

layer <- built_library("card-layer")

# The card's programs that multiply planes, once it has given base R's answers.
plane_programs_on <- function(name) {
  programs <- withr::local_tempdir()
  code <- quote({
    options(gpumat.fallback = "strict")
    cpp_set_stand_ins(currentContext(), FALSE)
    a <- whole(131, 140)
    b <- whole(140, 70)
    for (engine in c("auto", "residue")) {
      withr::with_options(list(gpumat.engine = engine), {
        expect_same(vclMatrix(101 * a, type = "float") %*% b, 101 * a %*% b)
      })
    }
    upper <- upper.tri(diag(40), TRUE) + 0
    expect_same(backsolve(vclMatrix(upper, type = "float"), a[1:40, ]), backsolve(upper, a[1:40, ]))
  })
  variables <- card_variables(cards[cards$name == name, ], programs, layer)
  do.call(in_new_process, c(list(code, helpers = TRUE), variables))
  kept_programs(programs, "multiply_planes")
}

test_that("a T4 is offered its tensor cores, and has another kernel if it refuses those", {
  planes <- plane_programs_on("Tesla T4")
  expect_setequal(grepl("m8n8k16", planes), c(TRUE, FALSE))
  expect_false(any(grepl("cp.async", planes, fixed = TRUE)))
})

test_that("Intel's cards get narrower patches, and the language that has their dot product", {
  expect_match(plane_programs_on("Iris Xe"), "^//[^\n]*PATCH_COLUMNS=2 -cl-std=CL3.0")
})

test_that("AMD's cards get the usual language", {
  expect_false(any(grepl("-cl-std", plane_programs_on("RX 6800"), fixed = TRUE)))
})
