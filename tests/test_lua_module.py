"""`require "moonsift"`, and through it, that a host gets what the command gives."""

import bz2
import gzip
import json

import pytest
from conftest import SAMPLES, document, needs, records, run
from hosting import lua, needs_library, unsanitized

pytestmark = [needs_library, unsanitized, needs("lua5.4")]

ACCESS = SAMPLES / "access.log"
PUSH = """
local path, size, peeks, report = ...
local sift <close> = moonsift.open { year = 2026 }
sift:begin(report, path)
for piece in io.lines(path, tonumber(size)) do
  sift:push(piece)
  if peeks == "peeks" then pcall(sift.peek, sift) end
end
sift:finish()
sift:render("json", io.write)
"""


@pytest.mark.parametrize("sample", sorted(path for path in SAMPLES.iterdir() if path.is_file()), ids=lambda p: p.name)
def test_pushed_pieces_give_the_commands_report(sample):
    expected = run(sample, "--year", 2026, "-o", "json", status=None)
    if not expected.out:
        pytest.skip("it makes no report by itself")
    assert lua(PUSH, sample, 1) == expected.out
    assert lua(PUSH, sample, sample.stat().st_size // 7 + 1, "peeks") == expected.out


@pytest.mark.parametrize("compress", [bytes, gzip.compress, bz2.compress])
def test_long_pushed_input_with_peeks(compress, write):
    lines = ACCESS.read_bytes().splitlines(keepends=True)
    path = write("log", compress(b"".join(b"%d." % i + lines[i % len(lines)] for i in range(30000))))
    for report in ("top", "records"):
        pushed = lua(PUSH, path, path.stat().st_size // 3 - 1, "peeks", report)
        assert json.loads(pushed) == document(report, path)


def test_a_peek_finishes_a_copy_of_the_state():
    script = """
    local sift <close> = moonsift.open { show = "sum(total) as total" }
    sift:load_rule("totals", [[return format { state = "file", kind { "total", "total:int" },
      line { "add {n:int}", function(self, n) self.total = (self.total or 0) + n end },
      finish = function(self) emit("total", { total = self.total }) end }]])
    sift:set("format", "totals")
    sift:begin("top", "log")
    for _ = 1, 3 do
      sift:push(("add 1\\n"):rep(20000))
      sift:peek()
      print(sift:rows()[1].total)
    end
    sift:finish()
    print(sift:rows()[1].total)
    """
    assert lua(script).split() == ["20000", "40000", "60000", "60000"]


def test_options_rows_facts_and_outputs():
    script = """
    local sift <close> = moonsift.open { by = "status", where = { "status >= 400", "bytes > 0" }, limit = 2 }
    print(sift:run("top", ...), sift:fact "_records", sift:eval "tables.top[1].count * 2")
    local rows = sift:rows()
    print(#rows, rows[1].status, math.type(rows[1].count), table.concat(rows.columns, " "))
    print(sift:rows("_tables")[1].omitted)
    io.write(sift:render "csv")
    """
    assert lua(script, ACCESS) == "true\t19\t6\n2\t400\tinteger\tstatus count\n1\nstatus,count\n400,3\n404,2\n"


def test_callbacks_from_several_threads(write):
    script = """
    local sift <close> = moonsift.open { threads = 4, chunk_size = 2000, show = "twice(bytes) as bytes, _line" }
    local count, sum, last = 0, 0, nil
    sift:define("twice", function(bytes) return bytes and 2 * bytes end)
    sift:on_record(function(record)
      count, sum = count + 1, sum + (record.bytes or 0)
      assert(record._line == count)
    end)
    sift:on_progress(function(done) last = done end)
    sift:run("records", ...)
    print(count, sum, last)
    """
    path = write("log", ACCESS.read_bytes() * 500)
    total = sum(record["bytes"] or 0 for record in records(ACCESS)) * 1000
    assert lua(script, path).split() == [str(19 * 500), str(total), str(path.stat().st_size)]


def test_errors_are_raised_and_leave_the_instance_usable():
    script = """
    local sift, path = moonsift.open { by = "nope" }, ...
    local _, failure = pcall(sift.run, sift, "top", path)
    print(failure.code == moonsift.USAGE, failure)
    sift:set("by", "check(status)")
    sift:define("check", function() error("mine", 0) end)
    print(pcall(sift.run, sift, "top", path))
    sift:define("check", function() sift:close() end)
    print(pcall(sift.run, sift, "top", path))
    sift:define("check", function(status) return status >= 400 end)
    print(sift:run("top", path, "/nonexistent"))
    print(#sift:rows())
    sift:close()
    print(pcall(sift.rows, sift))
    """
    lines = lua(script, ACCESS).splitlines()
    assert lines[0].startswith("true\tthere is no field `nope`")
    assert lines[1] == "false\tmine"
    assert "a callback cannot use its own instance" in lines[2]
    assert lines[3:5] == ["false\t/nonexistent: No such file or directory\t2", "2"]
    assert "the instance is closed" in lines[5]


def test_a_run_can_write_its_output(tmp_path):
    lua('local target, path = ...; moonsift.open({ write = target }):run("records", path)', tmp_path / "r.csv", ACCESS)
    assert (tmp_path / "r.csv").read_text() == run("records", ACCESS, "-o", "csv").out


def test_stores_checks_and_comparisons(write, tmp_path):
    script = """
    local log, store, state = ...
    local sift <close> = moonsift.open { by = "status", save = store }
    sift:begin("top", "pushed")
    sift:push(io.open(log):read "a")
    sift:peek()
    print(io.open(store) ~= nil, sift:finish(), io.open(store) ~= nil)
    sift:set { save = {}, fail_if = "count > 11" }
    print(sift:run("top", store), (select(3, sift:run("top", store, log))), sift:rows()[1].count)
    sift:set { fail_if = {}, state = state }
    sift:run("top", log)
    assert(io.open(log, "a")):write(io.open(log):read "a"):close()
    print(sift:run("top", log), sift:fact "_records")
    sift:set("state", nil)
    sift:run("diff", store, log)
    io.write(sift:render "json")
    """
    log, store = write("access.log", ACCESS.read_bytes()), tmp_path / "saved.sift"
    *lines, report = lua(script, log, store, tmp_path / "state.sift").split("\n", 3)
    assert lines == ["false\ttrue\ttrue", "true\t1\t22", "true\t38"]
    assert json.loads(report) == document("diff", "--by", "status", store, log)
