"""Learns from one data frame of invented customers, and predicts for another."""

import pandas as pd

import bayesd

past = pd.DataFrame(
    [
        ("monthly", 3, True, 30),
        ("monthly", 5, False, 20),
        ("monthly", 20, True, 10),
        ("monthly", 31, False, 40),
        ("yearly", 8, True, 3),
        ("yearly", 6, False, 27),
        ("yearly", 26, False, 60),
        ("monthly", None, True, 10),  # a gap, which EM handles
    ],
    columns=["Plan", "Months", "Left", "customers"],
)
present = pd.DataFrame(
    {"Plan": ["monthly", "yearly", None], "Months": [2, 40, 7]}, pd.Index([101, 102, 103], name="id")
)

nodes = [
    {"name": "Plan", "states": ["monthly", "yearly"]},
    {"name": "Months", "states": ["new", "settled"], "cuts": [12]},
    {"name": "Left", "states": ["false", "true"], "parents": ["Plan", "Months"]},
]
model = bayesd.Client().create("example-churn", nodes)
model.learn(past, weight="customers")
print(model.predict(present, "Left")["P(Left=true)"].round(3).to_csv(), end="")
model.delete()
