import torch
from peer import device, given, owners_of, read, timed

TILE_USERS = 4096
items = given["itemCount"]
offsets, indices = read("offsets"), read("indices")


def dense_rows(first, count):
    own = offsets[first : first + count + 1]
    rows = torch.zeros(len(own) - 1, items, device=device)
    rows[owners_of(own.to(device)), indices[own[0] : own[-1]].to(device).long()] = 1
    return rows


def fit():
    gram = given["penalty"] * torch.eye(items, device=device)
    for first in range(0, len(offsets) - 1, TILE_USERS):
        rows = dense_rows(first, TILE_USERS)
        gram.addmm_(rows.T, rows)
    return torch.linalg.inv(gram).cpu()


def scores(inverse):
    return {"scores": dense_rows(0, given["judged"]).cpu() @ (-inverse / inverse.diag()).fill_diagonal_(0)}


timed(fit, scores)
