"""The fastest way that was found to do each job with each peer, keeping the rows in order."""
from side import given, timed

KEYS = ["user", "item", "brand", "category"]
SMOOTHING, FOLDS, FIRST_INDEX = 20, 5, 3

if given["peer"] == "polars":
    import polars as pl
else:
    import numpy as np
    import pandas as pd
    from sklearn.preprocessing import TargetEncoder


def codes(key):
    return pl.col(key).cast(pl.Categorical(pl.Categories(key))).to_physical()


def polars_encode():
    label = pl.col("bought")
    rows = (
        pl.scan_parquet(given["log"])
        .select(label, *map(codes, KEYS), fold=(pl.int_range(pl.len()).hash() % FOLDS).cast(pl.UInt8))
        .with_columns(prior=(label.sum() - label.sum().over("fold")) / (pl.len() - pl.len().over("fold")))
        .collect()
    )
    outputs = {}
    for key in KEYS:
        totals = rows.group_by(key).agg(n=pl.len(), sum=label.sum())
        totals = totals.sort("n", key, descending=[True, False]).with_row_index("index", FIRST_INDEX).sort(key)
        index, n, total = (pl.lit(totals[name]).gather(pl.col(key)) for name in ("index", "n", "sum"))
        own = pl.col(key) * FOLDS + pl.col("fold")
        target = (total - label.sum().over(own) + SMOOTHING * pl.col("prior")) / (n - pl.len().over(own) + SMOOTHING)
        outputs |= {f"{key}_index": index, f"{key}_count": n, f"{key}_target": target}
    rows.select(**outputs).write_parquet(given["out"], compression="snappy")


def pandas_encode():
    rows = pd.read_parquet(given["log"], columns=[*KEYS, "bought"])
    outputs = {}
    for key in KEYS:
        code, _ = pd.factorize(rows[key])
        counts = np.bincount(code)
        index = np.argsort(np.argsort(-counts, kind="stable")) + FIRST_INDEX
        target = TargetEncoder(smooth=float(SMOOTHING), target_type="continuous").fit_transform(code[:, None], rows.bought)
        outputs |= {f"{key}_index": index[code], f"{key}_count": counts[code], f"{key}_target": target[:, 0]}
    pd.DataFrame(outputs).to_parquet(given["out"], compression="snappy")


def polars_windows():
    rows = pl.read_parquet(given["log"], columns=["time", "user", "item", "price", "bought"]).with_row_index("row")
    price = pl.col("price")
    windows = {
        "1d": {"count1d": pl.len()},
        "7d": {"count7d": pl.len(), "sum7d": price.sum(), "max7d": price.max()},
        "30d": {"mean30d": price.mean(), "deviation30d": price.std()},
    }
    outputs = [rows.select("bought")]
    for key in ("user", "item"):
        grouped = rows.select("row", "time", price, codes(key)).sort(key, maintain_order=True)
        parts = [
            grouped.rolling("time", period=period, closed="left", group_by=key).agg(**aggregates).drop(key, "time")
            for period, aggregates in windows.items()
        ]
        outputs.append(pl.concat(parts, how="horizontal")[grouped["row"].arg_sort()].select(pl.all().name.prefix(f"{key}_")))
    pl.concat(outputs, how="horizontal").write_parquet(given["out"], compression="snappy")


timed(globals()[f"{given['peer']}_{given['job']}"])
