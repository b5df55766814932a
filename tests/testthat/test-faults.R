skip_without_device()

for (kind in fault_kinds) {
  test_that(paste("every operation survives a failed", kind), {
    eval(bquote(under_faults({
      options(gpumat.engine = "tiled")
      ample <- gpuMemoryLimit()
      faults <- vapply(operations, expect_survives_faults, 0, .(kind), ample)
      expect_gte(sum(faults), length(operations))
      expect_identical(used_after_gc(), 0)
      cpp_empty_pools()
      expect_identical(layer_count("bytes"), 0)
    })))
  })
}
