"""Trains the decision tree of Grewe et al. on a DevMap table.

Usage: train_tree.py TABLE.csv

It predicts the faster device from F1 to F4. Needs scikit-learn.
"""
import pathlib
import sys
import tempfile

from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.tree import DecisionTreeClassifier

import clharvest

SEED = 204


def main(table: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        with clharvest.start(pathlib.Path(folder, "devmap.db")) as client:
            client.import_files(table, name="devmap")
            rows = client.table("cpu_gpu_mapping_set")
    if rows.empty:
        raise SystemExit(f"{table} is not a DevMap table")
    # A feature is NULL for a kernel that never touches memory.
    features = rows[["grewe1", "grewe2", "grewe3", "grewe4"]].fillna(0).astype(float)
    oracle = rows["oracle"].to_numpy(dtype=str)
    tree = DecisionTreeClassifier(
        criterion="entropy", max_depth=5, min_samples_leaf=5, random_state=SEED
    )
    folds = StratifiedKFold(10, shuffle=True, random_state=SEED)
    predicted = cross_val_predict(tree, features, oracle, cv=folds)
    print(f"{len(rows)} rows, accuracy {(predicted == oracle).mean():.1%}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        raise SystemExit(__doc__)
    main(sys.argv[1])
