"""ridge_figure.py Credit.csv: the textbook's ridge figure, as a plain script would draw it."""

import sys

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.preprocessing import StandardScaler

table = pd.read_csv(sys.argv[1]).drop(columns="ID")
y, x = table.pop("Balance"), pd.get_dummies(table, drop_first=True)
z, alphas = StandardScaler().fit_transform(x), np.geomspace(1e-2, 1e5, 100)
coefs = np.array([Ridge(alpha).fit(z, y).coef_ for alpha in alphas])
ratios = np.linalg.norm(coefs, axis=1) / np.linalg.norm(LinearRegression().fit(z, y).coef_)

figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4.6))
left.semilogx(alphas, coefs, label=x.columns)
right.plot(ratios, coefs)
left.set(xlabel="alpha", ylabel="Standardised coefficients")
right.set(xlabel="norm ratio", ylabel="Standardised coefficients")
left.legend()
figure.savefig("ridge.png", dpi=160)
