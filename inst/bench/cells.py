"""The twin in CuPy and PyTorch of cells.R's way from counts to neighbours.

    python3 cells.py <calls to time> <seconds to warm up>

It reads lines of a folder, the numbers of parts, of cells in each and of genes, and gpumat's first
singular value.
"""

import sys
from pathlib import Path

import cupy
import cupyx.scipy.sparse
import numpy
import torch
from torch import Tensor

from peers import median_seconds


def neighbours(values: numpy.ndarray, columns: numpy.ndarray, cells: int, genes: int) -> float:
    """Gives the first singular value. The components come from the genes' cross product."""
    starts = cupy.arange(cells + 1, dtype=cupy.int32) * (len(values) // cells)
    x = cupyx.scipy.sparse.csr_matrix((cupy.asarray(values), cupy.asarray(columns), starts), (cells, genes))
    totals = x @ cupy.ones(genes, cupy.float32)
    x.data = cupy.log1p(x.data.reshape(cells, -1) * (1e4 / totals)[:, None]).ravel()
    sums, squares = (cupy.bincount(x.indices, x.data**power, genes) for power in (1, 2))
    variable = cupy.sort(cupy.argsort(sums**2 / cells - squares)[: genes // 10])
    dense: Tensor = torch.from_dlpack(x[:, variable].toarray())
    dense -= dense.mean(0)
    roots, vectors = torch.linalg.eigh(dense.T @ dense)
    scores = dense @ vectors[:, -50:]
    norms = (scores * scores).sum(1)
    found = [torch.addmm(norms, part, scores.T, alpha=-2).topk(16, largest=False) for part in scores.split(4096)]
    torch.cat([part.indices for part in found]).cpu()
    return roots[-1].sqrt().item()


def report(key: str) -> None:
    folder, parts, height, genes, first = key.rsplit(maxsplit=4)
    values = numpy.fromfile(Path(folder) / "values", numpy.float32)
    columns = numpy.tile(numpy.fromfile(Path(folder) / "columns", numpy.int32), int(parts))
    arguments = (values, columns, int(parts) * int(height), int(genes))
    error = abs(neighbours(*arguments) / float(first) - 1)
    if error < 1e-2:
        print(f"{key}|CuPy|{median_seconds(lambda: neighbours(*arguments))}")
    else:
        print(f"CuPy's first singular value differs by {error}.", file=sys.stderr)


for line in sys.stdin:
    report(line.strip())
