"""Prints the three targets of an access log that send the most bytes: python3 top.py access.log"""

import ctypes
import json
import os
import sys
from ctypes import c_char_p, c_int, c_size_t, c_void_p

INCOMPLETE = 2
Writer = ctypes.CFUNCTYPE(c_int, c_void_p, c_void_p, c_size_t)

library = ctypes.CDLL("libmoonsift.so.0")
library.moonsift_open.restype = c_void_p
library.moonsift_error.restype = c_char_p
sift = c_void_p(library.moonsift_open(0))
pieces: list[bytes] = []


def check(code: int) -> None:
    if code:
        print(library.moonsift_error(sift).decode(errors="replace"), file=sys.stderr)
    if code > INCOMPLETE:
        sys.exit(2)


def gather(_context: int, address: int, length: int) -> int:
    pieces.append(ctypes.string_at(address, length))
    return 0


for option, value in [(b"by", b"target"), (b"show", b"sum(bytes) as sent"), (b"limit", b"3")]:
    check(library.moonsift_set(sift, option, value))
for path in sys.argv[1:]:
    check(library.moonsift_add_input(sift, os.fsencode(path)))
check(library.moonsift_run(sift, b"top"))
check(library.moonsift_render(sift, b"json", Writer(gather), None))
library.moonsift_close(sift)

for row in json.loads(b"".join(pieces))["tables"]["top"]:
    print(row["sent"], row["target"])
