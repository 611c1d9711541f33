"""One column primitive in PyTorch. As ours are, it is timed from memory to memory, after a first call."""
import hashlib
import time

import numpy as np
import torch
from side import given, timed

torch.set_num_threads(given["threads"])
# Apple's backend has no doubles.
has_card = torch.cuda.is_available()
device = "cuda" if has_card else "cpu"
key_count = given["keyCount"]
keys = torch.from_numpy(np.fromfile(given["keys"], np.int32))
labels, prices = (torch.from_numpy(np.fromfile(given[name], np.float64)) for name in ("labels", "prices"))


def count_by_key(keys):
    return [torch.bincount(keys, minlength=key_count).double()]


def sum_by_key(keys, labels):
    return [*count_by_key(keys), labels.new_zeros(key_count).index_add_(0, keys, labels)]


def sort(prices):
    values, order = torch.sort(prices, stable=True)
    return [values, order.int()]


def sort_segments(prices, lengths):
    values, order = torch.sort(prices)
    return [values[torch.argsort(torch.repeat_interleave(lengths)[order], stable=True)]]


compute, *inputs = {
    "count by key": (count_by_key, keys),
    "sum by key": (sum_by_key, keys, labels),
    "sort": (sort, prices),
    "sort segments": (sort_segments, prices, torch.bincount(keys, minlength=key_count).int()),
}[given["primitive"]]


def work():
    return [result.cpu() for result in compute(*(column.to(device) for column in inputs))]


def seconds_on_card():
    columns = [column.to(device) for column in inputs]
    torch.cuda.synchronize()
    start = time.perf_counter()
    compute(*columns)
    torch.cuda.synchronize()
    return time.perf_counter() - start


def figures(results):
    return {
        "digest": hashlib.sha256(b"".join(result.numpy().tobytes() for result in results)).hexdigest(),
        "on": torch.cuda.get_device_name() if has_card else "the CPU",
        **({"without copies": seconds_on_card()} if has_card else {}),
    }


work()
timed(work, figures)
