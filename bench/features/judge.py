"""How far one side's output is from another's, so that a ratio of times is known to be for the same work."""
import json
from pathlib import Path

import polars as pl
import pyarrow.parquet as pq
from side import given

ours, theirs = (pl.read_parquet(given[side]).cast(pl.Float64) for side in ("ours", "theirs"))
assert ours.shape == theirs.shape and ours.columns == theirs.columns, (ours.schema, ours.height, theirs.schema, theirs.height)
assert pl.from_arrow(pq.read_table(given["ours"])).cast(pl.Float64).equals(ours), "PyArrow and Polars read it differently"


def gaps(name):
    return (ours[name] - theirs[name]).abs() / theirs[name].abs().clip(1)


result = {"size against it": Path(given["ours"]).stat().st_size / Path(given["theirs"]).stat().st_size, "largest gap": 0}
for name in ours.columns:
    same_nulls = (ours[name].is_null() == theirs[name].is_null()).mean()
    if name.endswith("_index"):
        # Ties in frequency are broken differently.
        assert ours[name].max() == theirs[name].max() and ours[name].sum() == theirs[name].sum(), name
    elif name.endswith("_target"):
        # Folds are drawn differently.
        assert gaps(name).mean() < 0.05, name
    elif name.endswith("_step"):
        # The peer's shift takes a row of the same time for an earlier one.
        assert same_nulls > 0.9 and (gaps(name) > 1e-9).mean() < 0.1, name
    elif name.endswith("_rank"):
        assert gaps(name).max() < 0.01, name
    elif name.endswith("_bin"):
        # An edge between two equal prices may round either way.
        assert (gaps(name) > 0).mean() < 0.02, name
    else:
        result["largest gap"] = max(result["largest gap"], gaps(name).max() or 0)
        assert same_nulls == 1 and result["largest gap"] < 1e-3, name
print(json.dumps(result))
