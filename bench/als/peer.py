from implicit.cpu.als import AlternatingLeastSquares
from pairs import read_confidences
from side import given, timed
from threadpoolctl import threadpool_limits

# implicit runs its own threads, and asks for a single one in BLAS.
threadpool_limits(1, "blas")
confidences = read_confidences(given)
model = AlternatingLeastSquares(
    factors=given["factors"],
    regularization=given["regularization"],
    iterations=given["iterations"],
    num_threads=given["threads"],
    random_state=0,
)
timed(lambda: model.fit(confidences, show_progress=False))
model.user_factors.tofile(f"{given['out']}.users")
model.item_factors.tofile(f"{given['out']}.items")
