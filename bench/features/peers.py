"""The fastest way that was found to do each job with each peer, keeping the rows in order."""
from side import given, timed

KEYS = ["user", "item", "brand", "category"]
SMOOTHING, FOLDS, FIRST_INDEX = 20, 5, 3

if given["peer"] == "polars":
    import polars as pl
    from scipy.special import ndtri
else:
    import numpy as np
    import pandas as pd
    from sklearn.preprocessing import TargetEncoder


def scan():
    if given["memory"]:
        return pl.LazyFrame(RECORDS, infer_schema_length=1000).with_columns(pl.col("time").str.to_datetime())
    return pl.scan_csv(given["log"], try_parse_dates=True) if given["log"].endswith(".csv") else pl.scan_parquet(given["log"])


def in_time_order(rows, *keys):
    return rows.sort(*keys, maintain_order=True) if rows["time"].is_sorted() else rows.sort(*keys, "time", maintain_order=True)


def codes(key):
    return pl.col(key).cast(pl.Categorical(pl.Categories(key))).to_physical()


def polars_encode():
    label = pl.col("bought")
    rows = (
        scan()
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
    rows = scan().select("time", "user", "item", "price", "bought").collect().with_row_index("row")
    price = pl.col("price")
    windows = {
        "1d": {"count1d": pl.len()},
        "7d": {"count7d": pl.len(), "sum7d": price.sum(), "max7d": price.max()},
        "30d": {"mean30d": price.mean(), "deviation30d": price.std()},
    }
    outputs = [rows.select("bought")]
    for key in ("user", "item"):
        grouped = in_time_order(rows.select("row", "time", price, codes(key)), key)
        parts = [
            grouped.rolling("time", period=period, closed="left", group_by=key).agg(**aggregates).drop(key, "time")
            for period, aggregates in windows.items()
        ]
        outputs.append(pl.concat(parts, how="horizontal")[grouped["row"].arg_sort()].select(pl.all().name.prefix(f"{key}_")))
    pl.concat(outputs, how="horizontal").write_parquet(given["out"], compression="snappy")


def index_by(rows, key):
    """For dense codes."""
    totals = rows.group_by(key.alias("key")).len().sort("len", "key", descending=[True, False]).with_row_index("index", FIRST_INDEX)
    return pl.lit(pl.zeros(totals["key"].max() + 1, pl.UInt32, eager=True).scatter(totals["key"], totals["index"])).gather(key)


def pair(rows, first, second):
    return pl.col(first).cast(pl.UInt64) * (rows[second].max() + 1) + pl.col(second)


def targets(rows, label):
    label = pl.col(label)
    rows = rows.with_columns(fold=(pl.int_range(pl.len()).hash() % FOLDS).cast(pl.UInt8))
    prior = rows.select((label.sum() - label.sum().over("fold")) / (pl.len() - pl.len().over("fold"))).to_series()

    def encoded(key):
        own = pl.col(key) * FOLDS + pl.lit(rows["fold"])
        return (label.sum().over(key) - label.sum().over(own) + SMOOTHING * pl.lit(prior)) / (pl.len().over(key) - pl.len().over(own) + SMOOTHING)

    return {f"{key}_target": encoded(key) for key in ("user", "item")}


def bins(rows, _):
    price = pl.col("price")
    edges = rows.group_by("category").agg(price.quantile(place / 10, "linear").alias(f"e{place}") for place in range(10))
    edges = pl.int_range(rows["category"].max() + 1, dtype=pl.UInt32, eager=True).to_frame("category").join(edges, "category", "left", maintain_order="left")
    distinct = (edges.select(pl.when(pl.col(f"e{place}") > pl.col(f"e{place - 1}")).then(f"e{place}")).to_series() for place in range(1, 10))
    return {"price_bin": pl.sum_horizontal((price >= pl.lit(edge).gather(pl.col("category"))).alias(edge.name) for edge in distinct)}


def days(rows, _):
    keyed = rows.select("item", "price", day=pl.col("time").dt.date().cast(pl.Int32))
    daily = keyed.group_by("item", "day").agg(n=pl.len(), total=pl.col("price").sum())
    earlier = pl.concat(daily.with_columns(pl.col("day") + back) for back in (1, 2)).group_by("item", "day").sum()
    found = keyed.join(earlier, ["item", "day"], "left", maintain_order="left")
    return {"item_days": found["n"].fill_null(0), "item_days_price": found["total"] / found["n"]}


def differences(rows, _):
    return {"price_step": pl.col("price").diff().over("user", order_by=None if rows["time"].is_sorted() else "time")}


# Each family's columns, and its outputs.
FAMILIES = {
    "impute": (["listed", "category"], lambda *_: {"filled": pl.col("listed").fill_null(pl.col("listed").mean().over("category"))}),
    "categorify": (["user", "item"], lambda rows, _: {f"{key}_index": index_by(rows, pl.col(key)) for key in ("user", "item")}),
    "crosses": (
        ["user", "brand", "category"],
        lambda rows, _: {"line_index": index_by(rows, pair(rows, "brand", "category")), "taste_count": pl.len().over(pair(rows, "user", "category"))},
    ),
    "counts": (["user", "item"], lambda *_: {f"{key}_count": pl.len().over(key) for key in ("user", "item")}),
    "targets": (["user", "item", "bought"], targets),
    "bins": (["price", "category"], bins),
    "gaussRank": (["price"], lambda rows, _: {"price_rank": pl.Series(ndtri((rows["price"].rank().to_numpy() - 0.5) / rows.height))}),
    "days": (["time", "item", "price"], days),
    "differences": (["time", "user", "price"], differences),
}


def coded(names):
    return [codes(name) if name in [*KEYS, "session"] else pl.col(name) for name in names]


def polars_family():
    names, outputs = FAMILIES[given["job"]]
    rows = scan().select(coded(names)).collect()
    rows.select(**outputs(rows, "bought")).write_parquet(given["out"], compression="snappy")


def polars_pipeline():
    """One example for each session and item, at its first view, and positive if a cart follows. Only those whose session ends before the split are trained on."""
    time, event = pl.col("time"), pl.col("event")
    rows = scan().select(*coded([*KEYS, "session", "time", "price", "listed"]), is_view=event == "view", is_cart=event == "cart").collect()
    rows = rows.with_columns(pair=pair(rows, "session", "item"), known=time.max().over("session"))
    carts = rows.filter("is_cart").group_by("pair").agg(cart=time.max())
    examples = rows.filter("is_view").filter(pl.col("pair").is_first_distinct() & (pl.col("known") < pl.lit(given["split"][0]).str.to_datetime()))
    examples = examples.join(carts, "pair", "left", maintain_order="left").with_columns(label=(pl.col("cart") >= time).fill_null(False).cast(pl.Int8))
    outputs = {name: output for _, family in FAMILIES.values() for name, output in family(examples, "label").items()}
    examples.select("label", **outputs).write_parquet(given["out"], compression="snappy")


RECORDS = given["memory"] and pl.read_csv(given["log"]).to_dicts()
timed(polars_family if given["job"] in FAMILIES else globals()[f"{given['peer']}_{given['job']}"])
