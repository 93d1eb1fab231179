"""Applying a trained model to new cases."""

from dataclasses import replace

import numpy as np
import pandas as pd

from bonequant.classification.inputs import Input, encode, has_enough, owners
from bonequant.classification.model import TrainedModel
from bonequant.classification.predictors import group_means, sigmoid
from bonequant.classification.provenance import (
    FACTS,
    measuring_notes,
    require_same_measuring,
    unlike_training,
)
from bonequant.cohort.cohort import Cohort
from bonequant.cohort.meanings import distinct, find_column, is_number, is_sex, some, text_of
from bonequant.image import Array
from bonequant.quantities import conversion, split_unit
from bonequant.settings.errors import InputError

DRIVERS = 3


def with_inputs(model: TrainedModel, cohort: Cohort) -> Cohort:
    """The cohort with a column under each input's own name, or a refusal."""
    frame = cohort.frame
    require_same_measuring(model.measuring, frame)
    columns = list(frame.columns)
    found = {item.name: _column_for(item, columns) for item in model.used_inputs}
    if missing := [name for name, column in found.items() if column is None]:
        sites = distinct(text_of(frame, "site"))
        if model.sites and set(sites).isdisjoint(model.sites):
            raise InputError(
                f"The model is for scans of the {' or '.join(model.sites)}, and these were "
                f"measured as {some(sites) or 'no site'}. If they are of its site, say so when "
                "measuring, in a manifest or with --site."
            )
        metal = distinct(text_of(frame, "metal"))
        raise InputError(
            f"The model needs values that the table lacks: {some(missing, 12)}. Add those columns, "
            "or segment and measure those parts."
            + (f" Parts with metal have no values: {some(metal)}." if metal else "")
        )
    given = {item.name: pd.Series(np.nan, frame.index) for item in model.inputs}
    for item in model.used_inputs:
        name = str(found[item.name])
        if question := cohort.plan[name].question:
            raise InputError(question)
        given[item.name] = _in_unit_of(item, frame[name], cohort.plan[name].unit)
        _require_plausible(item, item.read(given[item.name]))
    rest = frame.drop(columns=list(given), errors="ignore")
    return replace(cohort, frame=pd.concat([rest, pd.DataFrame(given)], axis=1))


def _column_for(item: Input, columns: list[str]) -> str | None:
    """`Weight (lb)` may stand for `weight_kg`, since both say their unit."""
    if (found := find_column(columns, item.name)) or not item.unit or item.source == "scan":
        return found
    with_unit = {split_unit(name)[0]: name for name in columns if split_unit(name)[1]}
    return with_unit.get(find_column(with_unit, split_unit(item.name)[0]) or "")


def _in_unit_of(item: Input, values: pd.Series, unit: str) -> pd.Series:
    if not unit or item.categories or item.source == "scan" or not is_number(values):
        return values
    wanted = item.unit or split_unit(item.name)[1]
    if (factor := conversion(unit, wanted)) is None:
        raise InputError(
            f"'{values.name}' is in {unit}, and the model needs it in "
            f"{wanted or 'the unit of its training table, which that did not state'}. Convert it."
        )
    return values * factor


def _require_plausible(item: Input, values: pd.Series) -> None:
    """Inches for centimetres, or mmol/L for mg/dL, move a whole column by a large factor."""
    if item.source == "scan" or item.low is None or item.high is None or values.isna().all():
        return
    slack = 2.0 if values.count() < 10 else 1.3  # one patient may be extreme; a whole cohort is not
    if item.low > 0 and not item.low / slack <= (typical := values.median()) <= item.high * slack:
        raise InputError(
            f"'{item.name}' is about {typical:.4g}, and in training it was {item.low:g} to "
            f"{item.high:g} {item.unit}".rstrip()
            + ". Check its units."
        )


class Application:
    """One result for each case and side. The scores of a case's slices are averaged."""

    def __init__(self, model: TrainedModel, cohort: Cohort) -> None:
        self.model, self.inputs = model, model.used_inputs
        cohort = with_inputs(model, cohort)
        frame, names = cohort.frame, [item.name for item in self.inputs]
        case = _case_numbers(cohort)
        usable = has_enough(self.inputs, frame) & (frame[names].notna().mean(axis=1) >= 0.5)
        facts = pd.DataFrame({name: text_of(frame, name) for name in FACTS})
        usable &= np.array(
            [not unlike_training(model.measuring, row) for row in facts.to_dict("records")]
        )
        # A case's empty slices are passed over, unless it has no others.
        kept = (usable | ~usable.groupby(case).transform("any")).to_numpy()
        self.case, self.x = case[kept], encode(model.inputs, frame[kept])
        first = np.flatnonzero(kept)[np.unique(self.case, return_index=True)[1]]
        self.usable = usable.to_numpy()[first]
        self.who = _identities(cohort).iloc[first].reset_index(drop=True)
        self.facts = facts.iloc[first]
        how = {item.name: "first" if item.categories else "mean" for item in self.inputs}
        self.values = frame.loc[kept, names].groupby(self.case).agg(how)
        effects = model.classifier.effects(self.x, owners(model.inputs))
        effects = effects[:, pd.Index([item.name for item in model.inputs]).get_indexer(names)]
        self.effects = np.where(self.usable, group_means(effects.T, self.case), np.nan).T
        low, high = np.array([(item.low, item.high) for item in self.inputs], dtype=float).T
        numbers = self.values.mask(np.broadcast_to(np.isnan(low), self.values.shape))
        self.outside = (numbers.to_numpy(dtype=float) < low) | (
            numbers.to_numpy(dtype=float) > high
        )

    def predictions(self) -> pd.DataFrame:
        classifier, outcome = self.model.classifier, self.model.outcome
        chance = sigmoid(group_means(classifier.log_odds(self.x), self.case))
        called = np.where(chance >= classifier.threshold, outcome.positive, outcome.negative)
        return self.who.assign(
            outcome=outcome.name,
            probability=np.where(self.usable, chance, np.nan),
            prediction=np.where(self.usable, called, ""),
            threshold=classifier.threshold,
            drivers=[self._drivers(effects) for effects in self.effects],
            note=self._notes(),
        )

    def explanation(self) -> pd.DataFrame:
        """A row for each case and input, the strongest effect first."""
        inputs = self.inputs
        order = np.argsort(-np.abs(self.effects), axis=1, kind="stable")
        case, item = np.repeat(np.arange(len(order)), len(inputs)), order.ravel()
        return (
            self.who.iloc[case]
            .reset_index(drop=True)
            .assign(
                input=[inputs[n].name for n in item],
                value=[_shown(value) for value in self.values.to_numpy(dtype=object)[case, item]],
                unit=[inputs[n].unit for n in item],
                effect=self.effects[case, item],
                low=np.array([inputs[n].low for n in item], dtype=float),
                high=np.array([inputs[n].high for n in item], dtype=float),
                outside=self.outside[case, item],
            )
        )

    def _drivers(self, effects: Array) -> str:
        strongest = [n for n in np.argsort(-np.abs(effects))[:DRIVERS] if abs(effects[n]) >= 0.005]
        return ", ".join(f"{self.inputs[n].name} ({effects[n]:+.2f})" for n in strongest)

    def _notes(self) -> list[str]:
        inputs = self.inputs
        names = np.array([item.name for item in inputs])
        used = {item.name.rpartition(".")[0] for item in inputs if item.source == "scan"}
        coded = [item.name for item in inputs if item.has_bare_codes and is_sex(item.name)]
        cases = (self.facts.to_dict("records"), self.values.isna().to_numpy(), self.outside)
        texts = []
        for usable, facts, missing, outside in zip(self.usable, *cases, strict=True):
            notes = measuring_notes(self.model.measuring, facts, used)
            if metal := sorted(used.intersection(facts["metal"].split("|"))):
                notes.append(f"Metal in {some(metal)}.")
            if misplaced := sorted(used.intersection(facts["misplaced"].split("|"))):
                notes.append(f"Not like a bone in this scan: {some(misplaced)}.")
            if unlike := unlike_training(self.model.measuring, facts):
                notes.append(f"No prediction: {unlike}, unlike those in training.")
            elif not usable:
                notes.append(f"No prediction: too much is missing ({some(names[missing])}).")
            elif missing.any():
                notes.append(f"Missing, and taken as the training mean: {some(names[missing])}.")
            if outside.any():
                notes.append(f"Outside the training range: {some(names[outside])}.")
            notes += [f"'{name}' is taken to be coded as in training." for name in coded]
            texts.append(" ".join(notes))
        return texts


def _case_numbers(cohort: Cohort) -> Array:
    frame = cohort.frame
    if "slice" not in frame:
        return np.arange(len(frame))
    keys = [text_of(frame, name) for name in ("scan_number", "case", "side", "visit", "site")]
    return frame.groupby([cohort.person, *keys], sort=False).ngroup().to_numpy()


def _identities(cohort: Cohort) -> pd.DataFrame:
    frame = cohort.frame
    leading = "case" if "scan_number" in frame else cohort.id_column
    names = [name for name in (leading, cohort.id_column, "case", "site", "visit") if name in frame]
    columns = {name: text_of(frame, name) for name in names}
    columns = {name: text for name, text in columns.items() if (text != "").any()}
    if leading not in columns:
        columns = {"row": frame.index.to_series() + 1} | columns
    return pd.DataFrame(columns | {"side": text_of(frame, "side")})


def _shown(value: object) -> str:
    return "" if pd.isna(value) else f"{value:.5g}" if isinstance(value, float) else str(value)
