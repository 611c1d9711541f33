"""The same network, loss and steps. Windows are packed end to end into rows, so that no work goes on padding."""
import torch
import torch.nn.functional as F
from peer import device, given, owners_of, read, timed

items, size, heads, length, dropout = (given[name] for name in ("itemCount", "factors", "heads", "length", "dropout"))
offsets, indices = read("offsets"), read("indices").long()
ROWS = max(1, given["batch"] // length)
slopes = (1 / 64 * 16 ** torch.linspace(0, 1, heads)).to(device)
steps_back = (torch.arange(length)[:, None] - torch.arange(length)).to(device)
alibi = (-slopes[:, None, None] * steps_back).masked_fill(steps_back < 0, -torch.inf)


def batches():
    """Of each token's item, next item and user."""
    owners = owners_of(offsets)
    events = (owners[:-1] == owners[1:]).nonzero()[:, 0]
    events = events[torch.randperm(len(offsets))[owners[events]].argsort(stable=True)]
    events = events[: len(events) // length * length].view(-1, length)
    events = events[torch.randperm(len(events))]
    return zip(*(column.to(device).split(ROWS) for column in (indices[events], indices[events + 1], owners[events])))


def encode(stream, owners, matrices):
    bias = alibi.masked_fill((owners[:, :, None] != owners[:, None])[:, None], -torch.inf)
    stream = F.dropout(stream, dropout)
    for project, merge, expand, contract in matrices:
        projected = (F.rms_norm(stream, [size], eps=1e-6) @ project).unflatten(2, (3, heads, -1)).permute(2, 0, 3, 1, 4)
        gathered = F.scaled_dot_product_attention(*projected, attn_mask=bias).transpose(1, 2).flatten(2)
        stream = stream + F.dropout(gathered @ merge, dropout)
        hidden = F.relu(F.rms_norm(stream, [size], eps=1e-6) @ expand[:, 1:])
        stream = stream + F.dropout(hidden @ contract[1:] + contract[0], dropout)
    return F.rms_norm(stream, [size], eps=1e-6).flatten(0, 1)


def fit():
    def parameter(rows, columns, spread):
        return (spread * torch.randn(rows, columns, device=device)).requires_grad_()

    shapes = [(1, 3, 0.5), (1, 1, 0.05), (1, 2, 0.5), (2, 1, 0.05)]
    matrices = [[parameter(r * size, c * size, spread / size**0.5) for r, c, spread in shapes] for _ in range(given["layers"])]
    dense = [matrix for layer in matrices for matrix in layer]
    table, contexts = parameter(items, size, 0.02), parameter(given["gapRows"] + 1, size, 0)
    rate = given["learningRate"]
    groups = [{"params": dense}, {"params": [table, contexts], "lr": 5 * rate}]
    optimizer = torch.optim.AdamW(groups, rate, betas=(0.9, 0.99), weight_decay=given["penalty"], fused=True)
    warm_up = torch.optim.lr_scheduler.LinearLR(optimizer, 1 / 50, total_iters=50)
    chances = F.normalize(torch.bincount(indices, minlength=items).sqrt(), p=1, dim=0).to(device)
    cumulative, log_expected = chances.cumsum(0), (given["negatives"] * chances).log()
    for _ in range(given["iterations"]):
        for tokens, targets, owners in batches():
            negatives = torch.searchsorted(cumulative, torch.rand(given["negatives"], device=device)).clamp(max=items - 1)
            wanted = [tokens.flatten(), targets.flatten(), negatives]
            inputs, positives, rivals = F.embedding(torch.cat(wanted), table).split([len(part) for part in wanted])
            vectors = encode(8 * inputs.view(*tokens.shape, size) + contexts[0] + contexts[-1], owners, matrices)
            logits = torch.addmm(-log_expected[negatives], vectors, rivals.T).masked_fill_(wanted[1][:, None] == negatives, -1e9)
            loss = F.softplus(logits.logsumexp(1) - (vectors * positives).sum(1)).sum()
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            warm_up.step()
    return {"weights": torch.cat([matrix.flatten() for matrix in dense]).cpu(), "contexts": contexts.cpu(), "factors": table.cpu()}


timed(fit)
