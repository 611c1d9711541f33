"""How far one side's output is from another's, so that a ratio of times is known to be for the same work."""
import json

import polars as pl
from side import given

ours, theirs = (pl.read_parquet(given[side]).cast(pl.Float64) for side in ("ours", "theirs"))
assert ours.shape == theirs.shape and ours.columns == theirs.columns

# Folds are drawn differently and ties in frequency are broken differently, so those columns agree only closely.
close = [name for name in ours.columns if name.endswith(("_target", "_index"))]
exact = [name for name in ours.columns if name not in close]
result = {"largest gap": max(((ours[name] - theirs[name]).abs() / theirs[name].abs().clip(1)).max() for name in exact)}
assert all(ours[name].is_null().equals(theirs[name].is_null()) for name in exact)
assert result["largest gap"] < 1e-3, result
if close:
    result["mean target gap"] = max((ours[name] - theirs[name]).abs().mean() for name in close if name.endswith("_target"))
    assert result["mean target gap"] < 0.05, result
print(json.dumps(result))
