"""Drives a folder of kernels, and learns to predict their run times.

Usage: predict_time.py FOLDER. It needs scikit-learn.
"""
import sys

import numpy
from sklearn.ensemble import RandomForestRegressor
from sklearn.model_selection import PredefinedSplit, cross_val_predict

import clharvest

with clharvest.start("times.db") as client:
    results = list(client.run(sys.argv[1], size=[1 << 16, 1 << 18, 1 << 20], device=0))
    client.create_dataset("times", device=0, features="InstCount", replace=True)
    rows = client.dataset("times", folds=3)  # A kernel's copies share its fold.

features = rows.filter(regex=r"^(InstCount\.|grewe_|gsize|transferred)").astype(float)
times = numpy.log(rows["kernel_time_median_ns"].astype(float))
folds = PredefinedSplit(rows["fold"].astype(int))
predicted = cross_val_predict(
    RandomForestRegressor(random_state=0), features, times, cv=folds
)
error = numpy.exp(numpy.median(abs(predicted - times)))
print(f"{len(rows)} rows of {len(results)} results; typically off by {error:.2f} times")
for entry in rows.attrs["card"]["left_out"]:
    print(f"left out {entry['count']}: {entry['reason']}")
