"""The fixed part of a preparation: which features each column gives, and how to build them."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import combinations, product

import numpy as np

from regpath.arrays import Array
from regpath.errors import RegpathError
from regpath.frozen import frozen
from regpath.names import made_unique
from regpath.prepare import cell_values
from regpath.prepare.column import UNSEEN, Column, Inputs, Product, ramp_values
from regpath.prepare.feature_names import FeatureName, names_of_category, names_of_number
from regpath.prepare.input_reader import InputReader
from regpath.read.values import as_array
from regpath.wording import option


@frozen
class Plan:
    """The feature columns and their terms. Only with `auto` does each fold have its own."""

    columns: tuple[Column, ...]
    encode: str
    degree: int
    interactions: bool
    fills_categories: bool
    """Whether a gap in a category takes the mode, rather than being a level."""
    unread: frozenset[str] = frozenset()
    """Columns that the `reader` does not look at, and gives as gaps, or if sparse as zeros."""
    has_outputs: bool = False
    """Whether files have a column `output`, whose name no feature can then take."""
    interact: tuple[tuple[str, str], ...] = ()
    """The pairs of columns to multiply, unless `interactions` takes all. A pair needs both."""
    chosen_products: tuple[Product, ...] = ()
    """Single products of other pairs, which a search chose. They are in the order of the pairs."""
    is_clipped: bool = False
    """Whether each number is kept within its training range, so that its effect is flat beyond."""
    is_searched: bool = False
    """Whether its features were chosen by looking at the target."""
    learnt_factors: tuple[float, ...] = ()
    """Each feature's penalty factor, if a search learnt them. Those of the options multiply it."""

    @cached_property
    def table_columns(self) -> list[Column]:
        """The columns that are read from the table, and not derived from those."""
        return [column for column in self.columns if not column.part]

    def without_products(self) -> "Plan":
        return replace(self, interactions=False, interact=(), chosen_products=())

    def source_of(self, column: Column) -> Column:
        return self.columns[self._places[column.source]]

    @cached_property
    def _places(self) -> dict[str, int]:
        return {column.name: i for i, column in enumerate(self.columns)}

    @cached_property
    def input_rows(self) -> dict[int, int]:
        """Each column's row among the numbers or the codes of `Inputs`."""
        return {i: k for part in (self.numeric, self.categories) for k, i in enumerate(part)}

    @cached_property
    def numeric(self) -> list[int]:
        return [i for i, column in enumerate(self.columns) if column.is_numeric]

    @cached_property
    def categories(self) -> list[int]:
        return [i for i, column in enumerate(self.columns) if column.kind == "category"]

    @cached_property
    def splined(self) -> list[tuple[int, Column]]:
        """The columns that have a spline, each after its row in `Inputs`."""
        numeric = enumerate(self.columns[i] for i in self.numeric)
        return [(k, column) for k, column in numeric if column.spline_df]

    @cached_property
    def flagged(self) -> list[tuple[int, int]]:
        """The numbers with an indicator of their gaps: each one's row in `Inputs`, and feature."""
        numeric = enumerate(self.numeric)
        return [(k, int(self.starts[i + 1]) - 1) for k, i in numeric if self._flags[i]]

    @cached_property
    def _flags(self) -> Array:
        return np.array([column.has_flag and not column.is_idle for column in self.columns], int)

    @property
    def has_products(self) -> bool:
        return self.interactions or bool(self.interact or self.chosen_products)

    @property
    def is_expanded(self) -> bool:
        """Whether it has features besides its numbers and its categories' indicators."""
        has_more = self.degree > 1 or self.has_products or bool(self.splined or self.flagged)
        return has_more or self.is_searched or not self._plain_widths[self.numeric].all()

    @cached_property
    def text_columns(self) -> list[str]:
        return [
            column.name
            for column in self.table_columns
            if column.kind != "number" and column.name not in self.unread
        ]

    @cached_property
    def _raised(self) -> Array:
        """Whether each numeric column has powers."""
        return np.array(
            [c.has_powers and not c.is_idle for c in map(self.columns.__getitem__, self.numeric)],
            bool,
        )

    def coded_levels(self, column: Column) -> Sequence[int]:
        """The positions of the levels with an indicator. A lone level keeps its own."""
        if column.coded is not None:
            return column.coded
        n_levels = len(column.all_levels)
        return range(int(self.encode == "onehot" and n_levels > 1), n_levels)

    def indicator_places(self, column: Column, codes: Array) -> Array:
        """Each code's position among the column's indicators, or -1 if it has none."""
        coded, places = self.coded_levels(column), np.full(len(column.all_levels) - UNSEEN, -1)
        places[np.asarray(coded, int)] = np.arange(len(coded))
        return places[codes]

    def _plain_width(self, column: Column) -> int:
        if column.is_idle or column.kind == "text":
            return 0
        if column.kind == "category" and self.encode != "ordinal":
            return len(self.coded_levels(column))
        return column.spline_df or 1

    @cached_property
    def _plain_widths(self) -> Array:
        """Each column's number of features but its powers, ramps and flag."""
        return np.array([self._plain_width(column) for column in self.columns])

    @cached_property
    def _widths(self) -> Array:
        widths = self._plain_widths + self._flags + [len(c.ramps) for c in self.columns]
        widths[self.numeric] += self._raised * (self.degree - 1)
        return widths

    @cached_property
    def starts(self) -> Array:
        """The position of each column's first feature, and last that of the first product."""
        return np.append(0, np.cumsum(self._widths))

    @cached_property
    def n_features(self) -> int:
        """The number of features. They are not listed, so that too many can be refused at once."""
        return int(self.starts[-1]) + self._count_products(self._plain_widths.tolist())

    def _count_products(self, widths: list[int]) -> int:
        if self.interactions:
            widths = [width for width, c in zip(widths, self.columns) if not c.part]
            given = (sum(widths) ** 2 - sum(width**2 for width in widths)) // 2
        else:
            given = sum(widths[a] * widths[b] for a, b in self.given_pairs)
        return given + len(self.chosen_products)

    @cached_property
    def keeps_sparse(self) -> bool:
        """Whether its features are its columns, so that sparse rows give sparse inputs."""
        return not (self.is_expanded or self.categories)

    @cached_property
    def is_sparse(self) -> bool:
        """Whether the training rows give sparse inputs."""
        return self.keeps_sparse and all(column.density is not None for column in self.columns)

    @cached_property
    def values_per_row(self) -> int:
        """The most features that are not 0 in a row, where indicators are not written out.

        For sparse rows it is their mean.
        """
        if self.is_sparse:
            return max(math.ceil(sum(column.density or 0 for column in self.columns)), 1)
        if self.encode == "ordinal" or self.is_searched:
            return self.n_features
        each = zip(self.columns, self._plain_widths.tolist())
        values = [width if column.is_numeric else min(width, 1) for column, width in each]
        powers = int(self._raised.sum()) * (self.degree - 1)
        return sum(values) + powers + len(self.flagged) + self._count_products(values)

    @cached_property
    def given_pairs(self) -> list[tuple[int, int]]:
        """The columns whose features the options multiply, in the file's order."""
        if self.interactions:
            has_features = np.flatnonzero(self._plain_widths).tolist()
            return list(combinations([i for i in has_features if not self.columns[i].part], 2))
        at = self._places if self.interact else {}
        pairs = [(at[a], at[b]) for a, b in self.interact if a in at and b in at]
        return sorted({(min(pair), max(pair)) for pair in pairs})

    @cached_property
    def _chosen_pairs(self) -> Counter[tuple[int, int]]:
        return Counter((a.column, b.column) for a, b in self.chosen_products)

    @cached_property
    def pairs(self) -> list[tuple[int, int]]:
        """The pairs of columns that have products."""
        return [*self.given_pairs, *self._chosen_pairs]

    def factors(self, column: int) -> range:
        """A column's features that may enter products: all but its flag."""
        return range(self.starts[column], self.starts[column + 1] - self._flags[column])

    def ramp_features(self, column: int) -> range:
        stop = self.factors(column).stop
        return range(stop - len(self.columns[column].ramps), stop)

    @cached_property
    def is_generated(self) -> Array:
        """Whether each feature is one that only `auto` builds: a ramp, a product or a word."""
        found = np.arange(self.n_features) >= self.n_features - len(self.chosen_products)
        for i, column in enumerate(self.columns if self.is_clipped else ()):
            found[self.features_of(i) if column.part else list(self.ramp_features(i))] = True
        return found

    @cached_property
    def products(self) -> Array:
        """The two features that each product multiplies, as (2, products)."""
        starts, widths = self.starts.tolist(), self._plain_widths.tolist()
        factors = [
            pair
            for a, b in self.given_pairs
            for pair in product(*(range(starts[i], starts[i] + widths[i]) for i in (a, b)))
        ]
        factors += [
            (starts[a.column] + a.feature, starts[b.column] + b.feature)
            for a, b in self.chosen_products
        ]
        return np.array(factors, int).reshape(-1, 2).T

    @cached_property
    def origins(self) -> Array:
        """What is taken from each of the `products`' two features before they are multiplied."""
        origins = np.zeros(self.products.shape)
        chosen = np.array([(a.origin, b.origin) for a, b in self.chosen_products]).reshape(-1, 2)
        origins[:, len(origins.T) - len(chosen) :] = chosen.T
        return origins

    def pair_products(self, group: int) -> slice:
        """A pair's positions among the `products`."""
        own = self.features_of(group)
        return slice(own.start - self.starts[-1], own.stop - self.starts[-1])

    def pair_matrix(self, group: int, coefs: Array) -> Array:
        """Lays a pair's coefficients out by its columns' `factors`, as (..., first's, second's)."""
        of_a, of_b = map(self.factors, self.columns_of(group))
        first, second = self.products[:, self.pair_products(group)]
        matrix: Array = np.zeros((len(of_b), len(of_a), *coefs.T.shape[1:]))
        np.add.at(matrix, (second - of_b.start, first - of_a.start), coefs.T)
        return matrix.T

    def covariances(self, group: int, means: Array) -> Array:
        """The covariance of the two factors of each of a pair's products."""
        own = self.pair_products(group)
        of_a, of_b = means[self.products[:, own]] - self.origins[:, own]
        return means[self.features_of(group)] - of_a * of_b

    def slopes_at_means(self, coefs: Array, means: Array) -> Array:
        """Adds to each coefficient those of its products, times the other factor's mean.

        That leaves to a pair only the product of centred factors. Else a column far from 0, such
        as a year, would give it and its partner huge effects that cancel.
        """
        slopes, of_products = coefs.copy(), coefs[..., self.starts[-1] :]
        for own, of_other in zip(self.products, (means[self.products] - self.origins)[::-1]):
            np.add.at(slopes.T, own, (of_products * of_other).T)
        return slopes

    @cached_property
    def natural_names(self) -> list[str]:
        """The features' names, before any suffix makes them unique."""
        names = [name for column in self.columns for name, _, _ in self._named(column)]
        return names + self._named_products(names, "*", "-")

    def _named(self, column: Column) -> Iterator[FeatureName]:
        if not self._plain_width(column):
            return iter(())
        if column.is_numeric:
            return names_of_number(column, self.degree)
        is_ordinal = self.encode == "ordinal"
        coded = None if is_ordinal else self.coded_levels(column)
        return names_of_category(column, coded, self.encode == "onehot")

    def _named_products(self, names: list[str], times: str, minus: str) -> list[str]:
        def named(feature: int, origin: float) -> str:
            sign = minus if origin > 0 else minus.replace("-", "+")
            return f"({names[feature]}{sign}{abs(origin):.10g})" if origin else names[feature]

        each = zip(self.products.T.tolist(), self.origins.T.tolist())
        return [times.join(map(named, *both)) for both in each]

    def _labelled(self, with_references: bool) -> list[str]:
        """What people call the features: log(Income), Income^2, Student: Yes vs No."""
        if not (
            self.categories or self.is_expanded or any(c.label != c.name for c in self.columns)
        ):
            return self.features
        named = [each for column in self.columns for each in self._named(column)]
        labels = [each.label + each.versus * with_references for each in named]
        labels += self._named_products([each.label for each in named], " × ", " - ")
        # A name that needs no label keeps any suffix that made it unique.
        each = zip(self.features, self.natural_names, labels)
        labels = [feature if label == natural else label for feature, natural, label in each]
        return made_unique(labels, ["intercept"])

    @cached_property
    def labels(self) -> list[str]:
        """The features as tables and figures show them: log(Income), Student: Yes vs No."""
        return self._labelled(with_references=True)

    @cached_property
    def brief_labels(self) -> list[str]:
        """The `labels` without their reference levels, for where room is short."""
        return self._labelled(with_references=False)

    def columns_behind(self, features: Array) -> set[str]:
        """The names of the table's columns that these features are built from."""
        products = features[features >= self.starts[-1]] - self.starts[-1]
        plain = np.append(features[features < self.starts[-1]], self.products[:, products])
        return {self.columns[i].source for i in self.groups[plain].tolist()}

    @cached_property
    def features(self) -> list[str]:
        reserved = ("alpha", "intercept", *["output"] * self.has_outputs)
        return made_unique(self.natural_names, reserved)

    @cached_property
    def groups(self) -> Array:
        """Each feature's group: the number of its column, or of its pair of columns."""
        return np.repeat(np.arange(len(self._group_starts) - 1), np.diff(self._group_starts))

    @cached_property
    def _group_starts(self) -> Array:
        given = [self._plain_widths[a] * self._plain_widths[b] for a, b in self.given_pairs]
        return np.cumsum([0, *self._widths, *given, *self._chosen_pairs.values()])

    def features_of(self, group: int) -> slice:
        return slice(*self._group_starts[group : group + 2].tolist())

    def term_of(self, group: int) -> str:
        """The table's column, or the pair of them, that a group of features belongs to."""
        first, *others = dict.fromkeys(self.columns[i].source for i in self.columns_of(group))
        name = "*".join([first, *others])
        return made_unique([name], self._places)[0] if others and name in self._places else name

    def columns_of(self, group: int) -> tuple[int, ...]:
        """The column or the two columns of a group."""
        return (group,) if group < len(self.columns) else self.pairs[group - len(self.columns)]

    def by_feature(self, by_column: Array) -> Array:
        """Spreads a factor for each column over its features; a product takes both."""
        single = np.repeat(by_column, self._widths)
        return np.append(single, single[self.products].prod(axis=0))

    @cached_property
    def gap_columns(self) -> list[int]:
        """The columns whose fills change the training rows."""
        filled = (i for i, c in enumerate(self.columns) if c.has_gaps and not c.missing_level)
        return [i for i in filled if self._plain_widths[i]]

    @cached_property
    def gap_places(self) -> list[tuple[Column, int, bool]]:
        """Each of the `gap_columns`, its row in `Inputs`, and whether that is a row of codes."""
        return [
            (self.columns[i], self.input_rows[i], self.columns[i].kind == "category")
            for i in self.gap_columns
        ]

    @cached_property
    def is_linear_in_fills(self) -> bool:
        """Whether all that a fold learns for itself only adds constants to the gaps."""
        raised = self.degree > 1 and any(
            self.columns[i].is_numeric and self.columns[i].has_powers for i in self.gap_columns
        )
        multiplied = self.gap_columns and (
            self.interactions or {i for pair in self.pairs for i in pair} & {*self.gap_columns}
        )
        return not (raised or multiplied or self.splined or self.is_searched)

    @cached_property
    def reader(self) -> InputReader:
        return InputReader(self.columns, self.unread, self.keeps_sparse, self.fills_categories)

    def feature_values(self, filled: Inputs, spare: int = 0) -> Array:
        """Builds the design, as (features + spare, rows). The spare are zeros for the caller."""
        numbers, n_rows = as_array(filled.numbers), filled.numbers.shape[1]
        if len(numbers) == self.n_features and not (spare or self.is_expanded or self.categories):
            return numbers
        design = np.zeros((self.n_features + spare, n_rows))
        starts = self.starts[self.numeric]
        is_used = self._plain_widths[self.numeric] > 0
        design[starts[is_used]] = numbers if is_used.all() else numbers[is_used]
        with np.errstate(over="ignore", invalid="ignore"):
            for power in range(1, self.degree if self._raised.any() else 1):
                design[starts[self._raised] + power] = numbers[self._raised] ** (power + 1)
            for k, column in self.splined:
                spline = filled.splines[column.name]
                design[starts[k] : starts[k] + column.spline_df] = spline(numbers[k])
            for k, i in enumerate(self.numeric if self.is_searched else ()):
                if ramps := self.columns[i].ramps:
                    design[self.ramp_features(i)] = ramp_values(ramps, numbers[k])
            for k, feature in self.flagged:
                design[feature] = filled.gaps.get(k, 0)
            for codes, i in zip(filled.codes, self.categories):
                self._encode(self.columns[i], codes, design[self.starts[i] : self.starts[i + 1]])
            products = design[self.starts[-1] : self.n_features]
            np.subtract(design[self.products[0]], self.origins[0, :, None], out=products)
            products *= design[self.products[1]] - self.origins[1, :, None]
        if self.is_expanded:
            self._require_finite(design)
        return design

    def _encode(self, column: Column, codes: Array, features: Array) -> None:
        """Writes a category's features, which are zeros so far."""
        if not len(features):
            return
        unseen = np.flatnonzero(codes == UNSEEN)
        if self.encode == "ordinal":
            features[0] = np.maximum(codes, 0)
        else:
            places = self.indicator_places(column, codes)
            features[places[places >= 0], np.flatnonzero(places >= 0)] = 1
        if column.shares and len(unseen):
            shares = np.array(column.shares)[:, None]
            mean_code, coded = np.arange(len(shares)) @ shares, list(self.coded_levels(column))
            features[:, unseen] = mean_code if self.encode == "ordinal" else shares[coded]

    def by_level(self, column: Column, coefs: Array) -> Array:
        """Turns a last axis of a category's features into one of its levels."""
        if self.encode == "ordinal":
            return coefs * np.arange(len(column.all_levels))
        found = np.zeros((*coefs.shape[:-1], len(column.all_levels)))
        found[..., np.asarray(self.coded_levels(column), int)] = coefs
        return found

    def level_effects(self, column: Column, coef: Array) -> Array:
        """A category's features times `coef`, (features, ...), for each level and an unseen one."""
        seen = self.by_level(column, coef.T).T
        unseen = np.array(column.shares or np.zeros(len(seen))) @ seen
        return np.concatenate([seen, [unseen]])

    def _require_finite(self, design: Array) -> None:
        sizes = np.maximum(design.max(axis=1, initial=0), -design.min(axis=1, initial=0))
        if not sizes.max(initial=0) <= cell_values.LARGEST_VALUE:
            worst = int(np.argmax(~(sizes <= cell_values.LARGEST_VALUE)))
            remedy = f"Lower {option('degree')}" if self.degree > 1 else "Check its columns"
            raise RegpathError(
                f"The feature '{self.features[worst]}' exceeds {cell_values.LARGEST_VALUE:g}, "
                f"which is too large to compute with. {remedy}, or use larger units."
            )
