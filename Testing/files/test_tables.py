import gzip
import zipfile
from datetime import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bonequant import InputError
from bonequant.api.files import read_table, write_table

CLEAN = """id,sex,age,bmd,scanned,metal
007,F,71,0.858,2021-03-14,True
012,M,,1021.5,2021-11-02,False
103,F,58,-0.79,,False
"""
EXPECTED = {
    "id": ["007", "012", "103"],
    "sex": ["F", "M", "F"],
    "age": [71, None, 58],
    "bmd": [0.858, 1021.5, -0.79],
    "scanned": [datetime(2021, 3, 14), datetime(2021, 11, 2), None],
    "metal": [True, False, False],
}
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
AS_PEOPLE_SAVE = {
    "clean": CLEAN,
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons and decimal commas": GERMAN,
    "thousands": GERMAN.replace("1021", "1.021"),
    "quoted thousands": CLEAN.replace("1021.5", '"1,021.5"'),
    "German Excel": GERMAN.replace("2021-03-14", "14.03.2021").replace("False", "FALSCH"),
    "stated separator": "sep=;\n" + GERMAN,
    "title rows": "Foot study, 2021\nExported;3\n\n" + CLEAN,
    "padded title": "Foot study;;;;;\n;;;;;\n" + GERMAN,
    "wide title": "Study,feet,by,the,clinic\n" + CLEAN.replace(",,", ",NA,"),
    "empty rows": CLEAN.replace("\n", "\n\n,,,,,\n"),
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "spaces": CLEAN.replace(",", " , "),
    "missing spelled out": CLEAN.replace("M,,", "M,unknown,").replace(",,", ",#N/A,"),
    "typographic minus": CLEAN.replace("-0.79", "−0.79"),
    "month first": CLEAN.replace("2021-03-14", "3/14/2021").replace("2021-11-02", "11/2/2021"),
    "day first": CLEAN.replace("2021-03-14", "14/03/2021").replace("2021-11-02", "02/11/2021"),
    "named month": CLEAN.replace("2021-03-14", "14-Mar-2021"),
    "row numbers": "".join(f"{n or ''},{line}\n" for n, line in enumerate(CLEAN.split())),
    "footer": CLEAN + "Total,,129,,,\n\nSource: the clinic\n",
    "row of units": CLEAN.replace("007", ",,years,g/cm²,,\n007"),
    "units in cells": CLEAN.replace("F,71", "F,71 y").replace("F,58", "F,58 y"),
    "full-width digits": CLEAN.replace("0.858", "０．８５８"),
    "header repeated": CLEAN.replace("103", CLEAN.split()[0] + "\n103"),
    "zeros kept by a formula": CLEAN.replace("007", '="007"'),
}


def values(table):
    return {name: [None if pd.isna(cell) else cell for cell in table[name]] for name in table}


@pytest.fixture
def read(tmp_path):
    def read_text(text):
        (tmp_path / "Müller 骨.csv").write_bytes(text.encode() if isinstance(text, str) else text)
        return read_table(tmp_path / "Müller 骨.csv")

    return read_text


@pytest.mark.parametrize("form", AS_PEOPLE_SAVE)
def test_a_table_as_people_save_it_equals_the_clean_one(read, form):
    assert values(read(AS_PEOPLE_SAVE[form])) == EXPECTED


def test_workbooks_archives_and_text_in_memory_equal_the_clean_table(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("data")
    for row in (["Foot study"], [], list(EXPECTED), *zip(*EXPECTED.values(), strict=True)):
        sheet.append(row)
    sheet["A4"], sheet["D6"] = 7, "-0,79"
    sheet["A4"].number_format = "000"
    book.save(tmp_path / "a.xlsx")
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(GERMAN.encode()))
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.csv", CLEAN)
    names, *rows = (line.split(";") for line in GERMAN.split())
    texts = pd.DataFrame(rows, columns=names)
    for source in (*tmp_path.iterdir(), texts, read_table(texts)):
        assert values(read_table(source)) == EXPECTED
    book.copy_worksheet(sheet)
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="several sheets"):
        read_table(tmp_path / "a.xlsx")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id;x\na;1.234\nb;12\n", "column 'x', 1.234 may have decimals or thousands"),
        ('id,x\na,"1,234"\nb,12\n', "1,234 may have decimals or thousands"),
        ("id;x\na;1,5\nb;2.5\n", "mixes decimal marks"),
        ("id,day\na,01/02/2024\n", "01/02/2024 can be read in several ways"),
        ("id,day\na,13/02/24\n", "several ways"),
        ("id,day\na,2024-02-30\n", "2024-02-30 is not a date"),
        ("id,x,y\na,1,2\nb,1,5,2\nc,1,2\n", "row 3 has 4 cells under 3"),
        ("id,x,y\na,1,2\nb,1,2\nc,1", "cut off"),
        ('id,x\na,"1\nb,2\n', "row 2: a quotation mark"),
        ("id;x;y\na;1.012;0,5\nb;1.020;1,25\n", "column 'x', 1.012 may have decimals"),
        ("id,x,y\n" + "p1,1,5\np2,3,4\n" * 4 + "\nGruppe,7,9\n", "row 11 stands apart"),
        ("a,1,2\nb,3,4\n", "row 1 holds numbers"),
        ("x\n1,5\n2,5\n", "row 2"),
        ("\n\n", "empty"),
        ("id,name\n1,Müller\n".encode("cp1252"), "not UTF-8"),
    ],
)
def test_what_can_be_read_in_two_ways_gets_a_message(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


PEOPLE = "".join(f"p{n},{60 + 2 * n},-{n}.5,-0.{n}\n" for n in range(1, 8))


@pytest.mark.parametrize(
    "text",
    [
        "id,age,T-score,\n,,Neck,Spine\n" + PEOPLE,
        ",,T-score,\nid,age,Neck,Spine\n" + PEOPLE,
        "id,age,T-score,T-score\n,,Neck,Spine\n" + PEOPLE,
        "Our study\n\nid,age,T-score,\nid,age,Neck,Spine\n" + PEOPLE,
        "id,age,T-score Neck,T-score Spine\n" + PEOPLE + "Mean,68,-4,-0.4\nSD,4,2,0.2\n",
        "id,age,T-score Neck,T-score Spine\nMedian,68,-4.5,\n" + PEOPLE,
        "id,age,T-score Neck,T-score Spine\n" + PEOPLE + "平均,68,-4.5,-0.4\n,74,-1.5,-0.1\n",
    ],
)
def test_two_header_rows_and_summary_rows_leave_the_people(read, text):
    table = read(text)
    assert list(table) == ["id", "age", "T-score Neck", "T-score Spine"]
    assert table["age"].tolist() == list(range(62, 76, 2))


def test_a_last_person_without_a_number_is_no_summary(read):
    assert read("id,age,a,b\n" + PEOPLE + "Anna,55,-1.0,0.3\n")["id"].iloc[-1] == "Anna"


def test_units_in_cells_are_converted_or_kept_and_never_dropped(read, tmp_path):
    table = read("id,weight_kg,height,ca (mg/dL)\na,115 lb,1.6 m,2.3 mmol/L\nb,70,150cm,9.4\n")
    assert table["weight_kg"].tolist() == pytest.approx([52.163, 70], abs=1e-3)
    assert table["height"].tolist() == [1.6, 1.5] and table["ca (mg/dL)"][0] == "2.3 mmol/L"
    write_table(table, tmp_path / "again.csv")
    assert list(read_table(tmp_path / "again.csv"))[1:3] == ["weight_kg", "height (m)"]


def test_namesake_columns_are_numbered_unless_they_are_equal(read):
    assert list(read("id,x,x,y,y\na,1,2,3,3\n")) == ["id", "x #1", "x #2", "y"]


@pytest.mark.parametrize("name", ["Sample ID", "Probe"])
def test_the_ids_1_1_and_1_10_stay_apart(read, name):
    ids = [f"1.{n}" for n in range(1, 12)]
    assert read(f"{name},x\n" + "".join(f"{id},1\n" for id in ids))[name].tolist() == ids


def test_names_codes_and_categories_stay_text(read):
    table = read("case,code,smoking,crp\n1.10,12345678901234567,None,<5\n1.1,2,Daily,7\n")
    assert table.to_numpy().tolist() == [
        ["1.10", "12345678901234567", "None", "<5"],
        ["1.1", "2", "Daily", "7"],
    ]


@pytest.mark.parametrize("name", ["a.csv.gz", "a.xlsx"])
def test_a_truncated_table_is_refused(tmp_path, name):
    write_table(pd.DataFrame(EXPECTED), tmp_path / name)
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:-30])
    with pytest.raises(InputError, match="damaged"):
        read_table(tmp_path / name)


def test_formulas_stay_text_in_a_spreadsheet(tmp_path):
    table = pd.DataFrame({"region": ["=1+1", "@SUM(A1)", "-2", "<b>"], "=x": [-1.5, 2, 3, 4]})
    write_table(table, tmp_path / "a.csv")
    write_table(table, tmp_path / "a.xlsx")
    lines = ["region,'=x", "'=1+1,-1.5", "'@SUM(A1),2.0", "'-2,3.0", "<b>,4.0"]
    assert (tmp_path / "a.csv").read_text().split() == lines
    cells = openpyxl.load_workbook(tmp_path / "a.xlsx").active["A"]
    assert [(cell.value, cell.data_type) for cell in cells[1:3]] == [
        ("=1+1", "s"),
        ("@SUM(A1)", "s"),
    ]


TEXT = st.text("=+-@'\",;\t\n0.1e骨 ", min_size=1).map(str.strip).filter(bool)
ROW = st.tuples(TEXT, TEXT, st.floats(), st.integers(-(10**12), 10**12), st.booleans())


@given(
    rows=st.lists(ROW, min_size=1, max_size=6),
    name=st.sampled_from(["a.csv", "a.tsv", "a.csv.xz", "a.xlsx"]),
)
def test_tables_survive_a_round_trip(tmp_path_factory, rows, name):
    table = pd.DataFrame(rows, columns=["case", "region", "mean", "voxels", "metal"])
    path = tmp_path_factory.mktemp("trip") / name
    write_table(table, path)
    back = read_table(path)
    assert values(back.drop(columns="mean")) == values(table.drop(columns="mean"))
    np.testing.assert_allclose(back["mean"], table["mean"], rtol=1e-15 * name.endswith("xlsx"))


@pytest.mark.parametrize("name", ["tables/korea_bone_quality.csv", "nhanes/VID_D.csv.xz"])
def test_real_tables_read_as_pandas_reads_them(data, name):
    pd.testing.assert_frame_equal(read_table(data / name), pd.read_csv(data / name))
