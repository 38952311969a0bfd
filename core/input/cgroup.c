#include "input/cgroup.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

/* The kernel gives these small files in one read. An unreadable one is empty. */
static void read_text(const char *path, char *text, size_t size) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = descriptor < 0 ? 0 : read(descriptor, text, size - 1);
    text[MAX(length, 0)] = '\0';
    if (descriptor >= 0)
        close(descriptor);
}

/* A file's first number, and its second if wanted. "max", -1 and a missing file are all UINT64_MAX. */
static uint64_t read_setting(const char *group, const char *name, uint64_t *second) {
    char path[PATH_MAX + 32], text[64], *end;
    snprintf(path, sizeof path, "%s/%s", group, name);
    read_text(path, text, sizeof text);
    uint64_t first = strtoull(text, &end, 10);
    if (second)
        *second = strtoull(end, NULL, 10);
    return end == text ? UINT64_MAX : first;
}

static uint64_t cpu_limit(const char *group, bool unified) {
    uint64_t period, quota = read_setting(group, unified ? "cpu.max" : "cpu.cfs_quota_us", &period);
    if (quota == UINT64_MAX)
        return UINT64_MAX;
    if (!unified)
        period = read_setting(group, "cpu.cfs_period_us", NULL);
    return period && period != UINT64_MAX ? quota / period + (quota % period > 0) : UINT64_MAX;
}

static uint64_t memory_limit(const char *group, bool unified) {
    if (!unified)
        return read_setting(group, "memory.limit_in_bytes", NULL);
    uint64_t killed_at = read_setting(group, "memory.max", NULL);
    uint64_t throttled_at = read_setting(group, "memory.high", NULL);
    return MIN(killed_at, throttled_at);
}

static bool lists(char *controllers, const char *wanted) {
    for (const char *name; (name = strsep(&controllers, ","));)
        if (!strcmp(name, wanted))
            return true;
    return false;
}

/* Each line is "number:controllers:path". A controller belongs to version 2, which lists none, unless a
 * hierarchy of version 1 has it. */
static const char *find_group(char *lines, const char *controller, bool *unified) {
    const char *found = NULL;
    *unified = true;
    for (char *line; *unified && (line = strsep(&lines, "\n"));) {
        strsep(&line, ":");
        char *controllers = strsep(&line, ":");
        if (!line)
            continue;
        bool lists_none = !*controllers;
        *unified = !lists(controllers, controller);
        if (lists_none || !*unified)
            found = strcmp(line, "/") ? line : "";
    }
    return found;
}

uint64_t cgroup_limit(CgroupResource resource, const char *membership, const char *mount) {
    const char *controller = resource == CGROUP_CPUS ? "cpu" : "memory";
    char lines[8192], group[PATH_MAX];
    bool unified;
    read_text(membership, lines, sizeof lines);
    const char *path = find_group(lines, controller, &unified);
    if (!path)
        return UINT64_MAX;
    int length = snprintf(group, sizeof group, "%s/%s%s", mount, unified ? "." : controller, path);
    if (length < 0 || length >= PATH_MAX)
        return UINT64_MAX;
    /* A container may have its own group mounted as the root, so missing folders do not end the climb. */
    char *below_root = group + length - strlen(path);
    for (uint64_t tightest = UINT64_MAX;;) {
        uint64_t limit = resource == CGROUP_CPUS ? cpu_limit(group, unified) : memory_limit(group, unified);
        tightest = MIN(tightest, limit);
        char *slash = strrchr(below_root, '/');
        if (!slash)
            return tightest;
        *slash = '\0';
    }
}
