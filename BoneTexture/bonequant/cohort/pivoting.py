"""From one row per region and part to one row per case, with columns like `talus.whole.mean`."""

import pandas as pd

from bonequant.cohort.meanings import by_meaning, flag_of, is_number, side_of, text_of
from bonequant.settings.columns import FLAGS, IDENTITY, PROVENANCE
from bonequant.settings.errors import InputError
from bonequant.settings.texture import DENSITY, FAMILY_COLUMNS, SIZE

OPPOSITE = "opposite."
_MEASURES = {*SIZE, *DENSITY, *(name for names in FAMILY_COLUMNS.values() for name in names)}
_ROW = ["_scan", "_view"]


def is_feature_table(table: pd.DataFrame) -> bool:
    return {"case", "region", "part"} <= set(table)


def tidy(table: pd.DataFrame) -> pd.DataFrame:
    """The feature table with every identifying column as text, and its scans numbered."""
    rows = table.assign(**{name: text_of(table, name) for name in IDENTITY})
    for name in ("side", "index_side"):
        rows[name] = rows[name].map(side_of)
        if strange := set(rows[name]) - {"", "left", "right"}:
            raise InputError(f"'{name}' must be left, right or empty, not {min(strange)!r}.")
    scans = [rows["case"], rows["site"], text_of(table, "visit")]
    rows["_scan"] = rows.groupby(scans, sort=False).ngroup()
    repeated = rows[rows.duplicated(["_scan", "region", "side", "part", "slice", "setting"])]
    if len(repeated):
        row = repeated.iloc[0]
        raise InputError(
            f"Case '{row['case']}' has several rows for {row['region']} ({row['part']}). Give each "
            "scan its own case name, and each segment its own name."
        )
    return rows


def pivot(table: pd.DataFrame, repeats: list[str]) -> tuple[pd.DataFrame, list[str]]:
    """The wide table, and which of its columns were measured.

    `repeats` may hold `slice` or `setting`, whose values then get a row each. A case has one row
    for its `index_side`, or else one for each side. The other side's columns start with `opposite.`
    """
    rows = tidy(table)
    features = _measured_columns(rows, list(table))
    for name in features:
        rows[name] = by_meaning(rows[name], {})
        if not is_number(rows[name]):
            raise InputError(f"The measured column '{name}' holds text. Correct or remove it.")
    rows.loc[flag_of(rows, "metal") | flag_of(rows, "misplaced"), features] = float("nan")
    views = _views(rows)
    rows = rows.merge(views, on="_scan")
    rows["_opposite"] = (rows["side"] != "") & (rows["side"] != rows["_view"])
    prefix = rows["_opposite"].map({True: OPPOSITE, False: ""}).astype(object)
    rows["_name"] = prefix + rows["region"] + "." + rows["part"]

    def layer(filled: list[str]) -> pd.DataFrame:
        wanted = [(rows[name] != "") == (name in filled) for name in ("slice", "setting")]
        return _spread(rows[wanted[0] & wanted[1]], [*_ROW, *filled], features)

    wide = facts = views.merge(_facts(rows, features), on=_ROW)
    for filled in (repeats, []) if repeats else ([],):
        values = layer(filled)
        new = [name for name in values if name not in wide]
        wide = wide.merge(values[[*_ROW, *new]], on=_ROW, how="left")
    measured = [name for name in wide if name not in facts and name not in repeats]
    return wide.drop(columns="_view").rename(columns={"_scan": "scan_number"}), measured


def _measured_columns(rows: pd.DataFrame, names: list[str]) -> list[str]:
    """Known features, and columns that differ between a side's rows, as no clinical value does.

    Where that cannot show, a column of numbers between `voxels` and the flags counts as measured.
    """
    others = [name for name in names if name not in (*IDENTITY, *FLAGS, *PROVENANCE)]
    unknown = [name for name in others if name not in _MEASURES]
    sides = rows.groupby(["_scan", "side"])
    measured = sides[unknown].nunique(dropna=False).gt(1).any().to_dict()
    if {"voxels", FLAGS[0]} <= set(names):
        for name in set(names[names.index("voxels") : names.index(FLAGS[0])]) & set(unknown):
            unclear = sides.ngroups == len(rows) or rows[name].isna().all()
            measured[name] |= unclear and rows[name].dtype.kind in "iuf"
    return [name for name in others if measured.get(name, True)]


def _views(rows: pd.DataFrame) -> pd.DataFrame:
    views = []
    for scan, own in rows[["_scan", "side", "index_side"]].drop_duplicates().groupby("_scan"):
        sides = [side for side in own["index_side"].unique() if side]
        sides = sides or [side for side in own["side"].unique() if side]
        views += [(scan, side) for side in sides or [""]]
    return pd.DataFrame(views, columns=_ROW).astype({"_view": rows["side"].dtype})


def _facts(rows: pd.DataFrame, features: list[str]) -> pd.DataFrame:
    """What is known of each case and side as a whole, and which of its parts are flagged."""
    per_part = {*features, *FLAGS, "region", "side", "part", "slice", "setting"}
    names = [name for name in rows if name not in per_part and not name.startswith("_")]
    facts = rows.sort_values("_opposite", kind="stable").groupby(_ROW)[names].first().copy()
    for flag in ("cut_by_edge", "metal", "misplaced"):
        flagged = rows.loc[flag_of(rows, flag), [*_ROW, "_name"]].drop_duplicates()
        facts[flag] = flagged.groupby(_ROW)["_name"].agg("|".join)
    facts = facts.reset_index()
    return facts.assign(side=facts["_view"])


def _spread(rows: pd.DataFrame, keys: list[str], features: list[str]) -> pd.DataFrame:
    if rows.duplicated([*keys, "_name"]).any():
        raise InputError(
            "A case has one region both with and without a side. Name the side of each."
        )
    blocks = [
        own.set_index(keys)[features].dropna(axis=1, how="all").add_prefix(f"{name}.")
        for name, own in rows.groupby("_name", sort=False)
    ]
    return pd.concat(blocks, axis=1).copy().reset_index() if blocks else rows[keys]
