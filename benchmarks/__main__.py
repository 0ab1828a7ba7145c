"""python -m benchmarks [NAME ...]: times regpath beside its peers, and prints Markdown tables."""

import compileall
import sys
import tempfile
from pathlib import Path

from benchmarks import (
    checks,
    commands,
    coverage,
    experiments,
    families,
    memory,
    prediction,
    prediction_coverage,
    score_coverage,
    small,
    solvers,
    tables,
)
from benchmarks.measure import ROOT, machine

BENCHMARKS = {
    "prediction": prediction.prediction,
    "auto-growth": prediction.auto_growth,
    "lasso": solvers.lasso,
    "elastic-net": solvers.elastic_net,
    "logistic": solvers.logistic,
    "start-up": commands.start_up,
    "tuned": commands.tuned,
    "small": small.small,
    "real": tables.real,
    "made-up": tables.made_up,
    "corners": tables.corners,
    "families": families.beside_glmnet,
    "growth": families.growth,
    "concave": families.concave,
    "compare": experiments.compare,
    "bootstrap": experiments.bootstrap,
    "fixed-effects": experiments.fixed_effects,
    "coverage": coverage.coverage,
    "prediction-coverage": prediction_coverage.prediction_coverage,
    "score-coverage": score_coverage.score_coverage,
    "selection-bias": experiments.selection_bias,
    "checks": checks.cost,
    "figure": commands.figure,
    "folds": commands.folds,
    "animation": commands.animation,
    "streaming": memory.streaming,
    "streamed-logistic": memory.streamed_logistic,
    "wide": memory.wide,
}


def main(names: list[str]) -> None:
    if unknown := set(names) - set(BENCHMARKS):
        sys.exit(f"No benchmark {', '.join(unknown)}. Choose from {', '.join(BENCHMARKS)}.")
    compileall.compile_dir(ROOT / "regpath", quiet=1)
    print(machine())
    for name in names or BENCHMARKS:
        print(f"\n## {name}\n\n{BENCHMARKS[name].__doc__}\n", flush=True)
        with tempfile.TemporaryDirectory(prefix="regpath-bench-") as folder:
            BENCHMARKS[name](Path(folder))


if __name__ == "__main__":
    main(sys.argv[1:])
