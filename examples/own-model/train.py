# Trains LightGBM and XGBoost on the plan's features, and saves each with its own predictions for the new carts.
import json

import lightgbm
import pandas
import xgboost

tables = {part: pandas.read_parquet(f"{part}.parquet") for part in ["train", "validation", "test", "carts"]}
CATEGORIES = ["category", "brand"]


def inputs(part):
    rows = tables[part].drop(columns="label")
    for name in CATEGORIES:
        known = sorted(tables["train"][name].dropna().unique())
        rows[name] = pandas.Categorical(rows[name].where(rows[name].isin(known)), known)
    return rows


def finish(library, predict):
    labels = tables["test"]["label"]
    ranks = pandas.Series(predict(inputs("test"))).rank()
    auc = 0.5 + (ranks[labels == 1].mean() - ranks[labels == 0].mean()) / len(labels)
    print(f"Simulated shop: {library}'s AUC on the test part is {auc:.3f}.")
    with open(f"{library.lower()}-predictions.json", "w") as file:
        json.dump(predict(inputs("carts")).tolist(), file)


training, validation = (lightgbm.Dataset(inputs(part), tables[part]["label"]) for part in ["train", "validation"])
settings = {"objective": "binary", "metric": "auc", "learning_rate": 0.05, "num_leaves": 8, "verbose": -1}
stopping = lightgbm.early_stopping(30, verbose=False)
model = lightgbm.train(settings, training, 500, valid_sets=[validation], callbacks=[stopping])
model.save_model("lightgbm.txt")
finish("LightGBM", model.predict)


def matrix(rows, labels=None):
    return xgboost.DMatrix(rows, labels, enable_categorical=True)


settings = {"objective": "binary:logistic", "eta": 0.05, "max_depth": 3}
booster = xgboost.train(settings, matrix(inputs("train"), tables["train"]["label"]), 60)
booster.save_model("xgboost.json")
finish("XGBoost", lambda rows: booster.predict(matrix(rows)))
