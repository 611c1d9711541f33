import numpy as np
from scipy.sparse import csr_matrix


def read_confidences(given):
    offsets, indices = (np.fromfile(f"{given['data']}.{name}", np.int32) for name in ("offsets", "indices"))
    confidences = np.full(len(indices), 1 + given["confidence"], np.float32)
    return csr_matrix((confidences, indices, offsets), shape=(len(offsets) - 1, given["items"]))
