import warnings
from pathlib import Path

import numpy as np
from implicit.cpu.als import AlternatingLeastSquares
from scipy.sparse import csr_matrix
from side import given, timed
from threadpoolctl import threadpool_limits

warnings.simplefilter("ignore")


def read(name, kind=np.float32):
    return np.fromfile(next(Path(given["model"]).glob(f"{name}-*.array")), kind)


diagonal, boost = read("retriever.diagonal"), read("retriever.boostPerWeight")[0]
items = read("retriever.factors").reshape(-1, len(diagonal))
offsets, indices = read("histories.offsets", np.int32), read("histories.item", np.int32)
likes = csr_matrix((np.ones(len(indices), np.float32), indices, offsets), shape=(len(offsets) - 1, len(items)))

model = AlternatingLeastSquares(factors=len(diagonal), num_threads=given["threads"])
model.item_factors = items
with threadpool_limits(1, "blas"):
    liked = (items[row] for row in np.split(indices, offsets[1:-1]))
    model.user_factors = np.array([np.linalg.solve(np.diag(diagonal) + boost * y.T @ y, (1 + boost) * y.sum(0)) for y in liked])

with threadpool_limits(given["blas"], "blas"):
    lists = timed(lambda: model.recommend(np.arange(likes.shape[0]), likes, N=10)[0])
lists.astype(np.int32).tofile(given["out"])
