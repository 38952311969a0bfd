"""Outputs: text from a log stays text, text fits a terminal, and metrics are valid."""

import csv
import fcntl
import html
import io
import os
import pty
import re
import struct
import subprocess
import termios
import unicodedata

import pytest
from conftest import ENVIRONMENT, PROGRAM, SAMPLES, document, needs, records, run

LOG = SAMPLES / "access.log"
BY_LINE = ["--pattern", "{key}", "--by", "key"]
HOSTILE = [
    "=1+1", "@cmd", "+x", "<script>alert(1)</script>", "a|b", "*bold* _it_ `code` ~~s~~", "[a](http://x.example)",
    "![i](x)", "&amp; \\", '"q", x', "www.example.org", "snake_case_name",
]  # fmt: skip


def width(text):
    return sum(0 if unicodedata.combining(c) else 2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text)


def on_terminal(*arguments, columns=80, **env):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    environment = {**ENVIRONMENT, "TERM": "xterm", "NO_COLOR": "", **env}
    with subprocess.Popen([PROGRAM, *map(str, arguments)], stdout=theirs, env=environment):
        os.close(theirs)
        output = b""
        try:
            while piece := os.read(ours, 65536):
                output += piece
        except OSError:  # the other end closed
            os.close(ours)
    return output.decode().replace("\r\n", "\n")


def test_a_terminal_gets_colour_and_bars_only_where_it_can():
    assert "\x1b[36m█" in on_terminal(LOG)
    plain = on_terminal(LOG, NO_COLOR="1")
    assert "█" in plain and "\x1b" not in plain
    ascii_only = on_terminal(LOG, LC_ALL="C", TERM="dumb")
    assert "###" in ascii_only and "█" not in ascii_only and "\x1b" not in ascii_only
    assert "█" not in run(LOG).out and "\x1b" not in run(LOG).out


@pytest.mark.parametrize("columns", [40, 60, 80])
def test_text_fits_without_cutting_numbers(columns):
    text = "".join(f"{'日本語のとても長い名前' * 6}{n} {n}2345678901234\n" for n in range(1, 4))
    show = "sum(n), min(n), max(n), first(n), last(n)"
    out = run("--pattern", "{key} {n:int}", "--by", "key", "--show", show, "--width", columns, stdin=text).out
    assert max(map(width, out.splitlines())) <= columns
    assert out.count("32,345,678,901,234") == 5 and "名前3" in out


def test_wide_and_combining_characters_line_up():
    lines = run(*BY_LINE, stdin="日本語\ne\u0301te\u0301\nplain\n😀\n").out.splitlines()
    assert len(lines) == 5 and len({width(line) for line in lines}) == 1


def test_escape_sequences_never_reach_the_terminal():
    text = b"a\x1b[2Jb\x07\xc2\x9b\xe2\x80\xae\xff\n"
    for output in ("text", "markdown", "html"):
        assert not re.search("[\x1b\x07\x9b\u202e]", run(*BY_LINE, "-o", output, stdin=text).stdout.decode())
    assert "\x1b" not in run("-F", "access", stdin=text, status=2).err


def test_json_is_valid_utf8():
    assert records("--pattern", "{key}", stdin=b'caf\xe9 "\x01\n') == [{"key": 'caf\ufffd "\x01'}]
    assert document(*BY_LINE, stdin=b"caf\xe9\n")["tables"]["top"][0]["key"] == "caf\ufffd"


@pytest.mark.parametrize("report", [["records"], ["top", "--by", "key"]])
def test_csv_holds_no_formula(report):
    text = "\n".join([*HOSTILE, "-5", "-1.5e3", "-x"])
    rows = csv.DictReader(io.StringIO(run(*report, "--pattern", "{key}", "-o", "csv", stdin=text).out))
    expected = {f"'{key}" if key[0] in "=@+" else key for key in HOSTILE} | {"-5", "-1.5e3", "'-x"}
    assert {row["key"] for row in rows} == expected


@needs("cmark-gfm")
def test_markdown_renders_as_the_text():
    markdown = run(*BY_LINE, "-o", "markdown", stdin="\n".join(HOSTILE)).stdout
    extensions = ["-e", "table", "-e", "strikethrough", "-e", "autolink", "--unsafe"]
    page = subprocess.check_output(["cmark-gfm", *extensions], input=markdown).decode()
    cells = re.findall("<td>(.*)</td>", page)
    assert sorted(map(html.unescape, cells)) == sorted(HOSTILE) and not any("<" in cell for cell in cells)


def test_a_bar_is_labelled_without_repeating_a_word():
    page = run("top", "--by", "status, state", "-o", "html", SAMPLES / "condor-events.log").out
    assert re.findall('class="name">([^<]*)', page)[:2] == ["completed", "completed, failed"]


def test_a_wide_table_on_the_page_sets_its_empty_columns_aside():
    page = run("records", "-o", "html", SAMPLES / "syslog").out
    assert re.findall('detail"><button type="button">([^<]*)', page) == ["facility", "severity", "msgid", "sd"]


def test_equal_values_of_two_types_keep_their_spellings():
    assert run("records", "--show", "v", stdin='{"v":2}\n{"v":2.0}\n{"v":"2"}\n').out.split() == ["v", "2", "2.00", "2"]


def test_a_huge_table_makes_a_small_page():
    page = run(*BY_LINE, "-o", "html", stdin="".join(f"{n}\n" for n in range(100_000))).out
    assert len(page) < 100_000 and "The first 500 of 100,000 rows" in page


@pytest.mark.parametrize(
    ("field_type", "value", "shown"),
    [
        ("size", "1023", "1023 B"), ("size", "1536", "1.50 KiB"), ("size", "1048575", "1.00 MiB"),
        ("duration", "0.00025", "250 us"), ("duration", "59.99", "1m00s"), ("duration", "-90", "-1m30s"),
        ("duration", "3599.9", "1h00m"), ("duration", "1000h", "1000 h"), ("number", "-1234567.8", "-1,234,568"),
        ("number", "0.012345", "0.0123"), ("id", "1234567", "1234567"), ("ratio", "0.125", "12.5%"),
    ],
)  # fmt: skip
def test_human_units(field_type, value, shown):
    assert run("records", "--pattern", f"{{v:{field_type}}}", stdin=value).out.splitlines()[1].strip() == shown


def test_prometheus_names_and_labels():
    lines = run(LOG, "-o", "prometheus", "--label", "site=a", "--metric-prefix", "web").out.splitlines()
    assert 'web_top_records{site="a",target="/"} 10' in lines
    assert 'web_top_sum_bytes{site="a",target="/data.bin"} 70100' in lines
    assert 'web_input_lines{site="a"} 19' in lines


@needs("promtool")
@pytest.mark.parametrize(
    "arguments",
    [
        (
            "-F",
            "jsonl",
            "--by",
            "le, `user-Name`",
            "--show",
            "count, sum(ms), p99(ms), max(ms) as total, min(ms) as hours",
        ),
        ("records", "-F", "jsonl"),
        (LOG, "--fail-if", "count > 1000"),
        (SAMPLES / "schedd-old.ad", SAMPLES / "schedd-new.ad"),
    ],
)
def test_promtool_accepts_the_output(arguments):
    keys = [b"null", b'""', b"1", b'"1"', b'"a\\"b\\\\c\\nd"', b'"\xff"', b'"\xfe"', b"[1]"]
    text = b"".join(b'{"le": %s, "user-Name": "x", "ms": 1.5}\n' % key for key in keys)
    metrics = run(*arguments, "-o", "prometheus", stdin=text).stdout
    checked = subprocess.run(["promtool", "check", "metrics"], input=metrics, capture_output=True, check=False)
    assert checked.returncode == 0, checked.stderr
    series = [line.rpartition(" ")[0] for line in metrics.decode().splitlines() if not line.startswith("#")]
    assert len(series) == len(set(series)) > 10
