"""Writes RLOG traces, and works out what they hold in the plainest way."""

import random
import struct
from collections import Counter, defaultdict, deque

NAMES = {1: "MPI_Send", 2: "MPI_Recv", 3: "MPI_Irecv", 4: "solve"}


def record(kind, layout, *values, order="<"):
    return struct.pack(f"{order}ii{layout}", kind, 8 + struct.calcsize("<" + layout), *values)


def irlog(events=(), halves=(), names=NAMES, order="<", name_size=40):
    """Events are (rank, id, level, start, end), and halves (is_send, rank, peer, tag, length, time). Pads are dirty."""
    parts = [record(5, f"ii24s{name_size}s", i, -1, b"1 2 3\0x", n.encode(), order=order) for i, n in names.items()]
    parts += [record(2, "4i2d", *event[:2], -1, *event[2:], order=order) for event in events]
    parts += [record(4, "6id", *half[:5], -1, half[5], order=order) for half in halves]
    return b"".join(parts) + record(1, "", order=order)


def random_calls(rng, rank, level, start, end):
    """Children come before their parent. Whole times make for many ties."""
    cuts = sorted(rng.randint(start, end) for _ in range(2 * rng.randint(0, 3) if level else 30))
    for first, last in zip(cuts[::2], cuts[1::2]) if level < 4 else ():
        yield from random_calls(rng, rank, level + 1, first, last)
        yield rank, rng.randint(1, 5), level, first, last


def random_trace(seed, ranks=5):
    """Each rank's events and halves. The halves are not quite in order of time."""
    rng = random.Random(seed)
    return [
        (
            list(random_calls(rng, rank, 0, 0, 200)),
            [
                (rng.randint(0, 1), rank, rng.randint(0, ranks - 1), rng.randint(0, 1), i, 2 * i + rng.randint(0, 3))
                for i in range(100)
            ],
        )
        for rank in range(ranks)
    ]


def arrows_of(trace):
    """(src, dest, tag, length, direction, start, end) in the order of pairing."""
    files, waiting, arrows = [deque(halves) for _, halves in trace], defaultdict(deque), []
    while any(files):
        is_send, rank, peer, tag, length, time = min(filter(None, files), key=lambda file: file[0][5]).popleft()
        key = (rank, peer, tag) if is_send else (peer, rank, tag)
        if waiting[key, not is_send]:
            other_length, other_time = waiting[key, not is_send].popleft()
            arrows.append((*key, length if is_send else other_length, is_send, other_time, time))
        else:
            waiting[key, bool(is_send)].append((length, time))
    return arrows


def rlog_of(trace):
    def section(kind, body):
        return struct.pack("<ii", kind, len(body)) + body

    parts = [
        section(0, struct.pack("<ii", 0, len(trace) - 1)),
        section(1, b"".join(struct.pack("<i4x24s40s", i, b"1 2 3", NAMES[i].encode()) for i in reversed(NAMES))),
        section(2, b"".join(struct.pack("<5i4x2d", *arrow) for arrow in arrows_of(trace))),
    ]
    for rank, (events, _) in enumerate(trace):
        counts = Counter(event[2] for event in events)
        levels = max(counts) + 1
        body = struct.pack(f"<{2 + levels}i", rank, levels, *(counts[level] for level in range(levels)))
        body += b"".join(struct.pack("<2i4xi2d", *event) for event in sorted(events, key=lambda event: event[2]))
        parts.append(section(3, body))
    return b"".join(parts)


def in_nesting_order(events):
    return sorted(events, key=lambda event: (event[3], -event[4], event[2]))


def profile_of(trace):
    """[calls, inclusive, exclusive] by id."""
    totals = defaultdict(lambda: [0, 0, 0])
    for events, _ in trace:
        stack = []
        for _, state, _, start, end in in_nesting_order(events):
            while stack and stack[-1][1] < end:
                stack.pop()
            totals[state][0] += 1
            totals[state][1] += 0 if any(outer == state for outer, _ in stack) else end - start
            totals[state][2] += end - start
            if stack:
                totals[stack[-1][0]][2] -= end - start
            stack.append((state, end))
    return dict(totals)


def waits_of(trace):
    """Seconds of waiting by late sender."""
    latest, waits = {}, Counter()
    calls = [in_nesting_order(events) for events, _ in trace]
    for src, dest, _, _, left, start, end in arrows_of(trace):
        sent, received = (end, start) if left else (start, end)
        holders = [i for i, call in enumerate(calls[dest]) if call[3] <= received <= call[4]]
        if holders and calls[dest][holders[-1]][1] != 3 and sent > latest.get((dest, holders[-1]), (-1,))[0]:
            latest[dest, holders[-1]] = sent, src
    for (dest, index), (sent, src) in latest.items():
        waits[src] += max(0, min(sent, calls[dest][index][4]) - calls[dest][index][3])
    return {src: wait for src, wait in waits.items() if wait}
