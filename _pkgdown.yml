template:
  bootstrap: 5

reference:
  - title: Matrices and vectors
    contents:
      - gpumat-package
      - vclMatrix
      - deviceArray-class
      - vclRandom
      - vclCategorical
      - reading
      - print.deviceArray
      - saving
      - gpuRelink
  - title: Base R on the device
    contents:
      - products
      - elementwise
      - reductions
      - rowMins
      - sorting
      - rowMedians
      - own-functions
      - groups
      - distributions
      - special-functions
      - time-series
      - results
      - indexing
      - shape
      - block
      - fallback
      - packages
  - title: Factorisations and statistics
    contents:
      - solve-methods
      - qr-methods
      - spectral
      - matrix-functions
      - covariance
      - distance
  - title: Models
    contents:
      - linear-models
      - gpuGlmFit
      - gpuGlmScan
      - gpuGradient
      - gpuHmc
      - gpuSvd
      - gpuKmeans
      - gpuKnn
  - title: Complex numbers, transforms and arrays
    contents:
      - complex-numbers
      - fourier
      - vclArray
      - batches
  - title: Files and genotypes
    contents:
      - gpuFileMatrix
      - gpuBedMatrix
      - gpuGRM
  - title: Sparse matrices and neural networks
    contents:
      - vclSparseMatrix
      - drop0
      - gpuSolve
      - gpuEigs
      - conv2d
  - title: Unchanged scripts
    contents:
      - gpuRscript
  - title: Memory and speed
    contents:
      - gpuCompile
      - gpuMemory
      - gpuRelease
      - synchronize
      - gpuProfile
      - gpuBenchmark
      - gpuBandwidth
      - gpuTune
  - title: Devices and clusters
    contents:
      - gpuSitrep
      - listContexts
      - gpuInfo
      - gpuAcquire
      - gpuCluster
      - clusterMatrix
  - title: Your own kernels and packages
    contents:
      - gpuKernel
      - custom_opencl
      - gpumat.h
      - skips
