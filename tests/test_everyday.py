"""Syslog, JSON Lines and logfmt, and what must not be taken for an everyday format."""

import pytest
from conftest import assert_like, document, records, run

STAMP = "2027-01-04T10:00:00Z"


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (f"{STAMP} n1 app(x).y/z[7]:   a: b ", {"app": "app(x).y/z", "pid": "7", "message": "a: b "}),
        (f"{STAMP} n1 app plain", {"app": "app", "pid": None, "message": "plain"}),
        (f"{STAMP} n1 app:", {"app": "app", "message": ""}),
        (f"{STAMP} n1", {"host": "n1", "app": None, "message": ""}),
        (f"<191>{STAMP} n1 app: x", {"facility": 23, "severity": 7, "time": 1799056800}),
        ("2027-01-04T11:00:00+0100 n1 app: x", {"time": 1799056800}),
        ("<0>1 - - - - - -", {"time": None, "host": None, "app": None, "sd": None, "message": "", "severity": 0}),
        (f"<13>1 {STAMP} n1 app - - - \ufeffx", {"message": "x"}),
        (f"<13>1 {STAMP} n1 app - - - -", {"message": "-"}),
        (
            f'<13>1 {STAMP} n1 app - - [a][b k="[x\\]" k="\\\\" e="" u="\\n"] [c]',
            {"sd": [["a", []], ["b", [["k", "[x]"], ["k", "\\"], ["e", ""], ["u", "\\n"]]]], "message": "[c]"},
        ),
    ],
)
def test_syslog_lines(line, expected):
    assert_like(records("-F", "syslog", stdin=line), [expected])


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_syslog_continuations_carry_across_chunks(ending):
    messages = [f"first {i}" + "\n  more" * (i % 30) for i in range(200)]
    text = "".join(f"{STAMP} n1 app: {message}\n" for message in messages).replace("\n", ending)
    assert [row["message"] for row in records("--chunk-size", 64, "-j", 3, stdin=text)] == messages


def test_syslog_accounts_for_other_lines():
    text = f"cut off\n-- Boot 1f2e --\n{STAMP} n1 app: a\n-- Boot 3d4c --\n{STAMP} n1 app: b\n"
    assert_like(document(stdin=text)["input"], {"records": 2, "ignored": 2, "failed": 1})


def test_json_lines():
    text = 'ut": 1}\n{"a": null, "b": [], "c": {}, "d": 1, "d": 2}\n\n{"a": {"b": [5]}}\n{"a": \n'
    assert records(stdin=text) == [{"a": None, "b": [], "c": {}, "d": 2}, {"a": {"b": [5]}}]
    assert records("--show", "a.b.1 as n", stdin=text) == [{"n": None}, {"n": 5}]
    assert "standard input:5" in run(stdin=text).err


def test_a_json_list_is_pointed_out():
    assert "jq -c" in run(stdin='[\n  {"a": 1},\n  {"a": 2}\n]\n').err
    assert "jq -c" in run("--show", "sum(a)", stdin='[{"a": 1}, {"a": 2}]', status=2).err
    assert not run(stdin='[{"a": 1}]\n[{"a": 2}]\n').err


def test_json_spread_over_lines():
    text = '{\n  "level": "a",\n  "in": {\n    "n": 1\n  }\n}\n' * 5000
    assert document("--chunk-size", 64, "-j", 3, stdin=text)["tables"]["top"] == [{"level": "a", "count": 5000}]


@pytest.mark.parametrize(
    "line",
    [
        f'{{"@timestamp": "{STAMP}", "time": 0.25}}',
        '{"ts": 1799056800000}',
        '{"__REALTIME_TIMESTAMP": "1799056800000000"}',
        f'{{"id": 1799000000, "seen": "{STAMP}"}}',
        f"level=info t={STAMP}",
    ],
)
def test_the_usual_time_field(line):
    assert records("--show", "_time as t", stdin=line) == [{"t": 1799056800}]
    assert len(records("--since", "2027-01-04", stdin=line)) == 1 and not records("--since", "2027-01-05", stdin=line)


def test_another_time_field():
    line = f'{{"time": "{STAMP}", "job": {{"end": 1700000000}}}}'
    assert records("--time-field", "job.end", "--show", "_time as t", stdin=line) == [{"t": 1700000000}]


def test_the_first_table():
    assert document(stdin="lvl=warn a=1\nlvl=warn a=2\n")["tables"]["top"] == [{"lvl": "warn", "count": 2}]
    assert document(stdin='{"a": 1}\n')["tables"]["top"] == [{"count": 1}]


def test_logfmt():
    line = r'a=1 a=b=c empty= lone q="x \"y\" \u00e9 \q"'
    assert records(stdin=line) == [{"a": "b=c", "empty": "", "lone": "", "q": 'x "y" é \\q'}]


@pytest.mark.parametrize(
    "text",
    [
        "Dear Ada, thank you for the letter.\nThe cluster is up, and the queue is short.\nRegards, Ben\n",
        "Hello, world\nGoodbye, moon\n",
        "2027-01-04 10:00:00,123 INFO started\n2027-01-04 10:00:01,456 WARN slow\n",
        f"{STAMP} INFO main: started\n{STAMP} WARN pool: slow\n",
        f"{STAMP} worker started\n{STAMP} worker stopped\n",
        "INFO,started,ok\nINFO,stopped,ok\n",
        "INFO | pool | started\nWARN | pool | slow\n",
        "[main] step=1 loss=0.5 of the first run\n[main] step=2 loss=0.4 of the first run\n",
        "PATH=/bin\nHOME=/root\n",
        "int a;\nint b;\nreturn a;\n",
        "[10:00:00] started\n[10:00:01] stopped\n",
        "{main} started\n{main} stopped\n",
        "1,2,3\n4,5,6\n",
    ],
)
def test_other_text_is_not_claimed(text):
    assert document(stdin=text)["format"] == "text"


@pytest.mark.parametrize(
    "text",
    [
        '{"b":1.50,"time":"2027-01-02T00:00:00Z"}\n{"a":{"x":[1]},"B":null,"c.d":"=1"}\nbroken\n{"b":2,"b":3}\n',
        '{"a":{"b":1}}\n{"a.b":2}\n',
        '{"a":1}\n[1,2]\n{"":3}\n{}\n',
        'level=info took=08 msg="a, b"\nlevel=warn took=2 late=yes\n',
    ],
)
def test_open_records_as_csv_are_the_same_from_a_file_and_a_pipe(write, text):
    arguments = ("records", "-F", "jsonl" if text[0] == "{" else "logfmt", "-o", "csv")
    from_file, from_pipe = run(*arguments, write("a", text)), run(*arguments, stdin=text)
    assert from_file.out == from_pipe.out and from_file.out.count("\n") > 2
    assert from_file.err.count("\n") == ("broken" in text) * from_pipe.err.count("\n")
    for result in (from_file, from_pipe):
        assert result.err.count(":3: broken\n") == ("broken" in text)


def test_open_records_as_csv_are_not_kept(write):
    path = write("a.jsonl", '{"a":1,"b":"some text"}\n' * 200_000 + '{"late":true}\n')
    lines = run("records", path, "-o", "csv", "--memory", "1M").out.splitlines()
    assert (lines[0], lines[1], lines[-1], len(lines)) == ("a,b,late", "1,some text,", ",,true", 200_002)


def test_short_json_numbers_are_read_exactly():
    texts = [f"{whole}.{part:0{width}}" for whole in (0, 7, 4096, 999999) for width in (1, 3, 6) for part in (0, 1, 9)]
    texts += ["0", "12345678", "123456789", "-1.5", "1e2", "1.5e2", "0.3", "1234.567"]
    lines = "".join(f'{{"n":{text}}}\n' for text in texts)
    assert [row["x"] for row in records("-F", "jsonl", "--show", "n as x", stdin=lines)] == list(map(float, texts))
