"""Scores a row of text cells by docs/reference/model-file.md, with the standard library alone."""

import math
import re
import string
import unicodedata
from bisect import bisect_right
from datetime import UTC, datetime, timedelta

TRANSFORMS = {None: float, "log": math.log, "log1p": math.log1p, "sqrt": math.sqrt}
INVERSES = {None: float, "log": math.exp, "log1p": math.expm1, "sqrt": lambda eta: eta**2}
TRUTHS = dict.fromkeys(["true", "yes", "t", "y", "1"], True)
TRUTHS |= dict.fromkeys(["false", "no", "f", "n", "0"], False)
MARKS = string.punctuation + "“”„‘’«»…–—¿¡、。，！？"
DASHES = ("-", "\N{EN DASH}", "\N{EM DASH}")


def spelling(text):
    return " ".join(unicodedata.normalize("NFKC", text).casefold().rstrip(".").split())


def alike(text):
    key = spelling(text)
    has_one_letter = len({letter for letter in key if letter.isalpha()}) == 1
    is_mixed = text not in (text.lower(), text.upper(), text.title())
    is_code = len(key) <= 2 or (len(key) <= 4 and (has_one_letter or is_mixed))
    return text if is_code and key not in ("no", "ok", "ja", "si", "sí") else key


MATCHING = {
    "exact": lambda text: text.lower() if text.lower() in ("true", "false") else text,
    "truth": lambda text: TRUTHS.get(text.lower(), text),
    "spelling": spelling,
    "alike": alike,
    "code": lambda text: text.lstrip("0") if text.isdecimal() else text,
}
MISSING_LEVEL, NO_LEVEL = None, object()


def date(cell, date_format):
    try:
        return datetime.strptime(cell, date_format or "")
    except ValueError:
        return datetime.fromisoformat(cell)


def amount(cell, form):
    cell = cell.replace(form["unit"], "").strip()
    if form["dash_is_zero"] and cell in DASHES:
        return 0
    decimal = form["decimal"] or "."
    return re.sub(rf"[^-\d{decimal}]", "", cell).replace(decimal, ".")


def is_gap(cell, form):
    if not (cell and form and form["others_are_gaps"]):
        return not cell
    bare = cell.replace(form["unit"], "").strip()
    if not re.fullmatch(r"-?[\d.,]+", bare):
        return not (form["dash_is_zero"] and cell in DASHES)
    return form["bare_are_gaps"] and bare == cell and bool(cell.strip("0.,"))


def number(column, cell, form=None):
    if form:
        cell = amount(cell, form)
    if column.get("kind") == "date":
        moment = date(cell, column["date_format"])
        cell = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() / 86_400
    return TRANSFORMS[column["transform"]](float(cell))


def words(text, separator):
    text = text.lower().replace("ς", "σ").replace("\N{COMBINING DOT ABOVE}", "")
    if separator == " ":
        return set(re.split(f"[ \t\n\r\xa0\u3000{re.escape(MARKS)}]", text))
    return set(re.sub("[] \t\n\r\xa0\u3000[{}'\"]", "", text).split(separator))


def derived(part, source, cell):
    if part["kind"] == "word":
        return words(part["word"], source["separator"]) <= words(cell, source["separator"])
    moment = date(cell, source["date_format"])
    moment = (moment.astimezone(UTC) if moment.tzinfo else moment) + timedelta(hours=part["zone"])
    return {
        "hour": moment.hour + moment.minute / 60 + moment.second / 3600,
        "weekday": moment.weekday(),
        "day of year": moment.replace(year=2000).timetuple().tm_yday,
    }[part["kind"]]


def level(column, cell):
    if not cell:
        return MISSING_LEVEL if column["missing_level"] else column["fill"] or NO_LEVEL
    key = MATCHING[column["matching"]]
    same = (each for each in column["levels"] if key(each) == key(cell))
    return cell if cell in column["levels"] else next(same, NO_LEVEL)


def filled(preparation, row):
    numbers, levels = {}, {}
    columns = {column["name"]: column for column in preparation["columns"]}
    for column in preparation["columns"]:
        name = column["name"]
        if column["kind"] == "category":
            levels[name] = level(column, row[name])
        elif part := column.get("part"):
            source, cell = columns[part["source"]], row[part["source"]]
            is_known = cell or part["kind"] == "word"
            numbers[name] = derived(part, source, cell) if is_known else column["fill"]
        elif column["kind"] != "text":
            form = preparation["number_formats"].get(name)
            numbers[name] = number(column, row[name], form) if row[name] else column["fill"]
    for step in preparation["regressions"]:
        if not row[source_of(columns[step["column"]])]:
            products = (coef * x for coef, x in zip(step["coefs"], numbers.values(), strict=True))
            numbers[step["column"]] = step["intercept"] + sum(products)
    for name, value in numbers.items():
        low, high = columns[name].get("limits") or (value, value)
        numbers[name] = min(max(value, low), high)
    return numbers | levels


def source_of(column):
    return column["part"]["source"] if column.get("part") else column["name"]


def spline(knots, pieces, x):
    j = min(max(bisect_right(knots, x) - 1, 0), len(pieces) - 1)
    a, b, c, d = pieces[j]
    u = (x - knots[j]) / (knots[j + 1] - knots[j])
    v = min(max(u, 0), 1)
    return a + b * v + c * v**2 + d * v**3 + (b + 2 * c * v + 3 * d * v**2) * (u - v)


def coded(term, column, x):
    """An indicator or ordinal term."""
    levels = [*column["levels"], *[MISSING_LEVEL] * column["missing_level"]]
    if x is not NO_LEVEL:
        return levels.index(x) if term["kind"] == "ordinal" else x == term["level"]
    if column["shares"] is None:
        return 0
    shares = zip(levels, column["shares"], strict=True)
    return sum(share * coded(term, column, each) for each, share in shares)


def terms(preparation, row):
    columns = {column["name"]: column for column in preparation["columns"]}
    formats = preparation["number_formats"]
    row = {name: "" if is_gap(cell, formats.get(name)) else cell for name, cell in row.items()}
    cells, values = filled(preparation, row), {}
    for term in preparation["terms"]:
        x = cells.get(term.get("column"))
        match term["kind"]:
            case "plain":
                value = x
            case "power":
                value = x ** term["power"]
            case "missing":
                value = not row[source_of(columns[term["column"]])]
            case "indicator" | "ordinal":
                value = coded(term, columns[term["column"]], x)
            case "spline":
                value = spline(term["knots"], term["pieces"], x)
            case "ramp":
                value = min(max((x - term["start"]) / (term["end"] - term["start"]), 0), 1)
            case "product":
                factors = zip(term["factors"], term.get("origins", (0, 0)), strict=True)
                value = math.prod(values[name] - origin for name, origin in factors)
            case unknown:
                raise ValueError(unknown)
        values[term["name"]] = value
    return values


def survival(target, row, risk, time):
    strata = target["strata"]
    baseline = target["baselines"][strata["classes"].index(row[strata["name"]]) if strata else 0]
    if time > baseline["last_time"]:
        return math.nan
    passed = bisect_right(baseline["times"], time)
    return math.exp(-math.exp(baseline["log_hazards"][passed - 1]) * risk) if passed else 1.0


def amounts(model, by_suffix):
    means, medians = {}, {}
    for suffix, (target, eta) in by_suffix.items():
        inverse = INVERSES[target["transform"]]
        means[f"prediction{suffix}"] = inverse(eta)
        if smearing := model.get("smearing", {}).get(target["name"]):
            means[f"prediction{suffix}"] = inverse(eta + smearing["shift"]) + smearing["addend"]
            medians[f"median{suffix}"] = inverse(eta)
    return means | medians


def predict(model, row, at=()):
    values, target, offset = terms(model["preparation"], row), model["target"], model["offset"]

    def eta(output=None):
        intercept, coefs = model["intercept"], model["coefficients"]
        if output is not None:
            intercept, coefs = intercept[output], coefs[output]
        total = intercept + sum(coef * values[name] for name, coef in coefs.items())
        return total + (number(offset, row[offset["name"]]) if offset else 0)

    match model["family"]:
        case "gaussian":
            return amounts(model, {"": (target, eta())})
        case "mgaussian":
            return amounts(model, {f"_{t['name']}": (t, eta(t["name"])) for t in target["columns"]})
        case "binomial":
            p, classes = 1 / (1 + math.exp(-eta())), target["classes"]
            return {"prediction": classes[p > 0.5] if classes else p, "probability": p}
        case "multinomial":
            odds = {name: math.exp(eta(name)) for name in target["classes"]}
            shares = {f"probability_{name}": odds[name] / sum(odds.values()) for name in odds}
            return {"prediction": max(odds, key=odds.get), **shares}
        case "poisson" | "gamma" | "tweedie":
            return {"prediction": math.exp(eta())}
        case "cox":
            means = zip(values, model["preparation"]["means"], strict=True)
            risk = math.exp(eta() - sum(model["coefficients"][name] * mean for name, mean in means))
            return {"prediction": risk} | {
                f"survival_{t}": survival(target, row, risk, t) for t in at
            }
    raise ValueError(model["family"])
