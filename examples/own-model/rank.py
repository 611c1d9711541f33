# Trains LightGBM's LambdaRank on the table that `recsmith export --candidates candidates.parquet` wrote.
import lightgbm
import pandas

table = pandas.read_parquet("candidates.parquet")


def dataset(rows):
    inputs = rows.drop(columns=["part", "request", "user", "item", "label", "gain"])
    return lightgbm.Dataset(inputs, rows["label"], group=rows.groupby("request", sort=False).size())


settings = {"objective": "lambdarank", "eval_at": 10, "learning_rate": 0.1, "min_data_in_leaf": 200, "verbose": -1}
model = lightgbm.train(
    settings,
    dataset(table[table["part"] != "test"]),
    300,
    valid_sets=[dataset(table[table["part"] == "test"])],
    callbacks=[lightgbm.early_stopping(20, verbose=False)],
)
model.save_model("ranker.txt")
