"""Two snapshots of a schedd."""

from collections.abc import Iterator

from benchmarks import ROOT, SHARED, Bench, Case


def same_items(ours: str, theirs: str) -> bool:
    """Leaves out the rates, which the original gets wrong, and the probes that it drops or wrongly lists."""

    def items(text: str) -> dict[str, list[str]]:
        rows = (line.split(None, 6) for line in text.split("Item\n\n")[1].splitlines())
        return {row[6]: [row[0], row[2], row[4], row[5]] for row in rows}

    mine, original = items(ours), items(theirs)
    common = mine.keys() & original.keys()
    return len(common) > 0.9 * len(original) and all(mine[name] == original[name] for name in common)


def cases(bench: Bench) -> Iterator[Case]:
    ads = f"{ROOT}/docs/samples/schedd-old.ad {ROOT}/docs/samples/schedd-new.ad"
    perl = f"perl {SHARED}/originals/condor_top.pl {ads}"
    yield Case("two schedd ads", f"moonsift condor-top {ads}", "condor_top.pl", perl, [], same_items, 2, row=12)
