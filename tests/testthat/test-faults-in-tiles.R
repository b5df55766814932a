skip_without_device()

test_that("every operation survives failures when it spills or goes in tiles", {
  under_faults({
    ample <- gpuMemoryLimit()
    for (code in operations) {
      gpuMemoryLimit(ample + used_after_gc())
      outcome(code, operation_data(), "vcl")
      tight <- max(2000, 0.6 * gpuMemory()$peak)
      for (kind in setdiff(fault_kinds, "build")) expect_survives_faults(code, kind, tight)
    }
    expect_gt(gpuMemory()$spills, length(operations))
    expect_identical(used_after_gc(), 0)
    expect_books_balance()
  })
})
