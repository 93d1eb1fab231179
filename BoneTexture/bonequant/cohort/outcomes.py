"""Who is positive: from a column, or from T-scores by the WHO's rules."""

import re
from dataclasses import dataclass, replace

import pandas as pd

from bonequant.cohort.cleaning import clean
from bonequant.cohort.meanings import (
    decode,
    distinct,
    find_column,
    meaning,
    require_column,
    simple_name,
    some,
)
from bonequant.cohort.plan import Plan, choices_for, with_role
from bonequant.cohort.t_scores import named_t_scores, t_score_sources
from bonequant.io.table_cells import is_missing
from bonequant.settings.column_plan import ColumnChoice
from bonequant.settings.columns import FLAGS, IDENTITY, PROVENANCE
from bonequant.settings.errors import InputError
from bonequant.settings.training import WHO_OUTCOMES, CohortSettings

_SOURCE = "the outcome is made from it"
_UNKNOWN = (
    r"unk(n|nown)?|unclear|uncertain|unsure|pending|tbd|refused|indeterminate|lost.*|\?+"
    r"|(do not|don.t) know|no (data|answer|result|dxa|scan)"
    r"|not[ _-](known|stated|assessed|recorded|reported|applicable|evaluable|measured|tested)"
)
_GRADES = "normal|healthy|none|osteopeni[ac]|low bone mass|osteoporo(sis|tic)|mild|moderate|severe"
_POSITIVE = (
    "yes|positive|pos|present|cases?|diseased?|abnormal|poor|fractured?|osteoporo(sis|tic)|event"
)
_NEGATIVE = "no|0|-1|negative|neg|absent|none|controls?|ctrl|healthy|normal|good|non?[ _-].*"


@dataclass(frozen=True, kw_only=True)
class Outcome:
    name: str
    positive: str
    negative: str
    rule: str = ""


@dataclass(frozen=True)
class Labels:
    outcome: Outcome
    truth: pd.Series  # 1, 0 or NaN
    plan: Plan  # with the outcome's sources


def label_rows(table: pd.DataFrame, plan: Plan, settings: CohortSettings) -> Labels:
    rule = simple_name(settings.outcome)
    if rule in WHO_OUTCOMES and (settings.t_scores or not find_column(table, settings.outcome)):
        return _from_t_scores(table, plan, rule, settings)
    name = require_column(table, settings.outcome, "the outcome")
    return _from_column(table[name], with_role(plan, [name], "outcome_source", _SOURCE), settings)


def possible_outcomes(table: pd.DataFrame) -> dict[str, list[str]]:
    """The columns of a few values, and the WHO rules that the table has T-scores for."""
    names = [name for name in table if name not in (*IDENTITY, *FLAGS, *PROVENANCE)]
    found = {name: distinct(table[name]) for name in names if 2 <= table[name].nunique() <= 6}
    rules = [rule for rule in WHO_OUTCOMES if named_t_scores(list(table), rule)]
    return found | {rule: ["positive"] for rule in rules if not find_column(table, rule)}


def _from_t_scores(table: pd.DataFrame, plan: Plan, rule: str, settings: CohortSettings) -> Labels:
    names = t_score_sources(table, plan, rule, settings)
    lowest = table[names].min(axis=1).round(9)
    truth = lowest <= -2.5 if rule.endswith("osteoporosis") else lowest < -1
    text = f"{WHO_OUTCOMES[rule]}, from {', '.join(names)}"
    outcome = Outcome(name=rule, positive="positive", negative="negative", rule=text)
    plan = with_role(plan, names, "outcome_source", _SOURCE)
    return Labels(outcome, truth.astype(float).where(lowest.notna()), plan)


def _from_column(column: pd.Series, plan: Plan, settings: CohortSettings) -> Labels:
    name = str(column.name)
    codes = choices_for([name], settings).get(name, ColumnChoice()).missing
    text = decode(column, settings.codes)
    unknown = clean(column, codes, settings).values.isna()
    if codes is None:
        unknown |= text.map(_is_unknown).astype(bool)
    missing = tuple(distinct(column[unknown]))
    text = text.mask(unknown, "")
    words = text.map(meaning)
    spelling = {meaning(value): value for value in distinct(text)}
    if len(spelling) < 2:
        raise InputError(f"The outcome '{name}' needs two values, and has {len(spelling)}.")
    known = column.mask(unknown)
    positive = _named(known, words, settings.positive) or _usual_positive(name, spelling)
    others = [word for word in spelling if word not in positive]
    negative = _named(known, words, settings.negative) or _plain_negative(name, positive, others)
    if not negative or set(negative) & set(positive):
        raise InputError(
            f"No value of '{name}' is left to be negative. Take one out of --positive."
        )
    outcome = Outcome(
        name=name,
        positive=" or ".join(spelling[word] for word in positive),
        negative=" or ".join(spelling[word] for word in negative) if len(negative) < 4 else "other",
    )
    missing += tuple(spelling[word] for word in others if word not in negative)
    truth = words.isin(positive).astype(float).where(words.isin([*positive, *negative]))
    return Labels(outcome, truth, plan | {name: replace(plan[name], missing=missing)})


def _is_unknown(value: str) -> bool:
    """`none` is an answer to "which fracture?"."""
    word = meaning(value)
    return bool(re.fullmatch(_UNKNOWN, word)) or (is_missing(word) and word not in ("none", "nil"))


def _plain_negative(name: str, positive: list[str], others: list[str]) -> list[str]:
    """The other values, if they are one, or grades that lie below the positive ones."""
    if len(others) < 2 or all(re.fullmatch(_GRADES, word) for word in others):
        return others
    graded = all(word.isdigit() and int(word) < 7 for word in (*positive, *others))
    if graded and max(others) < min(positive):
        return others
    raise InputError(
        f"Besides its positive value, '{name}' holds {some(others)}. One of them may mean that the "
        "outcome is not known. Name those that are negative with --negative: any other is left out."
    )


def _named(column: pd.Series, words: pd.Series, named: str) -> list[str]:
    """A value may be named by its code or by its meaning."""
    known = dict(zip(decode(column.rename(""), {}).map(meaning), words, strict=True))
    known |= {word: word for word in words.unique()}
    if set(known) <= {"0", "1", ""}:
        known |= {"yes": "1", "no": "0"}
    elif set(known) <= {"yes", "no", ""}:
        known |= {"1": "yes", "0": "no"}
    wanted = [
        meaning(value) for value in ([named] if meaning(named) in known else named.split(","))
    ]
    for word in wanted:
        if word and word not in known:
            raise InputError(
                f"'{column.name}' never has the value {word!r}. It has: {some(distinct(column))}."
            )
    return list(dict.fromkeys(known[word] for word in wanted if word))


def _usual_positive(name: str, spelling: dict[str, str]) -> list[str]:
    """The positive value, where the two values leave no doubt. 1 and 2 do."""
    if len(spelling) == 2:
        positive = [word for word in spelling if re.fullmatch(_POSITIVE, word)]
        others = [word for word in spelling if not re.fullmatch(_NEGATIVE, word)]
        for candidates in (positive, others):
            if len(candidates) == 1:
                return candidates
    raise InputError(
        f"Say which value of '{name}' is positive, with --positive. "
        f"It has: {some(spelling.values())}."
    )
