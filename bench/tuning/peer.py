import json
import sys

import optuna

given = json.loads(sys.argv[1])
optuna.logging.set_verbosity(optuna.logging.ERROR)


def suggest(trial, name, dimension):
    if "choices" in dimension:
        return trial.suggest_categorical(name, dimension["choices"])
    draw = trial.suggest_int if dimension.get("integer") else trial.suggest_float
    return draw(name, dimension["low"], dimension["high"], log=dimension.get("log", False))


def objective(trial):
    print(json.dumps({name: suggest(trial, name, dimension) for name, dimension in given["space"].items()}), flush=True)
    return float(input())


for seed in range(given["seeds"]):
    optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed)).optimize(objective, n_trials=given["trials"])
