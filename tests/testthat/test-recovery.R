# Drivers that run short, die, or lack something.

skip_without_device()

test_that("when the driver runs out early, the budget falls and the work goes on", {
  for (lazy in c(FALSE, TRUE)) {
    eval(bquote(under_faults({
      set_layer(cap = 300e3, lazy = .(lazy))
      a <- whole(100, 100)
      expect_warning(
        {
          xs <- lapply(1:8, function(i) vclMatrix(a + i))
          products <- lapply(xs, function(x) x %*% x + 1)
          long <- sum(vclMatrix(a, 1000, 100) * 2)
        },
        "The budget is now"
      )
      expect_gt(layer_count("refusals"), 0)
      # It falls by steps of an eighth or more, and the work need not fill the last.
      expect_lte(gpuMemoryLimit(), 300e3 * 8 / 7)
      expect_gt(gpuMemoryLimit(), 100e3)
      for (i in 1:8) expect_same(products[[i]], (a + i) %*% (a + i) + 1)
      expect_identical(long, 20 * sum(a))
      expect_books_balance()
    })))
  }
})

test_that("a driver that has no memory at all gives an error, and the budget is left alone", {
  under_faults({
    x <- gpuMatrix(whole(50, 50))
    budget <- gpuMemoryLimit()
    set_layer(cap = 0)
    expect_error(sum(x), class = "gpumat_memory_error")
    expect_identical(gpuMemoryLimit(), budget)
    set_layer(cap = 1e9)
    expect_identical(sum(x), sum(x[]))
  })
})

test_that("what exceeds the largest buffer goes in tiles", {
  skip_if(grepl("NVIDIA", currentPlatform()$platform), "NVIDIA does not enforce that limit")
  under_faults({
    set_layer(largest = 4096)
    suppressWarnings(vclVector(0.5))
    expect_lines_like_base(
      operation_data(),
      lines = operations, in_families = "vcl", on_host = untiled_operations
    )
  })
})

test_that("after a lost context, what the host has can be read and saved", {
  under_faults({
    a <- labelled(whole(30, 20))
    gpuMemoryLimit(2.5 * real_bytes() * length(a))
    objects <- list(spilled = vclMatrix(a), gone = vclMatrix(a), backed = gpuMatrix(a))
    expect_identical(sum(objects$backed), sum(a))
    expect_identical(gpuMemory()$spills, 1)
    error <- with_fault(sum(objects$gone), "launch", 1, "lose")
    expect_s3_class(error, "gpumat_lost_error")
    expect_match(conditionMessage(error), "stopped working")

    expect_warning(saved <- serialize(objects, NULL), "without its data")
    for (copies in list(objects, unserialize(saved))) {
      for (x in copies[c("spilled", "backed")]) {
        expect_same(x, a)
        expect_identical(x[c(7, 2), "c"], a[c(7, 2), "c"])
        expect_output(print(x), "r10")
      }
      expect_error(copies$gone[], "gone", class = "gpumat_lost_error")
    }
    expect_error(objects$backed + 1, "Restart R", class = "gpumat_device_error")
    rm(objects, copies, x)
    expect_identical(used_after_gc(), 0)
  })
})

test_that("so can the older versions of a matrix that was assigned into on the host", {
  under_faults({
    gpuMemoryLimit(5000)
    a <- whole(50, 50)
    versions <- Reduce(function(x, i) replace(x, i, 9), 1:3, gpuMatrix(a), accumulate = TRUE)
    expect_s3_class(with_fault(sum(vclVector(1)), "launch", 1, "lose"), "gpumat_error")
    loaded <- unserialize(serialize(versions, NULL))
    for (i in 1:4) expect_same(loaded[[i]], replace(a, seq_len(i - 1), 9))
  })
})

test_that("a read is the first to meet the lost context", {
  under_faults({
    x <- gpuMatrix(volcano)
    expect_identical(sum(x), sum(volcano))
    expect_identical(with_fault(x[c(9, 2, 4), 3], "launch", 1, "lose"), volcano[c(9, 2, 4), 3])
  })
})

test_that("an interrupt stops work in tiles, and leaks nothing", {
  under_faults({
    gpuMemoryLimit(20e3)
    options(gpumat.engine = "tiled")
    a <- whole(150, 150)
    x <- vclMatrix(a)
    for (code in alist(x %*% x, synchronize(x * 2), rowSums(x), cumsum(x), vclRandom(150, 150))) {
      costs <- profile_costs(
        expect_s3_class(with_fault(eval(code), "launch", 3, "interrupt"), "interrupt")
      )
      expect_lte(cost(costs, "kernel"), 6)
      expect_identical(used_after_gc(), 0)
      expect_books_balance()
    }
    expect_same(x %*% x, a %*% a)
  })
})

test_that("an interrupt stops long work on the device within a few launches", {
  under_faults({
    # All work is long beside this.
    cpp_set_longest_launch(1e-9)
    options(gpumat.engine = "tiled")
    a <- whole(200, 200)
    members <- array(c(diag(4) + 1), c(4, 4, 20000))
    for (code in alist(sort(x), x %*% x, batchEigen(b), batchProduct(b, b), fft(x), cumsum(x))) {
      x <- vclMatrix(a)
      b <- vclArray(members)
      twice <- function() list(eval(code), eval(code))
      costs <- profile_costs(ending <- with_fault(twice(), "launch", 1, "interrupt"))
      expect_true(inherits(ending, "interrupt"), info = deparse1(code))
      expect_lte(cost(costs, "kernel"), 1)
      expect_books_balance()
      expect_same(x, a)
    }
  })
})
