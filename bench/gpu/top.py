import numpy as np
import torch
from peer import device, given, owners_of, read, timed

TILE_USERS = 2048
offsets, indices = read("offsets"), read("indices")
users, items = (read(name, np.float32).view(-1, given["width"]) for name in ("users", "items"))


def search():
    vectors, turned = users.to(device), items.to(device).T
    rows, columns = owners_of(offsets.to(device)), indices.to(device).long()
    lists = []
    for first in range(0, len(users), TILE_USERS):
        scores = vectors[first : first + TILE_USERS] @ turned
        seen = slice(offsets[first], offsets[first + len(scores)])
        scores[rows[seen] - first, columns[seen]] = -torch.inf
        lists.append(scores.topk(given["length"]).indices)
    return {"lists": torch.cat(lists).cpu()}


timed(search)
