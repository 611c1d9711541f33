"""Writes a simulated table, feature by feature: bell-shaped, skewed and whole numbers, some with gaps."""
import numpy as np
from side import given

random = np.random.default_rng(0)
rows, features = given["rows"] + given["heldOut"], given["features"]
causes = random.standard_normal((features, rows), dtype=np.float32)
margin = np.full(rows, -1.5, dtype=np.float32)
for place, cause in enumerate(causes):
    other = causes[random.integers(features)]
    effect = [cause, np.sin(2 * cause), cause * (other > 0), np.abs(cause) - 0.8, cause * other][place % 5]
    margin += 1.5 / (1 + place) ** 0.7 * effect
labels = (random.random(rows) < 1 / (1 + np.exp(-margin))).astype(np.float32)
causes[1::4] = np.exp(causes[1::4])
causes[2::8] = np.round(3 * causes[2::8])
causes[3::6][random.random(causes[3::6].shape) < 0.1] = np.nan
for part, kept in {"train": slice(given["rows"]), "test": slice(given["rows"], None)}.items():
    np.ascontiguousarray(causes[:, kept]).tofile(f"{given['data']}.{part}")
    labels[kept].tofile(f"{given['data']}.{part}.labels")
print("{}")
