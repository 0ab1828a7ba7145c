"""grid_search.py ames.csv cv.csv: a leak-free search for the lasso's alpha, over cv.csv's."""

import sys

import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Lasso
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

x = pd.read_csv(sys.argv[1]).drop(columns=["Order", "PID"])
y, x = x.pop("price"), x.loc[:, x.isna().mean() <= 0.5]
numeric = x.select_dtypes("number").columns
one_hot = OneHotEncoder(drop="first", handle_unknown="ignore", sparse_output=False)
encoder = make_column_transformer((SimpleImputer(), numeric), remainder=one_hot)
search = GridSearchCV(
    make_pipeline(encoder, StandardScaler(), Lasso()),
    {"lasso__alpha": pd.read_csv(sys.argv[2]).alpha.to_numpy()},
    scoring="neg_mean_squared_error",
    cv=KFold(10, shuffle=True, random_state=0),
    n_jobs=-1,
)
print(search.fit(x, y).best_params_)
