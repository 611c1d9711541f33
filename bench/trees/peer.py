import time

import lightgbm
import numpy as np
from side import given, timed

read = lambda part: np.fromfile(f"{given['data']}.{part}", np.float32)
train, test = (read(part).reshape(given["features"], -1).T for part in ("train", "test"))
labels = read("train.labels")
# All else is LightGBM's default: 255 bins, 20 rows a leaf, no penalty and no sampling.
settings = {
    "objective": "binary",
    "num_leaves": given["leaves"],
    "learning_rate": given["learningRate"],
    "num_threads": given["threads"],
    "verbose": -1,
}


def score(model):
    start = time.perf_counter()
    scores = model.predict(test, raw_score=True, num_threads=1)
    seconds = time.perf_counter() - start
    scores.astype(np.float32).tofile(given["out"])
    return {"scoringSeconds": seconds}


timed(lambda: lightgbm.train(settings, lightgbm.Dataset(train, labels), given["iterations"]), score)
