"""The bundled data, and made-up tables."""

from pathlib import Path

import numpy as np
import pandas as pd

ROOT = Path(__file__).parent.parent
CREDIT, AMES, MEATS, BIRTHWT, QUINE = (
    ROOT / "data" / f"{name}.csv" for name in ("Credit", "ames", "meats", "birthwt", "quine")
)


def file_b(**columns):
    """Four rows with slope 2 and intercept 10. Other columns go before y."""
    columns = {"x": [-1, -1, 1, 1], **columns}
    y = columns.pop("y", [7, 9, 11, 13])
    return pd.DataFrame({**columns, "y": y})


def correlated(rows, features, seed=0, correlation=0.5, family="gaussian"):
    random = np.random.default_rng(seed)
    x = np.sqrt(1 - correlation) * random.normal(size=(rows, features))
    x += np.sqrt(correlation) * random.normal(size=(rows, 1))
    signal = x @ ((-1.0) ** np.arange(features) * np.exp(-np.arange(features) / 5))
    y = {
        "gaussian": signal + 0.5 * random.normal(size=rows) + 3,
        "binomial": (random.random(rows) < 1 / (1 + np.exp(-signal))).astype(int),
        "poisson": random.poisson(np.exp(0.4 * signal + 0.5)),
    }[family]
    x = x * random.uniform(0.5, 20, features) + random.uniform(-5, 5, features)
    return pd.DataFrame({**{f"x{j}": x[:, j] for j in range(features)}, "y": y})


def messy(rows=90, seed=0):
    """Gaps in numbers and categories, whole weights, and a level in fold 1 alone."""
    random = np.random.default_rng(seed)
    a, b, c = random.normal(size=(3, rows))
    colour = random.choice(["blue", "green", "red"], rows, p=[0.33, 0.34, 0.33]).astype(object)
    table = pd.DataFrame({"a": 10 * a + 50, "colour": colour, "b": b + a, "c": np.exp(c)})
    y = 2 * a - b + (colour == "red") + random.normal(size=rows) + 20
    for name in ("a", "b", "colour"):
        table.loc[random.random(rows) < 0.15, name] = np.nan
    table.loc[[rows - rows % 3 - 3, rows - rows % 3 - 6], "colour"] = "teal"
    return table.assign(w=random.integers(1, 4, rows), fold=np.arange(rows) % 3 + 1, y=y)


def codes(notes):
    return [note["code"] if isinstance(note, dict) else note.code for note in notes]


def read(path):
    return pd.read_csv(path)


def levelled(rows, levels, family="gaussian", seed=0, nested=False):
    """Two crossed categories, a small one, and numbers of which one lies near 1e6."""
    random = np.random.default_rng(seed)
    a, b = np.arange(rows) % levels, (random.random(rows) ** 2 * 40).astype(int)
    c, x = a % 4 if nested else random.integers(0, 4, rows), random.normal(size=(2, rows))
    eta = random.normal(size=levels)[a] / 2 + random.normal(size=40)[b] / 3 + c / 5 + x[0] / 2
    y = {
        "gaussian": eta + random.normal(size=rows),
        "binomial": (random.logistic(size=rows) < eta) * 1,
        "poisson": random.poisson(np.exp(eta)),
        "gamma": random.gamma(3, np.exp(eta) / 3),
    }[family]
    labels = {name: [f"v{v}" for v in values] for name, values in zip("abc", (a, b, c))}
    return pd.DataFrame({"x": x[0], **labels, "z": x[0] + x[1] + 1e6, "y": y})


def orders(rows, seed=0, noise=0.3):
    """A table with every kind of column. `truth` has a curve, a pair, a weekend and two words."""
    random = np.random.default_rng(seed)
    size, load = random.uniform(-2, 2, (2, rows))
    town = random.choice(["Cork", "Galway", "Sligo"], rows)
    placed = pd.Timestamp("2019-06-01") + pd.to_timedelta(random.integers(0, 2e6, rows), "min")
    tags = [";".join(random.choice(["Gift wrap", "bulk", "cold", "x1"], 2, False)) for _ in size]
    words = ["late", "fine", "Café", "the", "box", "came", "on", "a", "van", "we", "it", "was"]
    note = [
        ", ".join(random.choice(words, 2)) + " " + " ".join(random.choice(words, 3)) + "!"
        for _ in size
    ]
    table = pd.DataFrame({"size": size, "load": load, "town": town, "tags": tags, "note": note})
    table["placed"] = placed.strftime("%Y-%m-%d %H:%M")
    table["spare"] = np.where(random.random(rows) < 0.1, np.nan, random.normal(size=rows))
    table["truth"] = (
        2 * np.sin(2 * size)
        + size * load
        + (town == "Cork")
        + 1.5 * (placed.day_of_week >= 5)
        + table.tags.str.contains("Gift")
        - 2 * table.note.str.contains("late")
    )
    return table.assign(y=table.truth + noise * random.normal(size=rows))


def odd_orders():
    """New `orders` with gaps, far values, other spellings, and the edges of the calendar."""
    rows = orders(30, 1).drop(columns=["truth", "y"])
    rows.loc[:2, "size"], rows.loc[2:4, "load"] = [-9, 9, np.nan], [np.nan, 50, -50]
    rows.loc[:4, "note"] = ["LATE", None, "“late”\tCAFÉ", "lately it's 50% _", "a\nlate…box"]
    rows.loc[3:6, "tags"] = ["GIFT  WRAP ; cold", None, "gift", "new;bulk;"]
    rows.loc[5:6, "town"] = ["Elsewhere", None]
    days = "2020-02-29 00:00", "2021-03-01 23:59", "1965-12-31 12:00", "2040-01-01 00:00", None
    rows.loc[10:14, "placed"] = days
    return rows
