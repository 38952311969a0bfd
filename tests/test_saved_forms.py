"""Every shipped text format, saved as people save it and read in every way: the records stay the same."""

import functools
import gzip
import json
import re

import pytest
from conftest import ROOT, run
from format_samples import FORMATS, JOIN_FILES, each_format

# In these, a line ends with a value that is kept as it is written.
FREE_ENDED = {"csv", "tsv", "syslog", "htcondor-log", "text"}
# In these, a no-break space may be data.
KEPT_AS_WRITTEN = {"access", "csv", "jsonl", "logfmt", "text", "tsv"}
# In these, blank lines have a meaning.
SPACED = {"htcondor-ad": "share no clock", "lsf-job": "stops before the job's outcome"}


def read(name, *arguments, **settings):
    """The records, less their line numbers, and the warnings."""
    result = run("records", "-o", "jsonl", "--year", 2027, *FORMATS[name].options, *arguments, **settings)
    rows = [json.loads(line) for line in result.out.split("\n")[:-1]]
    return [{key: value for key, value in row.items() if not key.endswith("line")} for row in rows], result.err


@functools.cache
def clean(name):
    rows, warnings = read(name, "-F", name, stdin=FORMATS[name].text)
    assert rows and not warnings
    return rows


def with_word(name, word):
    rows = json.dumps(clean(name), ensure_ascii=False)
    assert FORMATS[name].word in rows
    return json.loads(rows.replace(FORMATS[name].word, word))


def middle(text):
    at = text.index(b"\n", len(text) // 2) + 1
    return text[:at], text[at:]


def test_every_shipped_text_format_has_a_sample():
    rules = (ROOT / "rules" / "formats").glob("*.lua")
    assert {rule.stem for rule in rules if "binary = true" not in rule.read_text()} == set(FORMATS)


FORMS = {
    "as it is": lambda text: text,
    "CRLF": lambda text: text.replace(b"\n", b"\r\n"),
    "byte-order mark": lambda text: b"\xef\xbb\xbf" + text,
    "UTF-16 from PowerShell": lambda text: text.decode().replace("\n", "\r\n").encode("utf-16"),
    "UTF-16, big-endian": lambda text: b"\xfe\xff" + text.decode().encode("utf-16-be"),
    "no last newline": lambda text: text.rstrip(b"\n"),
    "blank lines around": lambda text: b"\n\n" + text + b"\n \n",
    "a hole of NULs": lambda text: bytes(4096).join(middle(text)),
    "two gzip members": lambda text: b"".join(map(gzip.compress, middle(text))),
}


@each_format
@pytest.mark.parametrize("form", FORMS)
def test_a_saved_form_gives_the_clean_records(write, name, form):
    assert read(name, write("saved", FORMS[form](FORMATS[name].text.encode()))) == (clean(name), "")


@each_format
def test_nuls_may_come_before_any_line(write, name):
    first, rest = FORMATS[name].text.split("\n", 1)
    text = first + "\n" + "".join("\0\0" + line for line in rest.splitlines(keepends=True))
    assert read(name, "-F", name, write("saved", text)) == (clean(name), "")


@pytest.mark.parametrize("name", sorted(set(FORMATS) - JOIN_FILES))
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_with_byte_order_marks_may_be_joined(write, name, encoding):
    assert read(name, write("saved", FORMATS[name].text.encode(encoding) * 2)) == (clean(name) * 2, "")


@each_format
def test_double_spacing(write, name):
    rows, warnings = read(name, write("saved", FORMATS[name].text.replace("\n", "\n\n")), status=None)
    assert SPACED[name] in warnings if name in SPACED else (rows, warnings) == (clean(name), "")


@each_format
def test_trailing_blanks(write, name):
    rows, warnings = read(name, write("saved", FORMATS[name].text.replace("\n", "   \n")))
    rows = json.loads(json.dumps(rows).replace('   "', '"')) if name in FREE_ENDED else rows
    assert (rows, warnings) == (clean(name), "")


@each_format
@pytest.mark.parametrize(
    "prompt", ["ada@login01:~$ cat saved", "$ grep level=error saved", "[ada@login01 ~]$ head -n 900 saved | cat"]
)
def test_a_pasted_prompt_costs_no_record(write, name, prompt):
    rows, warnings = read(name, write("saved", f"{prompt}\n{FORMATS[name].text}"))
    assert (rows[1:] if name == "text" else rows) == clean(name)
    assert not warnings or prompt in warnings


@pytest.mark.parametrize("name", sorted(set(FORMATS) - {"text"}))
@pytest.mark.parametrize(
    "prompt",
    ["ada@login01:~$ ", "(base) [ada@login01 ~]$ cut -d, -f1 saved\n", "$ \n", "bash-4.2$ exit", "ada@mac logs % "],
)
def test_a_prompt_pasted_below_changes_no_record(write, name, prompt):
    rows, warnings = read(name, write("saved", FORMATS[name].text + prompt))
    assert rows == clean(name)
    assert not warnings or "1 line failed" in warnings


PASTED = {"every space": " ", "all but the last of a run": "^ | (?= )", "all but the first of a run": "^ |(?<= ) "}


@pytest.mark.parametrize("name", sorted(set(FORMATS) - KEPT_AS_WRITTEN))
@pytest.mark.parametrize("which", PASTED)
@pytest.mark.parametrize("options", [[], ["-j", 3, "--chunk-size", 101]], ids=str)
def test_no_break_spaces_from_a_web_page(write, name, which, options):
    text = re.sub(PASTED[which], "\u00a0", FORMATS[name].text, flags=re.MULTILINE)
    assert read(name, *options, write("saved", text)) == (clean(name), "")


@pytest.mark.parametrize("name", sorted(set(FORMATS) - KEPT_AS_WRITTEN))
@pytest.mark.parametrize("coloured", [r"\d+", "[A-Za-z]{4,}", ".+"])
@pytest.mark.parametrize("options", [[], ["-j", 3, "--chunk-size", 101, "--portable"]], ids=str)
def test_colour_codes_from_grep(write, name, coloured, options):
    text = re.sub(coloured, "\x1b[01;31m\x1b[K\\g<0>\x1b[m\x1b[K", FORMATS[name].text)
    assert read(name, *options, write("saved", text)) == (clean(name), "")


@each_format
@pytest.mark.parametrize(("encoding", "shown"), [("utf-8", "Zoë"), ("latin-1", "Zo\ufffd")])
def test_accents(write, name, encoding, shown):
    text = FORMATS[name].text.encode().replace(FORMATS[name].word.encode(), "Zoë".encode(encoding))
    assert read(name, write("saved", text)) == (with_word(name, shown), "")


@each_format
def test_a_value_of_5_megabytes(write, name):
    word = "x" * 5_000_000
    before, _, after = FORMATS[name].text.rpartition(FORMATS[name].word)
    rows, warnings = read(name, write("saved", before + word + after))
    assert (json.loads(json.dumps(rows).replace(word, FORMATS[name].word)), warnings) == (clean(name), "")


@each_format
def test_lines_that_end_in_cr_alone_are_read_or_named(write, name):
    rows, warnings = read(name, write("saved", FORMATS[name].text.replace("\n", "\r")), status=None)
    assert rows == clean(name) and not warnings or "CR alone" in warnings


@each_format
def test_a_cut_archive_is_an_error(write, name):
    _, warnings = read(name, write("saved", gzip.compress(FORMATS[name].text.encode())[:-12]), status=2)
    assert "gzip data ends early" in warnings


@each_format
@pytest.mark.parametrize("options", [["-j", 7, "--chunk-size", 100], ["--portable"], ["--no-prefilter"], []], ids=str)
def test_the_way_of_reading_changes_nothing(write, name, options):
    text = FORMATS[name].text
    assert read(name, *options, stdin=text) == (clean(name), "")
    assert read(name, *options, write("saved", text.replace("\n", "\r\n"))) == (clean(name), "")
