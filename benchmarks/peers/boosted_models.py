"""boosted_models.py ebm|boosting TRAIN TEST TARGET FAMILY OUT: saves a peer's predictions."""

import sys

import numpy as np
import pandas as pd
import skrub
from sklearn.pipeline import make_pipeline

peer, train, test, target, family, out = sys.argv[1:]
has_classes = family == "binomial"
if peer == "boosting":
    model = skrub.tabular_pipeline("classifier" if has_classes else "regressor")
    model[-1].set_params(random_state=0)
else:
    from interpret.glassbox import ExplainableBoostingClassifier, ExplainableBoostingRegressor

    kind = ExplainableBoostingClassifier if has_classes else ExplainableBoostingRegressor
    dates = skrub.TableVectorizer(low_cardinality="passthrough", high_cardinality="passthrough")
    model = make_pipeline(dates, kind(outer_bags=4, n_jobs=1, random_state=0))
rows, new = pd.read_csv(train), pd.read_csv(test).drop(columns=target)
model.fit(rows.drop(columns=target), rows[target])
np.savetxt(out, model.predict_proba(new)[:, 1] if has_classes else model.predict(new))
