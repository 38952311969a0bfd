#include "value/zone.h"

#include "value/buffer.h"
#include "value/calendar.h"
#include "value/zone_rule.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* The calendar repeats every 400 years, so a rule is listed for one cycle and a margin. */
enum { RULE_YEARS = CYCLE_YEARS + 6, LARGEST_OFFSET = 26 * 3600, LARGEST_FILE = 1 << 20, TYPE_SIZE = 6 };
#define CYCLE_SECONDS ((int64_t)CYCLE_DAYS * DAY_SECONDS)

struct Zone {
    int64_t cycle_start;
    bool repeats_after, repeats_before;
    size_t count;
    ZoneChange changes[]; /* in order; the first is at the start of time */
};

/* The counts in a TZif header (RFC 8536). */
typedef struct {
    size_t universal_flags, standard_flags, leaps, changes, types, name_bytes;
} Counts;

static Zone *unknown_zone(void) {
    errno = ENOENT;
    return NULL;
}

static Zone *new_zone(int32_t offset, size_t more_changes) {
    Zone *zone = malloc(sizeof *zone + (1 + more_changes) * sizeof(ZoneChange));
    if (!zone) {
        errno = ENOMEM;
        return NULL;
    }
    *zone = (Zone){.count = 1};
    zone->changes[0] = (ZoneChange){INT64_MIN, offset};
    return zone;
}

/* Lists the changes that follow the zone's last. */
static void add_rule(Zone *zone, const ZoneRule *rule) {
    if (!rule->has_summer)
        return;
    int64_t last = zone->changes[zone->count - 1].instant;
    int32_t first_year = calendar_rough_year(last) - 1;
    zone->repeats_after = true;
    zone->repeats_before = zone->count == 1;
    zone->cycle_start = calendar_days(first_year + 4, 1, 1) * DAY_SECONDS;
    for (int32_t year = first_year; year < first_year + RULE_YEARS; year++) {
        ZoneChange changes[2];
        zone_rule_changes(rule, year, changes);
        for (int i = 0; i < 2; i++)
            if (changes[i].instant > last && changes[i].instant >= zone->changes[zone->count - 1].instant)
                zone->changes[zone->count++] = changes[i];
    }
}

static uint64_t big_endian(const char *bytes, size_t size) {
    uint64_t number = 0;
    for (size_t i = 0; bytes && i < size; i++)
        number = number << 8 | (unsigned char)bytes[i];
    return number;
}

static Counts read_header(ByteReader *reader) {
    const char *head = reader_take(reader, 20);
    if (head && (memcmp(head, "TZif", 4) != 0 || head[4] < '2'))
        reader->failed = true;
    size_t n[6];
    for (int i = 0; i < 6; i++)
        n[i] = big_endian(reader_take(reader, 4), 4);
    return (Counts){n[0], n[1], n[2], n[3], n[4], n[5]};
}

static size_t block_size(const Counts *counts, size_t time_size) {
    return counts->changes * (time_size + 1) + counts->types * TYPE_SIZE + counts->name_bytes +
           counts->leaps * (time_size + 4) + counts->standard_flags + counts->universal_flags;
}

static bool add_listed_changes(Zone *zone, const Counts *counts, const char *block) {
    const char *indexes = block + counts->changes * 8, *types = indexes + counts->changes;
    /* Type 0 holds before the first change. */
    for (size_t i = 0; i <= counts->changes; i++) {
        size_t type = i ? (unsigned char)indexes[i - 1] : 0;
        if (type >= counts->types)
            return false;
        int64_t instant = i ? (int64_t)big_endian(block + (i - 1) * 8, 8) : INT64_MIN;
        int32_t offset = (int32_t)big_endian(types + type * TYPE_SIZE, 4);
        if (offset < -LARGEST_OFFSET || offset > LARGEST_OFFSET ||
            (i && instant < zone->changes[i - 1].instant))
            return false;
        zone->changes[i] = (ZoneChange){instant, offset};
    }
    zone->count = counts->changes + 1;
    return true;
}

static bool add_footer(Zone *zone, Cursor in) {
    if (!cursor_take(&in, '\n') || !(in.end = memchr(in.at, '\n', cursor_left(&in))))
        return false;
    ZoneRule rule = {};
    if (in.at < in.end && !zone_rule_read(in, &rule))
        return false;
    add_rule(zone, &rule);
    return true;
}

static Zone *parse_file(ByteReader reader) {
    Counts counts = read_header(&reader);
    reader_take(&reader, block_size(&counts, 4));
    counts = read_header(&reader);
    const char *block = reader_take(&reader, block_size(&counts, 8));
    if (!block)
        return unknown_zone();
    Zone *zone = new_zone(0, counts.changes + 2 * RULE_YEARS);
    if (!zone ||
        (add_listed_changes(zone, &counts, block) && add_footer(zone, (Cursor){reader.at, reader.end})))
        return zone;
    free(zone);
    return unknown_zone();
}

static Zone *read_file(int file) {
    struct stat status;
    if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size > LARGEST_FILE)
        return unknown_zone();
    char *bytes = malloc((size_t)status.st_size + 1);
    if (!bytes) {
        errno = ENOMEM;
        return NULL;
    }
    ssize_t size = read(file, bytes, (size_t)status.st_size);
    Zone *zone = size > 0 ? parse_file((ByteReader){bytes, bytes + size, false}) : unknown_zone();
    free(bytes);
    return zone;
}

static Zone *open_path(const char *path) {
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return unknown_zone();
    Zone *zone = read_file(file);
    int error = zone ? 0 : errno;
    close(file);
    errno = error;
    return zone;
}

static Zone *open_named(const char *name) {
    const char *folder = getenv("TZDIR");
    char path[PATH_MAX];
    int length =
        snprintf(path, sizeof path, "%s/%s", folder && *folder ? folder : "/usr/share/zoneinfo", name);
    return length >= PATH_MAX || strstr(name, "..") ? unknown_zone() : open_path(path);
}

/* As in the C library, a setting that means nothing gives UTC. */
static Zone *open_local(void) {
    const char *setting = getenv("TZ");
    if (!setting)
        setting = "/etc/localtime";
    setting += *setting == ':';
    Zone *zone = *setting == '/' ? open_path(setting) : open_named(setting);
    if (zone || errno == ENOMEM)
        return zone;
    ZoneRule rule;
    if (!zone_rule_read((Cursor){setting, setting + strlen(setting)}, &rule))
        return new_zone(0, 0);
    zone = new_zone(rule.standard, 2 * RULE_YEARS);
    if (zone)
        add_rule(zone, &rule);
    return zone;
}

Zone *zone_open(const char *name) {
    Cursor in = {name, name + strlen(name)};
    int32_t offset = 0;
    if ((cursor_take_word(&in, "utc") || cursor_take_offset(&in, &offset)) && in.at == in.end)
        return new_zone(offset, 0);
    return strcmp(name, "local") == 0 ? open_local() : open_named(name);
}

void zone_close(Zone *zone) {
    free(zone);
}

/* The same moment of the listed cycle. */
static int64_t fold(const Zone *zone, int64_t seconds) {
    if (seconds < zone->cycle_start ? !zone->repeats_before
                                    : !zone->repeats_after || seconds < zone->cycle_start + CYCLE_SECONDS)
        return seconds;
    int64_t into = (seconds % CYCLE_SECONDS - zone->cycle_start) % CYCLE_SECONDS;
    return zone->cycle_start + (into < 0 ? into + CYCLE_SECONDS : into);
}

static const ZoneChange *change_in_force(const Zone *zone, int64_t instant) {
    const ZoneChange *change = zone->changes;
    for (size_t count = zone->count; count > 1; count -= count / 2)
        change += change[count / 2].instant <= instant ? count / 2 : 0;
    return change;
}

int32_t zone_offset(const Zone *zone, int64_t instant) {
    return zone ? change_in_force(zone, fold(zone, instant))->offset : 0;
}

int64_t zone_instant(const Zone *zone, int64_t wall_seconds) {
    if (!zone || wall_seconds < INT64_MIN + LARGEST_OFFSET || wall_seconds > INT64_MAX - LARGEST_OFFSET)
        return wall_seconds;
    int64_t wall = fold(zone, wall_seconds);
    const ZoneChange *change = change_in_force(zone, wall - LARGEST_OFFSET);
    /* A change applies once the reading is past it by both the old clock and the new. */
    for (const ZoneChange *next = change + 1; next < zone->changes + zone->count; change = next++) {
        if (next + 1 < zone->changes + zone->count && next[1].instant == next->instant &&
            next[1].offset == change->offset)
            next++; /* in a summer that lasts all year, each end is undone at once */
        if (wall - change->offset < next->instant || wall - next->offset < next->instant)
            break;
    }
    return wall_seconds - change->offset;
}
