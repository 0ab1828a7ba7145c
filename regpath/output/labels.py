"""What tables, figures and the report call a run's model, and which features they name first."""

from collections.abc import Mapping, Sequence

import numpy as np

from regpath.arrays import TINY, Array
from regpath.output.text import shortened
from regpath.prepare.target import Target
from regpath.runs.outcome import Run
from regpath.settings.options import ModelOptions


def penalty_name(model: ModelOptions) -> str:
    """The penalty as it stands inside a sentence, such as "relaxed lasso" or "MCP"."""
    adjectives = [
        word for word, on in (("relaxed", model.relax), ("adaptive", model.adaptive)) if on
    ]
    title = model.penalty_kind.title
    return " ".join([*adjectives, title if title.isupper() else title.lower()])


def plain_name(model: ModelOptions) -> str:
    """What the model without `auto` is called beside one with it."""
    return f"plain {penalty_name(model)}"


def family_suffix(model: ModelOptions) -> str:
    label = model.family_kind.label
    return f" ({label})" if label else ""


def capitalised(text: str) -> str:
    return text[0].upper() + text[1:]


def model_name(run: Run) -> str:
    return capitalised(penalty_name(run.settings.model)) + family_suffix(run.settings.model)


def ratio_suffix(model: ModelOptions, ratio: float) -> str:
    return f", L1 ratio {ratio:g}" if model.penalty_kind.has_l1_ratio else ""


def norm_ratio_name(model: ModelOptions) -> str:
    norm = {1: "₁", 2: "₂"}[model.penalty_kind.norm_order]
    whole = "least squares" if model.family_kind.is_quadratic else "the largest on the path"
    return f"‖b‖{norm} as a share of {whole}"


def transformed_name(name: str, transform: str | None) -> str:
    return f"{transform}({name})" if transform else name


def output_labels(outputs: Sequence[str], transforms: Mapping[str, str | None]) -> list[str]:
    """The name of each linear predictor, with its transform. A single one has no name."""
    return [transformed_name(name, transforms.get(name)) for name in outputs] or [""]


def output_names(run: Run) -> list[str]:
    return output_labels(run.target.outputs, {p.name: p.transform for p in run.target.parts})


def outputs_noun(run: Run) -> str:
    return "classes" if run.target.classes else "targets"


def whole_target_name(run: Run) -> str:
    """The target as it was fitted, uncut, for run.json."""
    if run.target.outputs and not run.target.classes:
        return ", ".join(output_names(run))
    return transformed_name(run.target.name, run.target.transform)


def target_name(run: Run) -> str:
    if run.target.outputs and not run.target.classes:
        return shortened(", ".join(output_names(run)))
    return transformed_name(shortened(run.target.name), run.target.transform)


def fitted_as(target: Target) -> list[str]:
    """A phrase for the target's transformed columns, if it has any."""
    names = [transformed_name(p.name, p.transform) for p in target.parts if p.transform]
    return [f"fitted as {shortened(', '.join(names))}"] if names else []


def null_name(model: ModelOptions) -> str:
    """What the model without any feature is called."""
    return "intercept only" if model.family_kind.has_intercept else "no features"


def coefficient_name(scale: str) -> str:
    """What a penalised coefficient is called, by the value of the option `scale`."""
    return "Standardised coefficient" if scale == "standard" else "Coefficient"


def scale_name(run: Run) -> str:
    return coefficient_name(run.settings.preparing.scale)


def effect_name(run: Run) -> str:
    eta_name = run.settings.model.family_kind.eta_name
    return f"Effect on the {eta_name}" if eta_name else "Effect"


def across_outputs(coef: Array) -> Array:
    """Reduces (alphas, outputs, features) to (alphas, features), by the L2 norm of several."""
    return coef[:, 0] if coef.shape[1] == 1 else np.linalg.norm(coef, axis=1)


def prominence(path: Array) -> Array:
    """Each feature's average share of the model, which a spike at the path's end does not sway."""
    sizes = np.abs(path)
    return (1 / np.maximum(sizes.sum(axis=1), TINY)) @ sizes / len(sizes)
