"""What the tests of input and of its limits share."""

import subprocess


def access_line(n, target="/"):
    return f'10.0.0.{n % 250} - - [02/Jan/2027:07:40:{n % 60:02} +0000] "GET {target} HTTP/1.1" 200 {n} "-" "curl"\n'


def zstd(data):
    return subprocess.check_output(["zstd", "-q"], input=data)
