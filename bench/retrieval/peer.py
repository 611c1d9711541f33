import warnings

import numpy as np
from implicit.cpu.bpr import BayesianPersonalizedRanking
from implicit.nearest_neighbours import CosineRecommender
from scipy.sparse import csr_matrix
from side import given, timed
from threadpoolctl import threadpool_limits

warnings.simplefilter("ignore")
threadpool_limits(1, "blas")
offsets, indices = (np.fromfile(f"{given['data']}.{name}", np.int32) for name in ("offsets", "indices"))
options = given["options"]
if given["model"] == "bpr":
    # Its bias is a further factor, where recsmith's is the first.
    model = BayesianPersonalizedRanking(
        factors=options["factors"] - 1,
        iterations=options["iterations"],
        num_threads=given["threads"],
        random_state=0,
    )
else:
    # An item is among its own neighbours.
    model = CosineRecommender(K=options["neighbours"] + 1, num_threads=given["threads"])
ones = np.ones(len(indices), np.float32 if given["model"] == "bpr" else np.float64)
likes = csr_matrix((ones, indices, offsets), shape=(len(offsets) - 1, given["items"]))
timed(lambda: model.fit(likes, show_progress=False))

users = np.arange(min(given["judged"], likes.shape[0]))
model.recommend(users, likes[users], N=10)[0].astype(np.int32).tofile(given["out"])
