# One conformance suite, run on each engine that the device has.

skip_without_device()
skip_on_cran()
withr::local_seed(3)

# Each product here gets the kernel that is best for it.
cpp_set_stand_ins(currentContext(), FALSE)
withr::defer(cpp_set_stand_ins(currentContext(), NA))

# The same matrix as it is, as a transposed view, or as a view amid NaN that must never be read.
stored <- function(x, type, transposed = FALSE, margin = 0) {
  if (transposed) {
    return(t(stored(t(x), type, margin = margin)))
  }
  framed <- matrix(NaN, nrow(x) + 2 * margin, ncol(x) + 2 * margin)
  framed[margin + seq_len(nrow(x)), margin + seq_len(ncol(x))] <- x
  cpp_block(vclMatrix(framed, type = type), c(margin, margin) + 1, dim(x))
}

expect_product <- function(a, b, type, layouts = 0:3, margin = 0, want = a %*% b) {
  for (layout in layouts) {
    got <- stored(a, type, layout %% 2 == 1, margin) %*% stored(b, type, layout >= 2, margin)
    info <- sprintf("%s times %s, layout %d", toString(dim(a)), toString(dim(b)), layout)
    expect_same(got, want, info)
  }
}

# Base R leaves open which of NA and NaN wins where both meet. Here NA does.
product_with_na_first <- function(a, b) {
  is_na <- function(x) is.na(x) & !is.nan(x)
  want <- a %*% b
  want[outer(rowSums(is_na(a)) > 0, colSums(is_na(b)) > 0, "|")] <- NA
  want
}

# Each is m, k, n: dot, both gemvs, outer, small, edges on all sides, aligned, thin and split.
shapes <- list(
  c(1, 1, 1), c(1, 70001, 1), c(301, 517, 1), c(1, 517, 301), c(3, 40003, 1), c(7, 1, 5),
  c(3, 5, 2), c(129, 67, 131), c(132, 64, 260), c(1001, 9, 3), c(5, 6007, 3), c(8, 4100, 12)
)

# CLBlast takes long to build, and declines most of this. It has a test of its own.
for (engine in own_engines()) { # nolint: cyclocomp_linter. It holds whole tests.
  for (type in device_types()) {
    conforms <- function(what, code) {
      withr::local_options(gpumat.engine = engine)
      eval(bquote(test_that(.(paste(engine, type, what)), .(substitute(code)))), parent.frame())
    }

    conforms("is exact on whole numbers in every shape and layout", {
      for (s in shapes) expect_product(whole(s[1], s[2]), whole(s[2], s[3]), type)
    })

    conforms("reads nothing outside a view, aligned or not", {
      for (s in shapes[c(3, 4, 7, 9, 12)]) {
        for (margin in c(1, 4)) {
          expect_product(whole(s[1], s[2]), whole(s[2], s[3]), type, margin = margin)
        }
      }
    })

    conforms("is the engine that runs, and is accurate", {
      a <- noisy(129, 1067)
      b <- noisy(1067, 131)
      expect_identical(engines_of(got <- vclMatrix(a, type = type) %*% b), engine)
      expect_equal(got[], a %*% b, tolerance = tolerance_for(type) / 5)
    })

    conforms("makes exactly symmetric cross products", {
      for (x in list(noisy(67, 261), noisy(6007, 5), noisy(3, 2))) {
        for (got in list(crossprod(stored(x, type))[], crossprod(stored(x, type, TRUE))[])) {
          expect_identical(got, t(got))
          expect_equal(got, crossprod(x), tolerance = tolerance_for(type))
        }
      }
    })

    conforms("passes on Inf, NaN and NA", {
      # The search of a long line for NA takes more turns than llvmpipe allows.
      for (s in Filter(function(s) s[2] < 4000 || !is_llvmpipe(), shapes[c(2:5, 7, 8, 11)])) {
        for (specials in list(Inf, c(Inf, -Inf), NaN, NA, c(NaN, NA, Inf))) {
          a <- whole(s[1], s[2])
          b <- whole(s[2], s[3])
          a[sample(length(a), length(specials))] <- specials
          b[sample(length(b), 1)] <- specials[1]
          expect_product(a, b, type, c(0, 3), want = product_with_na_first(a, b))
          if (s[1] > 1) expect_same(tcrossprod(stored(a, type)), product_with_na_first(a, t(a)))
        }
      }
    })

    conforms("ignores what a reused block held", {
      local_budget(1e6)
      stale <- vclMatrix(NaN, 7, 5, type = type)
      rm(stale)
      gc()
      expect_product(whole(7, 3), whole(3, 5), type, 0)
    })

    conforms("keeps its accuracy at the ends of float's range", {
      a <- vclMatrix(noisy(5, 3) * 2^-124, type = "float")[]
      b <- cbind(noisy(3, 3) * 2^124, (2 - 2^-23) * 2^127)
      expect_equal((stored(a, type) %*% b)[], a %*% b, tolerance = 1e-6)
    })

    if (length(cpp_kernel_shapes(engine, type, currentContext())) == 0) next

    conforms("splits a tall product along k", {
      x <- stored(whole(6007, 5), type)
      launches <- function(x) kernel_costs(crossprod(x))$calls
      expect_identical(launches(x), launches(cpp_block(x, c(1, 1), c(50, 5))) + 1)
    })

    conforms("builds one stand-in for many shapes, and gives the same bits without it", {
      withr::defer(cpp_set_stand_ins(currentContext(), FALSE))
      withr::defer(use_candidate(NULL, type, currentContext()))
      sizes <- list(c(9, 70, 5), c(132, 1300, 260), c(5, 6007, 3), c(1002, 50, 4))
      operands <- lapply(sizes, function(s) {
        list(stored(noisy(s[1], s[2]), type), stored(noisy(s[2], s[3]), type))
      })
      multiply <- function() lapply(operands, function(x) (x[[1]] %*% x[[2]])[])
      cpp_set_stand_ins(currentContext(), TRUE)
      builds <- cost(gpuProfile(early <- multiply()), "compile")
      # The other is the sum of the splits. llvmpipe refuses the stand-in's work-group.
      if (!is_llvmpipe()) expect_lte(builds, 2)
      cpp_set_stand_ins(currentContext(), FALSE)
      expect_identical(multiply(), early)
      for (sizes in head(cpp_kernel_shapes(engine, type, currentContext()), 2)) {
        use_candidate(list(engine = engine, shape = sizes), type, currentContext(), gain = 1e9)
        expect_identical((operands[[1]][[1]] %*% operands[[1]][[2]])[], early[[1]])
      }
    })

    conforms("is right with every kernel shape", {
      withr::defer(use_candidate(NULL, type, currentContext()))
      all <- cpp_kernel_shapes(engine, type, currentContext())
      # On a CPU, the two types share the shapes out between them.
      is_own <- seq_along(all) %% 2 == (type == "float") | is_thorough() | deviceType() == "gpu"
      for (sizes in all[is_own]) {
        use_candidate(list(engine = engine, shape = sizes), type, currentContext(), gain = 1e9)
        # Each variant is a build, and builds are slow on a CPU.
        layouts <- if (deviceType() == "gpu") 0:3 else 0
        edges <- 2 * sizes[1:3] + 4
        expect_product(whole(edges[1], edges[3]), whole(edges[3], edges[2]), type, layouts)
        if (engine == "tensor") {
          # A shallow result with an odd height is stored in another way.
          expect_product(whole(edges[1] + 1, 9), whole(9, edges[2]), type, c(0, 3))
        }
        x <- whole(9 * sizes[3] + 1, 9 * sizes[1] + 1)
        for (value in c(1, NA)) {
          x[2, 3] <- value
          expect_same(crossprod(stored(x, type)), crossprod(x))
        }
      }
    })
  }
}

test_that("the host engine's float blocks join up", {
  withr::local_options(gpumat.engine = "host")
  expect_product(whole(2050, 2), whole(2, 2049), "float", 0)
  x <- whole(3, 2050)
  expect_same(crossprod(stored(x, "float")), crossprod(x))
})

test_that("CLBlast takes general products, and leaves NA and symmetry to the tiled engine", {
  skip_if_not("clblast" %in% cpp_engines(currentContext()), "needs CLBlast")
  withr::local_options(gpumat.engine = "clblast")
  a <- whole(37, 21)
  b <- whole(21, 5)
  expect_product(a, b, "float", margin = 1)
  expect_identical(engines_of(stored(a, "float") %*% b), "clblast")
  expect_identical(engines_of(crossprod(stored(a, "float"))), "tiled")
  a[2, 3] <- NA
  expect_product(a, b, "float", 0)
})

test_that("a kernel shape that the device refuses gives way to the next", {
  skip_if_not("tensor" %in% cpp_engines(currentContext()), "needs the tensor engine")
  withr::local_options(gpumat.engine = "tensor")
  withr::defer(use_candidate(NULL, "double", currentContext()))
  cpp_tune_products(currentContext(), "double", "tensor", c(128, 128, 32, 64, 32, 30, 1), "", 1e9)
  expect_product(whole(130, 40), whole(40, 130), "double", 0)
})

test_that("products work where work-groups are tiny", {
  skip_without_pocl()
  for (limit in c("1", "16")) {
    expect_true(in_new_process(POCL_MAX_WORK_GROUP_SIZE = limit, {
      options(gpumat.engine = "tiled")
      x <- matrix(1:1517 %% 7, 37)
      identical(crossprod(vclMatrix(x))[], crossprod(x)) &&
        identical((vclMatrix(x) %*% 1:41)[], x %*% 1:41)
    }))
  }
})

test_that("forcing an engine that the device lacks is an error", {
  skip_if("tensor" %in% cpp_engines(currentContext()), "the device has every engine")
  withr::local_options(gpumat.engine = "tensor")
  expect_error(crossprod(vclMatrix(1)), '"host", .*"tiled"', class = "gpumat_argument_error")
})
