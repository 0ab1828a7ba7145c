"""regpath cv."""

from regpath.settings.declaration import PATH_STUDY, Command, Group

# fmt: off
COMMAND = Command(
    "Choose alpha by cross-validation, refit, and save the model.",
    examples=(
        "regpath cv Credit.csv --test-size 0.2",
        "regpath cv ames.csv --target price --auto",
        "regpath cv ames.csv --target price --transform price=log --rule 1se",
    ),
    in_python="""
    >>> tuned = regpath.cv("Credit.csv", folds=5, l1_ratio=[0.5, 1], rule="1se")
    >>> tuned.alpha == tuned.alpha_1se
    True
    >>> figure = tuned.plot()
    """,
    takes=(
        *PATH_STUDY, Group.REFITTING, Group.TEST_ROWS, Group.STREAMING, Group.TUNING, "nested",
        "cut_off", "at", "refit", "show_all",
    ),
    common=(
        "target", "auto", "drop", "family", "penalty", "transform", "test_size", "folds", "rule",
        "group_column", "time_column", "out", "json",
    ),
    run="cross_validation:STUDY",
    result="cv_view:CVResult",
    text_columns=dict.fromkeys(("folds.csv", "cv_folds.csv", "cv_predictions.csv"), "fold"),
    help={"at": "Cox: add the Brier score at each of these times."},
    writes_model=True,
    scores_held_out_rows=True,
)
# fmt: on
