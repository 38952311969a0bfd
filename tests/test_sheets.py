"""CSV and TSV, as programs, spreadsheets and people save them."""

import csv
import io
import random

import pytest
from conftest import document, records, run

SUMS = ["--by", "user", "--show", "sum(hours) as sum, max(hours) as most, sum(hours > 100) as long"]
CLEAN = [{"user": "ada", "sum": 1236, "most": 1234.5, "long": 1}, {"user": "ben", "sum": 2, "most": 2, "long": 0}]


@pytest.mark.parametrize(
    "text",
    [
        "user,hours\nada,1.5\nben,2\nada,1234.5",
        "user;hours\nada;1,5\nben;2\nada;1234,5\n",
        "user;hours\r\nada;1,50\r\nben;2,00\r\nada;1.234,50\r\n",
        "user;hours\nada;1,5\nben;2\nada;1\u202f234,5\n",
        "user;hours\nada;1.5\nben;2\nada;1'234.5\n",
        "user;hours\nada;1,5\nben;2,000\nada;1234,500\n",
        'user,hours\nada,1.5\nben,2\nada,"1,234.5"\n',
        'user,hours\nada,"1,5"\nben,2\nada,"1234,5"\n',
        "user\thours\nada\t1,5\nben\t2\nada\t1234,5\n",
        '"user"\t"hours"\n"ada"\t1.5\n"ben"\t2\n"ada"\t1234.5\n',
        "user|hours\nada|1.5\nben|2\nada|1234.5\n",
        "\ufeffsep=;\r\nuser;hours\r\nada;1,5\r\nben;2\r\nada;1234,5\r\n",
        "sep=:\nuser:hours\nada:1.5\nben:2\nada:1234.5\n",
        "Core hours\n\nuser,hours\nada,1.5\nben,2\nada,1234.5\n",
        "Core hours, by user;\n;\nuser;hours\nada;1,5\n;\nben;2\n\nada;1234,5\n;\n",
        "Core hours,,,\nExported,2027-01-02,,\n,,,\nuser,hours,a,b\nada,1.5,x,\nben,2,x,\nada,1234.5,x,\n",
        ",Core hours,\n,user,hours\n,ada,1.5\n,ben,2\n,ada,1234.5\n",
        " USER , Hours \nada,1.5\nben,2\nada,1234.5\n",
        'user, note, hours\nada, "a, b", 1.5\nben, c, 2\nada, d, 1234.5\n',
        "user,hours\nada,1.5\nuser,hours\nben,2\nada,1234.5\n",
        "```csv\nuser,hours\nada,1.5\nben,2\nada,1234.5\n```\n",
        "user,hours\nada,1.5\nben,2\nada,1234.5\nTotal,1238\n",
        "Core hours;\r\nuser;hours\r\nada;1,5\r\nben;2\r\nada;1.234,5\r\n;\r\nGrand total:;1.238,00\r\n",
        'user\tnote\thours\nada\t"two\nlines"\t1.5\nben\tx\t2\nada\t"a\t""b"""\t1234.5\n',
        "user,hours\rada,1.5\rben,2\rada,1234.5\r",
        '"user","hours"\n"ada","1.5"\n"",""\n"ben","2"\n"ada","1234.5"\n',
    ],
)
def test_gives_the_clean_files_result(text):
    result = run(*SUMS, stdin=text)
    assert not result.err
    assert document(*SUMS, "--chunk-size", 7, "-j", 3, stdin=text)["tables"]["top"] == CLEAN


def test_values_stay_as_written():
    text = "user;hours;id\nada;1.234,50;007\n"
    assert records(stdin=text) == [{"user": "ada", "hours": "1.234,50", "id": "007"}]
    assert document("--by", "hours", stdin=text)["tables"]["top"] == [{"hours": "1.234,50", "count": 1}]


@pytest.mark.parametrize("value", ["hours", "coalesce(hours, 0)", "choose(true, hours)", "number(hours)", "hours * 1"])
def test_every_use_as_a_number_reads_the_same(value):
    top = document("--show", f"sum({value}) as sum", stdin="user;hours\nada;1.200\nben;0,5\n")["tables"]["top"]
    assert top == [{"sum": 1200.5}]


@pytest.mark.parametrize(
    ("text", "point", "comma"),
    [("a;n\nx;1,234\n", 1234, 1.234), ("a;n\nx;1.234\n", 1.234, 1234), ('a,n\nx,"1,234"\n', 1234, 1.234)],
)
def test_a_number_that_reads_both_ways(text, point, comma):
    message = run("--show", "sum(n)", stdin=text, status=2).err
    assert "standard input:2: " in message and "--decimal" in message
    assert len(records(stdin=text)) == 1
    for mark, value in (("point", point), ("comma", comma)):
        assert document("--show", "sum(n) as n", "--decimal", mark, stdin=text)["tables"]["top"] == [{"n": value}]


def test_addresses_and_lists_are_no_evidence_of_a_decimal_comma():
    text = 'host,cores,ms\n192.168.100.200,"1,2",1.250\n'
    assert document("--show", "sum(ms) as ms", "--decimal", "point", stdin=text)["tables"]["top"] == [{"ms": 1.25}]
    assert document("--show", "sum(ms) as ms", stdin=text.replace('"1,2"', "1"))["tables"]["top"] == [{"ms": 1.25}]
    assert "--decimal" in run("--show", "sum(ms)", stdin=text, status=2).err


@pytest.mark.parametrize("cell", ["1,2,3", "12,34.5", "1 2", "n/a"])
def test_what_is_no_number_is_warned_of(cell):
    assert "is not a number" in run("--show", "sum(n)", stdin=f"a;n\nx;{cell}\n").err


def test_two_separators_that_fit():
    text = "a,b;c\n1,2;3\n"
    assert "--delimiter" in run("-F", "csv", stdin=text, status=2).err
    assert records("--delimiter", ";", stdin=text) == [{"a,b": "1,2", "c": "3"}]


def test_headings():
    assert records("-F", "csv", stdin=",n,n,\n0,1,2,\n") == [{"column_1": "0", "n": "1", "n_2": "2"}]
    assert records("-F", "csv", "--header-line", 0, stdin="1,2\n") == [{"column_1": "1", "column_2": "2"}]
    assert records("-F", "csv", "--header-line", 2, stdin="x,y\na,b\n1,2\n") == [{"a": "1", "b": "2"}]
    assert "--header-line" in run("-F", "csv", "--header-line", 9, stdin="a,b\n", status=2).err
    assert records("-F", "csv", stdin="name\nada\n") == [{"name": "ada"}]


def test_short_and_long_rows():
    text = "a,b,c\n1\n1,2,3,4\n5,6,7,8\n1,2,3\n"
    assert records("-F", "csv", stdin=text) == [{"a": "1", "b": None, "c": None}, {"a": "1", "b": "2", "c": "3"}]
    assert "standard input:3" in run("-F", "csv", stdin=text).err


def test_a_line_with_no_separator():
    text = "user,hours\n# by month\nada@lab.example,1\n$ 5,2\nben\n(3 rows)\n"
    assert [row["user"] for row in records("-F", "csv", stdin=text)] == ["ada@lab.example", "$ 5", "ben"]
    warnings = run("-F", "csv", stdin=text).err
    assert "standard input:2: # by month" in warnings and "standard input:5: a line with no separator" in warnings
    assert records("-F", "csv", stdin="cost\n$ 5\nada@login01:~$ \n") == [{"cost": "$ 5"}]


@pytest.mark.parametrize("rows", ["ada,1\nben,2\nTotal,4", "ada,1\n" * 20000 + "Total,20000"], ids=["other", "long"])
def test_a_row_that_may_be_of_totals_is_pointed_out(write, rows):
    path = write("hours.csv", f"user,hours\n{rows}\n")
    assert """--where '`user` ~= "Total"'""" in run(path).err
    assert len(records(path)) == rows.count("\n") + 1


@pytest.mark.parametrize(
    ("headings", "cells", "time"),
    [
        ("a;when", "x;2027-01-14 10:00", 1799920800),
        ("a;Date", "x;14.01.2027", 1799884800),
        ("a;Date", "x;1/14/2027 10:00 AM", 1799920800),
        ("a;Date", "x;14-Jan-2027", 1799884800),
        ("Date;Time", "14/01/2027;10:00:00", 1799920800),
        ("a;time", "x;0.25", None),
    ],
)
def test_time(headings, cells, time):
    assert records("-F", "csv", "--show", "_time as t", stdin=f"{headings}\n{cells}\n") == [{"t": time}]


def test_a_date_that_reads_both_ways():
    text = "a,date\nx,01/02/2027\n"
    assert "--time-field" in run("--since", "2027-01-15", stdin=text, status=2).err
    assert len(records("--since", "2027-01-15", "--time-field", 'time(date, "%d/%m/%Y")', stdin=text)) == 1


@pytest.mark.parametrize("split", [[], ["--chunk-size", 64, "-j", 3]])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_quotes_carry_across_chunks(ending, split):
    dice, text = random.Random(1), io.StringIO()
    rows = [{"id": str(i), "note": "".join(dice.choices('ab ,"\n', k=dice.randrange(60)))} for i in range(3000)]
    rows[0]["note"] = "plain"
    writer = csv.DictWriter(text, ["id", "note"], lineterminator=ending, quoting=csv.QUOTE_ALL)
    writer.writeheader()
    writer.writerows(rows)
    assert records(*split, stdin=text.getvalue()) == rows


def test_tsv_has_escapes_and_no_quoting():
    assert records(stdin='a\tb\n"x\t1\\t2\\n\\\\\n') == [{"a": '"x', "b": "1\t2\n\\"}]


def test_files_may_differ_in_their_columns(write):
    first, second = write("a.csv", "user,hours\nada,1.5\n"), write("b.csv", "Hours;User\n2,5;ada\n")
    assert document(first, second, "--by", "user", "--show", "sum(hours) as h")["tables"]["top"] == [
        {"user": "ada", "h": 4}
    ]
