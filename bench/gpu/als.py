"""ALS by two steps of the preconditioned conjugate gradient, for all rows at once."""
import warnings

import torch
from peer import device, given, owners_of, read, timed

warnings.filterwarnings("ignore", "Sparse")
STEPS = 2
boost, factors = given["confidence"], given["factors"]
offsets, indices = read("offsets"), read("indices")


def summer(rows, columns, shape):
    """Gives the function from v, Y and aim to each row's Σ (boost y · v − aim) y."""
    if device == "mps":  # It has no compressed rows.
        def gathered(v, fixed, aim):
            y = fixed[columns]
            return torch.zeros_like(v).index_add_(0, rows, (boost * (v[rows] * y).sum(1, keepdim=True) - aim) * y)

        return gathered
    ones = torch.ones(len(rows), device=device)
    pattern = torch.sparse_coo_tensor(torch.stack([rows, columns]), ones, shape).to_sparse_csr()

    def sampled(v, fixed, aim):
        return torch.sparse.sampled_addmm(pattern, v, fixed.T, beta=-aim, alpha=boost) @ fixed

    return sampled


def solve(x, fixed, neighbours, relaxation):
    dense = fixed.T @ fixed + given["regularization"] * torch.eye(factors, device=device)
    inverse = torch.linalg.inv(dense)
    residual = x @ dense + neighbours(x, fixed, 1 + boost)
    direction, size = 0, 1
    for _ in range(STEPS):
        preconditioned = residual @ inverse
        before, size = size, (residual * preconditioned).sum(1, keepdim=True).clamp_min(1e-30)
        direction = preconditioned + size / before * direction
        product = direction @ dense + neighbours(direction, fixed, 0)
        stride = size / (direction * product).sum(1, keepdim=True).clamp_min(1e-30)
        x, residual = x - relaxation * stride * direction, residual - stride * product
    return x


def fit():
    shape = (len(offsets) - 1, given["itemCount"])
    rows, columns = owners_of(offsets.to(device)), indices.to(device).long()
    by_user, by_item = summer(rows, columns, shape), summer(columns, rows, shape[::-1])
    users = torch.zeros(shape[0], factors, device=device)
    items = (torch.rand(shape[1], factors, device=device) - 0.5) / factors**0.5
    for iteration in range(given["iterations"]):
        relaxation = 1 if iteration in (0, given["iterations"] - 1) else 1.5
        users = solve(users, items, by_user, relaxation)
        items = solve(items, users, by_item, relaxation)
    return {"users": users.cpu(), "items": items.cpu()}


timed(fit)
