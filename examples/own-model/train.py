import lightgbm
import pandas


def dataset(part):
    rows = pandas.read_parquet(f"{part}.parquet")
    return lightgbm.Dataset(rows.drop(columns="label"), rows["label"], categorical_feature=["category"])


settings = {"objective": "binary", "metric": "auc", "learning_rate": 0.05, "num_leaves": 8, "verbose": -1}
model = lightgbm.train(
    settings,
    dataset("train"),
    500,
    valid_sets=[dataset("validation")],
    callbacks=[lightgbm.early_stopping(30, verbose=False)],
)

test = pandas.read_parquet("test.parquet")
ranks = pandas.Series(model.predict(test.drop(columns="label"))).rank()
auc = 0.5 + (ranks[test["label"] == 1].mean() - ranks[test["label"] == 0].mean()) / len(test)
print(f"Simulated shop: LightGBM's AUC on the test part is {auc:.3f}.")
