"""Compares the features of recsmith.config.ts on Online Retail with scikit-learn, SciPy, pandas and Polars.

compare.py SOURCE OWN NEW: OWN has the training table's features, and NEW those of the same rows taken as new ones.
"""
import sys

import numpy as np
import pandas as pd
import polars as pl
from scipy.stats import norm
from sklearn import preprocessing as sk
from sklearn.impute import SimpleImputer

source, own, new = sys.argv[1:]
rows = pd.read_csv(source, dtype={"StockCode": str, "CustomerID": str}, parse_dates=["InvoiceDate"])
ours = pd.read_parquet(own).assign(target=pd.read_parquet(new).target)
price, item, time = rows.UnitPrice, rows.StockCode, rows.InvoiceDate
by_country = price.groupby(rows.Country)
bulk = price.where(rows.Quantity >= 12)


def fitted(transformer, values=price):
    return transformer.fit_transform(values.to_frame())[:, 0]


def by_frequency(values):
    return values.value_counts().sort_index().sort_values(ascending=False, kind="stable")


def last_before(key):
    earlier = rows.dropna(subset=key).assign(seen=time)
    return pd.merge_asof(rows[[key, "InvoiceDate"]], earlier, on="InvoiceDate", by=key, allow_exact_matches=False)


kept = by_frequency(item).loc[lambda counts: counts >= 5].index
spread = by_country.transform("std", ddof=0)
moment = ["StockCode", "InvoiceDate"]
frame = pl.from_pandas(rows)
windows = frame.rolling("InvoiceDate", period="7d", closed="left", group_by="StockCode").agg(
    count=pl.len(), distinct=pl.col("Country").n_unique(), prices=pl.col("UnitPrice")
)
week = frame.join(windows.unique(moment), on=moment, how="left", maintain_order="left")
prices = week["prices"].list
countries = sk.OneHotEncoder(categories=[list(by_frequency(rows.Country).index)], sparse_output=False)

theirs = {
    "index": item.map(pd.Series(np.arange(len(kept)) + 3, kept)).fillna(2),
    "frequency": item.map(item.value_counts()),
    **{f"country_{3 + place}": column for place, column in enumerate(countries.fit_transform(rows[["Country"]]).T)},
    "target": sk.TargetEncoder(smooth=20.0).fit(item.to_frame(), rows.Quantity < 0).transform(item.to_frame())[:, 0],
    "meanFilled": fitted(SimpleImputer(), bulk),
    "medianFilled": bulk.fillna(bulk.groupby(rows.Country).transform("median")).fillna(bulk.median()),
    "standard": fitted(sk.StandardScaler()),
    "standardByCountry": (price - by_country.transform("mean")) / spread.where(spread > 0, 1),
    "unit": fitted(sk.MinMaxScaler()),
    "logged": np.log1p(price.where(price > -1)),
    "gauss": norm.ppf((price.rank() - 0.5) / len(price)),
    "decile": fitted(sk.KBinsDiscretizer(10, encode="ordinal", quantile_method="linear", subsample=None)),
    "binned": np.digitize(price, [1, 2.5, 10]),
    "winsorized": price.clip(by_country.transform("quantile", 0.01), by_country.transform("quantile", 0.99)),
    "cut": price.clip(price.mean() - 3 * price.std(ddof=0), price.mean() + 3 * price.std(ddof=0)),
    "hour": time.dt.tz_localize("UTC").dt.tz_convert("Europe/London").dt.hour,
    "weekday": time.dt.tz_localize("UTC").dt.tz_convert("Australia/Sydney").dt.day_of_week,
    "month": time.dt.month,
    "count": week["count"],
    "sum": prices.sum(),
    "mean": prices.mean(),
    "min": prices.min(),
    "max": prices.max(),
    "deviation": prices.std(),
    "distinct": week["distinct"],
    "lag": last_before("StockCode").UnitPrice,
    "sinceLast": (time - last_before("CustomerID").seen).dt.total_seconds(),
}

failed = 0
for name, values in theirs.items():
    actual, expected = ours[name].to_numpy(float), np.asarray(values, float)
    gap = np.nanmax(np.abs(actual - expected) / np.maximum(1, np.abs(expected)))
    # gaussRank keeps a bounded number of knots, and documents this error.
    agrees = gap <= (0.007 if name == "gauss" else 1e-9) and np.array_equal(np.isnan(actual), np.isnan(expected))
    failed += not agrees
    if not (agrees and name.startswith("country")):
        print(f"{name:18} {gap:.1e} {'' if agrees else 'DISAGREES'}")
print(f"{len(theirs) - failed} of {len(theirs)} columns agree on {len(rows)} rows.")
sys.exit(failed > 0)
