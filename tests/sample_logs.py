"""Constructed logs of kinds that no shipped rule reads. Each function gives the same text at every call."""

import random
from datetime import datetime, timedelta

USERS = ["ada", "bob", "carol", "dmitri", "eve", "farid"]


def moments(count, seed):
    chance, now = random.Random(seed), datetime.fromisoformat("2026-03-01T08:00:00")
    for index in range(count):
        now += timedelta(seconds=chance.uniform(0, 40))
        yield index, now, chance


def clock(seconds):
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"


def job_lines(count=400):
    return "".join(
        f"{now:%Y-%m-%d %H:%M:%S} job {1000 + index} user={chance.choice(USERS)} "
        f"wall={clock(chance.randrange(130000))} "
        f"mem={chance.choice([f'{chance.uniform(1, 9):.1f} GB', f'{chance.randrange(20, 999)} MB'])}\n"
        for index, now, chance in moments(count, 1)
    )


def job_blocks(count=400):
    blocks = []
    for index, now, chance in moments(count, 2):
        blocks += [f"Job {1000 + index} finished at {now:%Y-%m-%d %H:%M:%S}", f"  user: {chance.choice(USERS)}"]
        blocks += [f"  wall: {clock(chance.randrange(130000))}"]
        blocks += [f"  vmem: {chance.uniform(1, 9):.1f} GB"] * (chance.random() < 0.8)
        blocks += [f"  exit: {chance.choice([0, 0, 0, 1, 137])}"]
    return "\n".join(blocks) + "\n"


def packages(count=600):
    lines = []
    for _, now, chance in moments(count, 3):
        name = chance.choice(["libc6:amd64", "tzdata:all", "perl-base:amd64", "ca-certificates:all", "zlib1g:amd64"])
        version = f"{chance.randrange(9)}.{chance.randrange(40)}-{chance.randrange(9)}+deb12u1"
        states = ["unpacked", "installed", "half-configured", "half-installed", "triggers-pending"]
        texts = [f"status {chance.choice(states)} {name} {version}", f"install {name} <none> {version}"]
        texts += [
            f"configure {name} {version} <none>",
            f"upgrade {name} {version} {version}",
            "startup archives unpack",
        ]
        lines.append(f"{now:%Y-%m-%d %H:%M:%S} {chance.choices(texts, [70, 12, 13, 3, 2])[0]}\n")
    return "".join(lines)


def postgresql(count=1500):
    lines = []
    for _, now, chance in moments(count, 4):
        user, table = chance.choice(USERS), chance.choice(["jobs", "users", "quota", "nodes"])
        number, host = chance.randrange(1, 9999), f"10.0.{chance.randrange(4)}.{chance.randrange(250)}"
        sql = chance.choice(
            [
                f"SELECT * FROM {table} WHERE id = {number}",
                f"UPDATE {table} SET state = 'done', seen = now() WHERE id IN ({number}, {number + 1})",
                f"SELECT count(*)\n\tFROM {table}\n\tWHERE owner = '{user}'",
                "COMMIT",
            ]
        )
        texts = {
            f"{user}@hpc LOG:  duration: {chance.expovariate(0.01):.3f} ms  statement: {sql}": 50,
            f"[unknown]@[unknown] LOG:  connection received: host={host} port={30000 + number}": 12,
            f"{user}@hpc LOG:  connection authorized: user={user} database=hpc application_name=psql": 12,
            f"{user}@hpc LOG:  disconnection: session time: 0:00:{number % 60:02}.{number % 997:03} user={user} "
            f"database=hpc host={host} port={30000 + number}": 12,
            f'{user}@hpc ERROR:  duplicate key value violates unique constraint "{table}_pkey"': 3,
            f"{user}@hpc DETAIL:  Key (id)=({number}) already exists.": 3,
            f"{user}@hpc STATEMENT:  {sql}": 3,
            f'{user}@hpc FATAL:  password authentication failed for user "{user}"': 1,
            "LOG:  checkpoint starting: time": 2,
            f"LOG:  checkpoint complete: wrote {number} buffers ({number / 160:.1f}%); 0 WAL file(s) added, 0 removed, "
            f"1 recycled; write={number / 10:.3f} s, sync=0.004 s, total={number / 9:.3f} s": 2,
        }
        text = chance.choices(list(texts), list(texts.values()))[0]
        lines.append(f"{now:%Y-%m-%d %H:%M:%S.%f}"[:-3] + f" UTC [{chance.randrange(900, 32000)}] {text}\n")
    return "".join(lines)


def kernel(count=1500):
    lines, uptime = [], 0.0
    rare = "ACPI PCI clocksource rcu smpboot NET audit random thermal pstore Freeing Loading Booting zswap".split()
    for _, _, chance in moments(count, 5):
        uptime += chance.expovariate(0.05)
        number, disk = chance.randrange(1, 60000), "sd" + chance.choice("abcdefg")
        program = chance.choice(["python3", "gromacs", "a.out", "matlab", "lmp"])
        texts = {
            f"usb 1-{number % 8}: new high-speed USB device number {number % 99} using xhci_hcd": 10,
            f"EXT4-fs ({disk}1): mounted filesystem with ordered data mode. Quota mode: none.": 8,
            f"blk_update_request: I/O error, dev {disk}, sector {number * 811} op 0x0:(READ) flags 0x0": 12,
            f"Out of memory: Killed process {number} ({program}) total-vm:{number * 9}kB, anon-rss:{number * 3}kB": 12,
            f"{program}[{number}]: segfault at {number * 7919:x} ip 00007f{number:010x} error {number % 7}": 14,
            f"mlx5_core 0000:3b:00.0 ib{number % 2}: Link {chance.choice(['up', 'down'])}": 14,
            f"nfs: server {chance.choice(['home', 'scratch', 'fs01'])} not responding, still trying": 15,
            f"{chance.choice(rare)}: {' '.join(chance.sample(rare, chance.randrange(1, 7))).lower()}": 15,
        }
        lines.append(f"[{uptime:12.6f}] {chance.choices(list(texts), list(texts.values()))[0]}\n")
    return "".join(lines)


def backups(count=60):
    blocks = []
    for index, now, chance in moments(count, 6):
        failed = chance.random() < 0.15
        blocks += [
            f"=== Backup {500 + index} of {chance.choice(['home', 'scratch', 'projects', 'mail'])} ===",
            f"Started:       {now + timedelta(hours=6 * index):%Y-%m-%d %H:%M:%S}",
            f"Elapsed:       {chance.randrange(3)}h {chance.randrange(60)}m {chance.randrange(60)}s",
            f"Files copied:  {chance.randrange(90000)}",
            *[f"Data written:  {chance.uniform(1, 900):.1f} {chance.choice(['MiB', 'GiB'])}"] * (not failed),
            f"Result:        {'failed, no space left' if failed else 'OK'}",
            "",
        ]
    return "\n".join(blocks)
