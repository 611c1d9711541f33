# For rank.py's model and one of XGBoost: their own scores for the features in requests.json.
import json

import lightgbm
import pandas
import xgboost

table = pandas.read_parquet("candidates.parquet")
inputs = table.drop(columns=["part", "request", "user", "item", "label", "gain"])
booster = xgboost.train({"objective": "rank:ndcg"}, xgboost.DMatrix(inputs, table["label"], qid=table["request"]), 20)
booster.save_model("ranker.json")

with open("requests.json") as file:
    asked = pandas.DataFrame(json.load(file), columns=inputs.columns, dtype="float32")
scores = {
    "ranker.txt": lightgbm.Booster(model_file="ranker.txt").predict(asked).tolist(),
    "ranker.json": booster.predict(xgboost.DMatrix(asked)).tolist(),
}
with open("scores.json", "w") as file:
    json.dump(scores, file)
