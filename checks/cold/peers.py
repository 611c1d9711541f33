"""peers.py SPLIT NAME: the peer's lists among the held-out items, as SPLIT/NAME.csv."""
import hashlib
import itertools
import json
import sys

import numpy as np
import pandas as pd
import scipy.sparse as sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize

split, name = sys.argv[1:]
items = [json.loads(line) for line in open(f"{split}/items.jsonl", encoding="utf-8")]
ids = pd.Index([item["item_id"] for item in items])
fifths = np.array([int(hashlib.md5(id.encode()).hexdigest()[:8], 16) % 5 for id in ids])
log = pd.read_csv(f"{split}/train.csv.gz", dtype=str).drop_duplicates()
codes, users = pd.factorize(log.user_id)
likes = sparse.csr_matrix((np.ones(len(log), np.float32), (codes, ids.get_indexer(log.item_id))), (len(users), len(ids)))


def tf_idf(**options):
    if "tags" in items[0]:
        return TfidfVectorizer(analyzer=list, **options).fit_transform(item["tags"] for item in items)
    return TfidfVectorizer(**options).fit_transform(item["text"] for item in items)


def top(scores):
    return np.argsort(-scores, axis=1, kind="stable")[:, :10]


def plain():
    vectors = tf_idf()
    return (likes @ vectors @ vectors[fifths == 0].T).toarray()


def fitting(features, known, components, rate):
    """Gives the scores of any items after 5, 10, ... 30 epochs of WARP on the known ones."""
    from lightfm import LightFM

    model = LightFM(components, loss="warp", learning_rate=rate, item_alpha=1e-6, user_alpha=1e-6, random_state=0)
    for _ in range(6):
        model.fit_partial(likes[:, known].tocoo(), item_features=features[known], epochs=5)

        def scores(among):
            biases, vectors = model.get_item_representations(features[among])
            return model.user_embeddings @ vectors.T + biases

        yield scores


def validate(scores):
    truth = likes[:, fifths == 1].toarray()
    measured = (truth.sum(1) > 0) & (likes[:, fifths > 1].getnnz(1) > 0)
    discounts = 1 / np.log2(np.arange(2, 12))
    gains = np.take_along_axis(truth[measured], top(scores(fifths == 1)[measured]), 1) @ discounts
    return np.mean(gains / np.cumsum(discounts)[np.minimum(truth[measured].sum(1).astype(int), 10) - 1])


def lightfm():
    weighted = tf_idf(min_df=2, sublinear_tf=True).astype(np.float32)
    forms = {"unit length": weighted, "unit sum": normalize(weighted, "l1")}
    tried = [
        (validate(scores), form, components, rate, turn)
        for form, components, rate in itertools.product(forms, (64, 200), (0.02, 0.05))
        for turn, scores in enumerate(fitting(forms[form], fifths > 1, components, rate))
    ]
    _, form, components, rate, turn = max(tried)
    print(f"LightFM: TF-IDF of {form}, {components} components, rate {rate}, {5 * turn + 5} epochs")
    return next(itertools.islice(fitting(forms[form], fifths > 0, components, rate), turn, None))(fifths == 0)


lists = ids[fifths == 0].to_numpy()[top({"tf-idf": plain, "lightfm": lightfm}[name]())]
rows = {"user": np.repeat(users, 10), "item": lists.ravel(), "rank": np.tile(np.arange(1, 11), len(users))}
pd.DataFrame(rows).to_csv(f"{split}/{name}.csv", index=False)
