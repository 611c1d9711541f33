"""The loss and the held-out NDCG@10 of either side's factors, in double precision."""
import json

import numpy as np
from pairs import read_confidences
from side import given

JUDGED_USERS = 10_000

pairs = read_confidences(given)
users, items = (
    np.fromfile(f"{given['out']}.{name}", np.float32).reshape(-1, given["factors"]).astype(np.float64)
    for name in ("users", "items")
)
held_out = np.fromfile(f"{given['data']}.heldOut", np.int32)

# Every cell as if it were 0 with confidence 1, then the liked cells put right.
loss = np.sum((users.T @ users) * (items.T @ items)) + given["regularization"] * (np.sum(users**2) + np.sum(items**2))
gains = []
for user, vector in enumerate(users):
    liked = pairs.indices[pairs.indptr[user] : pairs.indptr[user + 1]]
    predicted = items[liked] @ vector
    loss += np.sum((1 + given["confidence"]) * (1 - predicted) ** 2 - predicted**2)
    if user < JUDGED_USERS and held_out[user] >= 0:
        scores = items @ vector
        scores[liked] = -np.inf
        rank = np.count_nonzero(scores >= scores[held_out[user]])
        gains.append(1 / np.log2(1 + rank) if rank <= 10 else 0)
print(json.dumps({"loss": loss / pairs.nnz, "ndcg@10": np.mean(gains)}))
