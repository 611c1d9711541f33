import math

import numpy as np
import torch
import torch.nn.functional as F
from peer import device, given, read, timed
from torch import nn

fields, values, factors, units = (given[name] for name in ("fields", "values", "factors", "units"))
cells, judged = (
    read(name, np.float32).view(fields, -1).T.long() + values * torch.arange(fields) for name in ("cells", "judged")
)
labels = read("labels", np.float32)
batch_rows = min(256, max(8, math.ceil(len(labels) / 64)))


class DeepFM(nn.Module):
    def __init__(self):
        super().__init__()
        self.bias = nn.Parameter(labels.mean().logit())
        self.wide = nn.Parameter(torch.zeros(fields * values, 1))
        self.table = nn.Parameter(0.01 * torch.randn(fields * values, factors))
        layers = [nn.Linear(fields * factors, units), nn.Linear(units, units // 2), nn.Linear(units // 2, 1)]
        for layer in layers:
            nn.init.kaiming_normal_(layer.weight)
            nn.init.zeros_(layer.bias)
        nn.init.zeros_(layers[-1].weight)
        self.deep = nn.Sequential(layers[0], nn.ReLU(), layers[1], nn.ReLU(), layers[2])

    def forward(self, rows):
        vectors = F.embedding(rows, self.table)
        pairs = (vectors.sum(1).square() - vectors.square().sum(1)).sum(1) / 2
        return self.bias + F.embedding(rows, self.wide).sum((1, 2)) + pairs + self.deep(vectors.flatten(1))[:, 0]


def fit():
    model, rows, targets = DeepFM().to(device), cells.to(device), labels.to(device)
    rate = given["learningRate"]
    groups = [
        {"params": [model.bias, model.wide]},
        {"params": [model.table], "lr": rate / 5},
        {"params": model.deep.parameters(), "lr": rate / 2},
    ]
    optimizer = torch.optim.Adagrad(groups, rate, initial_accumulator_value=1)
    for _ in range(given["iterations"]):
        for batch in torch.randperm(len(rows), device=device).split(batch_rows):
            optimizer.zero_grad()
            F.binary_cross_entropy_with_logits(model(rows[batch]), targets[batch], reduction="sum").backward()
            optimizer.step()
    with torch.no_grad():
        torch.cat([model(some) for some in rows.split(4096)]).cpu()
    return model.cpu()


timed(fit, lambda model: {"margins": model(judged)})
