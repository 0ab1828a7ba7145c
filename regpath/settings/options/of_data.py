"""The options that turn a file into features and a target."""

from dataclasses import replace

from regpath.frozen import frozen
from regpath.settings import parsers as v
from regpath.settings.declaration import COLUMNS_OF_X, SAME, Group, Parameter, Topic

_reading = Topic("Reading", Group.READING)
_columns = Topic("Columns", Group.PREPARING)
_preparing = Topic("Preparing", Group.PREPARING)
_of_family = Topic("Columns", Group.FAMILY)
_validation = Topic("Validation", Group.FAMILY)
_COX = ("family", "cox")


# fmt: off
@frozen
class ReadOptions:
    sep: str | None = _reading(
        None, v.separator, "CHAR", "Field separator: a character, tab or space. Else detected.")
    decimal: str | None = _reading(None, v.mark(".,"), "CHAR", "Decimal mark. Else detected.")
    thousands: str | None = _reading(None, v.mark(",. '_"), "CHAR", "Thousands separator.")
    encoding: str | None = _reading(
        None, v.encoding, "NAME", "Text encoding. Else UTF-8, UTF-16 or Windows-1252.")
    skip_rows: int | None = _reading(
        None, v.whole(0), "N", "Lines above the header. Else detected.")
    no_header: bool = _reading(
        False, v.switch, "", "The first row is data. Its columns are column_1, column_2 and so on.")
    na: tuple[str, ...] | None = _reading(
        None, v.texts, "TOKEN", "Marks of a missing value, in place of the defaults.", many=True)
    date_format: str | None = _reading(
        None, v.date_format, "FORMAT", "How dates are written, such as %d/%m/%Y. Else detected.")
    sheet: str | None = _reading(
        None, v.sheet, "NAME", "A workbook's sheet, by name or number. Else the first.")
    drop_lines: tuple[str, ...] = _reading(
        (), v.line_ranges, "LINES", "Leave out these lines of the file, such as 2,400-.", many=True,
        in_python="Leave out these lines of a file, such as '2,400-'.")

    # The rest are set by regpath, and are no options.
    keeps_bare_rows: bool = False
    """Whether a row without any value is a row of gaps, so that predictions line up with rows."""
    named_columns: frozenset[str] = frozenset()
    """The names that other options give, by which a header of numbers is known to be one."""
    header_rows: tuple[dict[str, str], ...] | None = None
    """The only rows to skip below the header, by column, where those of training are known."""
    is_data: bool = True
    """False for a second file, such as the test rows."""
    is_training: bool = True
    """False for a second file, and for the rows that a saved model is applied to."""

    def for_second_file(self) -> "ReadOptions":
        return replace(self, drop_lines=(), is_data=False, is_training=False)


@frozen
class ColumnOptions:
    target: str | None = _columns(
        None, v.text, "COL", "The column to predict. Else the last without another role.")
    targets: tuple[str, ...] = _of_family(
        (), v.names, "COLS", "Several numeric columns to predict together.", many=True)
    event: str | None = _of_family(
        None, v.column, "COL", "Cox: whether the target, a time, ended in the event.",
        only_with=_COX)
    start: str | None = _of_family(
        None, v.column, "COL", "Cox: the time after which a row is at risk.", only_with=_COX)
    strata: str | None = _of_family(
        None, v.column, "COL", "Cox: each level has its own baseline hazard.", only_with=_COX)
    positive_class: str | None = _of_family(
        None, v.label, "LABEL", "The class whose probability is modelled. Else the second.")
    features: tuple[str, ...] = _columns((), v.names, "COLS", "Use only these columns.", many=True)
    drop: tuple[str, ...] = _columns((), v.names, "COLS", "Leave these columns out.", many=True)
    categorical: tuple[str, ...] = _columns(
        (), v.names, "COLS", "Read these columns as categories.", many=True,
        parameter=COLUMNS_OF_X)
    numeric: tuple[str, ...] = _columns(
        (), v.names, "COLS", "Read these columns as numbers, and their other cells as gaps.",
        many=True)
    weights: str | None = _columns(None, v.column, "COL", "Column of row weights.")
    weight_kind: str | None = _columns(
        None, v.Choice("frequency", "relative"), "KIND",
        "Weights count cases, or are rescaled to mean 1. Needed for whole numbers.")
    offset: str | None = _columns(
        None, v.column, "COL", "Column added to the linear predictor, such as log exposure.",
        Group.PATH)
    fold_column: str | None = _validation(
        None, v.column, "COL", "Take the folds from this column.")
    group_column: str | None = _validation(
        None, v.column, "COL", "Keep each group's rows together.", Group.PREPARING)
    time_column: str | None = _validation(
        None, v.column, "COL", "Always validate on later rows.")


@frozen
class PrepareOptions:
    max_missing: float | None = _preparing(
        None, v.share, "SHARE",
        "Drop a column with a larger share missing. Else only one that is nearly empty.")
    impute: str = _preparing(
        "auto", v.Choice("auto", "flag", "mean", "median", "iterative", "drop"), "HOW",
        "Fill gaps in numbers, or drop rows with any gap. auto is flag (the mean and an "
        "indicator), or drop for intervals.", parameter=Parameter(default="mean"))
    impute_categorical: str = _preparing(
        "level", v.Choice("level", "mode"), "HOW", "Fill gaps in categories.", parameter=SAME)
    encode: str = _preparing(
        "onehot", v.Choice("onehot", "full", "ordinal"), "HOW",
        "Encode categories; onehot drops the reference level.", parameter=SAME)
    reference: tuple[tuple[str, str], ...] = _preparing(
        (), v.pairs("COL=LEVEL", v.level), "COL=LEVEL",
        "A category's reference level, or a target's other class.", many=True,
        in_python="{} As in {{'region': 'West'}}.",
        parameter=Parameter(
            help="The reference levels of categories, as in {{'region': 'West'}}.",
            annotation=f"Mapping[Any, str | float] | {v.NAMES}"))
    reference_rule: str = _preparing(
        "auto", v.Choice("auto", "first", "commonest"), "RULE",
        "Which level is the reference. auto takes the first, unless it is rare.",
        only_with=("encode", "onehot"), parameter=Parameter(help="{} None is 'first'."))
    transform: tuple[tuple[str, str], ...] = _preparing(
        (), v.pairs("COL=log, COL=log1p or COL=sqrt", v.Choice("log", "log1p", "sqrt")), "COL=FN",
        "Take log, log1p or sqrt of a feature or the target.", many=True,
        in_python="{} As in {{'price': 'log'}}.",
        parameter=Parameter(
            help="{} The target is 'y', and predictions are in its own units. Read it with "
            "get_params(), as an attribute of this name would mark a transformer.",
            annotation=f"Mapping[Any, str] | {v.NAMES}"))
    degree: int = _preparing(
        1, v.whole(1, most=v.MOST_ROUNDS - 1), "D", "Add powers of numeric columns up to this.",
        parameter=SAME)
    interactions: bool = _preparing(
        False, v.switch, "", "Add products of pairs of columns.", parameter=SAME)
    interact: tuple[str, ...] = _preparing(
        (), v.products, "A:B", "Add the products of just these columns.", many=True,
        in_python="{} As in ['a:b'].", parameter=SAME)
    spline: tuple[str, ...] = _preparing(
        (), v.splines, "COL[=DF]", "Fit a natural cubic spline of DF features, else 4.",
        many=True, parameter=SAME,
        in_python="Fit natural cubic splines: ['age'] has 4 features, and {{'age': 6}} has 6.")
    auto: bool = _preparing(
        False, v.switch, "", "Choose curves and pairs too, and use dates and text.", Group.TUNING,
        parameter=Parameter(scope="tuned"))
    scale: str = _preparing(
        "standard", v.Choice("standard", "none"), "HOW", "Scale features.", parameter=SAME)
# fmt: on
