import json
from pathlib import Path

import pandas
from side import given, timed
from surprise import Dataset, Reader, SVDpp, accuracy

rows = json.loads(Path(given["data"]).read_text())
training = Dataset.load_from_df(pandas.DataFrame(rows["training"]), Reader(rating_scale=(1, 5))).build_full_trainset()
# Caching the ratings is its faster way.
model = SVDpp(n_factors=given["factors"], n_epochs=given["iterations"], cache_ratings=True, random_state=0)
timed(lambda: model.fit(training), lambda _: {"rmse": accuracy.rmse(model.test(rows["test"]), verbose=False)})
