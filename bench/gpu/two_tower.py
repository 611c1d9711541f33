"""An in-batch softmax over runs of one user's items, each predicted from the mean of the others."""
import warnings

import torch
import torch.nn.functional as F
from peer import device, given, owners_of, read, timed

warnings.filterwarnings("ignore", "Sparse")
BATCH_ROWS, RUN = 256, 16
items, factors = given["itemCount"], given["factors"]
offsets, indices = read("offsets"), read("indices").long()


def shuffled_runs():
    """The entries in training's order, and each one's run and user."""
    owners = owners_of(offsets)
    entries = (owners + torch.rand(len(owners), dtype=torch.float64)).argsort()
    lengths = offsets.diff()[owners]
    parts = (torch.arange(len(owners)) - offsets[owners]) * ((lengths + RUN - 1) // RUN) // lengths
    runs = torch.randperm(len(owners))[offsets[owners] + parts]
    order = runs.argsort(stable=True)
    order = order[lengths[order] > 1]
    return (column[order].to(device).split(BATCH_ROWS) for column in (indices[entries], runs, owners))


def fit():
    counts = torch.bincount(indices, minlength=items).to(device)
    vectors = (torch.randn(items, factors, device=device) / factors**0.5 * (counts > 0)[:, None]).requires_grad_()
    biases = torch.zeros(items, 1, device=device, requires_grad=True)
    optimizer = torch.optim.Adagrad([vectors, biases], given["learningRate"], initial_accumulator_value=1)
    log_counts = counts.float().log()
    # A sparse step waits for a GPU, which takes less time over the whole table.
    sparse = device == "cpu"
    for _ in range(given["iterations"]):
        for batch, runs, owners in zip(*shuffled_runs()):
            others = ~torch.eye(len(batch), dtype=torch.bool, device=device)
            own = F.normalize(F.embedding(batch, vectors, sparse=sparse))
            context = ((runs == runs[:, None]) & others).float()
            queries = F.normalize(context, p=1) @ own
            logits = given["sharpness"] * queries @ own.T + F.embedding(batch, biases, sparse=sparse).T - log_counts[batch]
            known = ((owners == owners[:, None]) | (batch == batch[:, None])) & others
            loss = -logits.masked_fill(known, -torch.inf).log_softmax(1).diag().sum()
            optimizer.zero_grad()
            loss.backward()
            # recsmith's gradients by the vectors leave out the sharpness.
            vectors.grad /= given["sharpness"]
            optimizer.step()
    return {"vectors": F.normalize(vectors).cpu(), "biases": biases.cpu()}


timed(fit)
