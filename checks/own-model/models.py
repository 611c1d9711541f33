# Trains many kinds of model on a simulated table. Each is saved with its own predictions and Shapley values for rows.jsonl.
import json
import pickle

import lightgbm
import numpy
import pandas
import xgboost

random = numpy.random.default_rng(0)
TRAINING, ASKED = 6000, 500
size = TRAINING + ASKED


def sometimes(values, share, other=numpy.nan):
    return numpy.where(random.random(size) < share, other, values)


brand, shop, colour = (random.integers(0, count, size) for count in [700, 400, 6])
table = pandas.DataFrame(
    {
        "smooth": random.normal(size=size),
        "gappy": sometimes(random.normal(size=size), 0.2),
        "zeros": sometimes(sometimes(random.normal(size=size), 0.3, 0.0), 0.1),
        # As 32-bit floats, these are only a few values.
        "epoch": 1.7e12 + random.integers(0, 400_000, size),
        "unit price": random.integers(-5, 5, size) / 10,
        "constant": 1.0,
        "brand": pandas.Categorical([f"marque é{one}" if one % 50 else None for one in brand]),
        "shop": pandas.Categorical(1000 + 7 * shop),
        "colour": pandas.Categorical([f"c{one}" for one in colour], [f"c{one}" for one in [3, 1, 5, 0, 2, 4]]),
    }
)
margin = (
    numpy.sin(6 * table["smooth"])
    + table["gappy"].fillna(1.5) * table["unit price"]
    + (table["zeros"] == 0)
    + numpy.sin((table["epoch"] - 1.7e12) / 20_000)
    + 1.5 * numpy.sin(brand * 1.0)
    + numpy.sin(shop * 2.0)
    + colour % 2
    - 2
)
labels = (margin + random.logistic(size=size) > 0).astype(int)[:TRAINING]
training = table[:TRAINING].copy()
training["brand"] = training["brand"].cat.remove_unused_categories()

# What training lacked: missing values in a full column, and new categories.
asked = table[TRAINING:].reset_index(drop=True)
asked.loc[::7, "smooth"] = numpy.nan
asked["brand"] = asked["brand"].cat.add_categories("new")
asked.loc[::9, "brand"] = "new"
asked.loc[::13, "shop"] = numpy.nan

cases = []


def record(file, rows, predictions, contributions, **options):
    plain = rows.astype(object).where(rows.notna(), None)
    cases.append(
        {
            "file": file,
            "options": options,
            "rows": plain.to_dict("records"),
            "names": [name.replace(" ", "_") if file.endswith(".txt") else name for name in rows.columns],
            "predictions": predictions.tolist(),
            "contributions": contributions[:100].tolist(),
        }
    )


def thresholds(model, column):
    lines = [line.partition("=") for line in model.model_to_string().splitlines()]
    features, edges = (
        numpy.array([float(word) for name, _, words in lines if name == wanted for word in words.split()])
        for wanted in ["split_feature", "threshold"]
    )
    return edges[(features == model.feature_name().index(column)) & (abs(edges) < 1e30)]


def numbers(rows):
    return rows[["smooth", "gappy", "zeros", "epoch"]]


def with_lightgbm(name, settings, rounds=40, change=lambda rows: rows, categorical="auto", **options):
    usual = {"objective": "binary", "verbose": -1, "num_threads": 1, "min_data_per_group": 3, "cat_smooth": 1}
    data = lightgbm.Dataset(change(training), labels, categorical_feature=categorical)
    model = lightgbm.train({**usual, **settings}, data, rounds)
    model.save_model(f"{name}.txt")
    # Some rows lie on a threshold, and some on the next double.
    rows = change(asked).copy()
    for column in ["gappy", "zeros", "epoch"]:
        edges = thresholds(model, column)[:50]
        edges = numpy.concatenate([edges, numpy.nextafter(edges, numpy.inf)])
        rows.loc[random.choice(ASKED, len(edges), replace=False), column] = edges
    # Ours are in log-odds, and a forest's are its trees' mean.
    scale = settings.get("sigmoid", 1) / (rounds if settings.get("boosting") == "rf" else 1)
    record(f"{name}.txt", rows, model.predict(rows), scale * model.predict(rows[:100], pred_contrib=True), **options)
    return model


def as_codes(rows):
    return rows.assign(shop=rows["shop"].astype(float)).drop(columns=["brand", "colour"])


plain = with_lightgbm("plain", {})
with_lightgbm("zero-as-missing", {"zero_as_missing": True})
with_lightgbm("no-missing", {"use_missing": False})
fine = with_lightgbm("many-thresholds", {"max_bin": 4000, "min_data_in_bin": 1, "zero_as_missing": True}, 80, numbers)
assert len(set(thresholds(fine, "zeros"))) > 255
with_lightgbm("large-sets", {"max_cat_threshold": 400, "max_bin": 1000, "min_data_in_bin": 1})
with_lightgbm("large-trees", {"num_leaves": 600, "min_data_in_leaf": 2}, 4)
with_lightgbm("many-trees", {"num_leaves": 3, "learning_rate": 0.03}, 2000)
with_lightgbm("one-leaf", {"min_data_in_leaf": 10_000})
with_lightgbm("steep", {"sigmoid": 0.6})
with_lightgbm("cross-entropy", {"objective": "cross_entropy"})
with_lightgbm("dart", {"boosting": "dart"})
with_lightgbm("forest", {"boosting": "rf", "bagging_fraction": 0.6, "bagging_freq": 1})
with_lightgbm("codes", {}, change=as_codes, categorical=["shop"])
with_lightgbm(
    "ordered",
    {},
    change=lambda rows: rows.assign(colour=rows["colour"].cat.as_ordered()),
    categories=["brand", "shop", "colour"],
)


accented = xgboost.DMatrix(training, labels, enable_categorical=True)
xgboost.train({"objective": "binary:logistic"}, accented, 1).save_model("accented.json")
for rows in [training, asked]:
    rows["brand"] = rows["brand"].cat.rename_categories(lambda name: name.replace("é", "e"))


def matrix(rows, labels=None):
    # XGBoost refuses a category that it does not know.
    known = training["brand"].cat.categories
    return xgboost.DMatrix(rows.assign(brand=rows["brand"].cat.set_categories(known)), labels, enable_categorical=True)


def with_xgboost(name, settings, rounds=30):
    model = xgboost.train({"objective": "binary:logistic", "nthread": 1, **settings}, matrix(training, labels), rounds)
    model.save_model(f"{name}.json")
    contributions = model.predict(matrix(asked[:100]), pred_contribs=True)
    record(f"{name}.json", asked, model.predict(matrix(asked)), contributions)
    return model


booster = with_xgboost("plain", {})
with_xgboost("many-thresholds", {"max_bin": 4000, "max_depth": 8, "max_cat_threshold": 400}, 60)
with_xgboost("many-trees", {"max_depth": 1, "eta": 0.05}, 1000)
with_xgboost("one-hot", {"max_cat_to_onehot": 1000, "tree_method": "approx", "gamma": 2})
with_xgboost("dart", {"booster": "dart", "rate_drop": 0.3}, 10)
with_xgboost("forest", {"num_parallel_tree": 4, "subsample": 0.6, "objective": "reg:logistic"}, 5)

stopped = xgboost.XGBClassifier(n_estimators=200, early_stopping_rounds=5, tree_method="exact", gamma=3, n_jobs=1)
stopped.fit(numbers(training)[:4000], labels[:4000], eval_set=[(numbers(training)[4000:], labels[4000:])], verbose=False)
stopped.save_model("stopped.json")
best = stopped.get_booster()[: stopped.best_iteration + 1]
contributions = best.predict(xgboost.DMatrix(numbers(asked)), pred_contribs=True)
record("stopped.json", numbers(asked), stopped.predict_proba(numbers(asked))[:, 1], contributions)

with open("cases.json", "w") as file:
    json.dump(cases, file)

# What must be refused.
few = numbers(training)
for name, settings in {
    "multiclass": {"objective": "multiclass", "num_class": 3},
    "linear": {"objective": "binary", "linear_tree": True},
    "regression": {"objective": "regression"},
}.items():
    lightgbm.train({"verbose": -1, **settings}, lightgbm.Dataset(few, labels), 3).save_model(f"{name}.txt")
for name, settings, targets in [
    ("multiclass", {"objective": "multi:softprob", "num_class": 3}, labels),
    ("linear", {"objective": "binary:logistic", "booster": "gblinear"}, labels),
    ("targets", {"objective": "binary:logistic"}, numpy.stack([labels, 1 - labels], 1)),
    ("hinge", {"objective": "binary:hinge"}, labels),
]:
    xgboost.train(settings, xgboost.DMatrix(few, targets), 3).save_model(f"{name}.json")
xgboost.train({}, xgboost.DMatrix(few.to_numpy(), labels), 3).save_model("unnamed.json")
booster.save_model("binary.ubj")
booster.dump_model("dump.json", dump_format="json")
with open("lightgbm-dump.json", "w") as file:
    json.dump(plain.dump_model(), file)
with open("model.pkl", "wb") as file:
    pickle.dump(plain, file)
