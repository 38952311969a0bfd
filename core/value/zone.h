/* Time zones, read from the system's database without touching TZ. */
#ifndef MOONSIFT_ZONE_H
#define MOONSIFT_ZONE_H

#include <stdint.h>

/* Immutable, so threads may share one. NULL stands for UTC everywhere. */
typedef struct Zone Zone;

/* `name` is a database name (Europe/Paris), an offset (+01:00, -0530), UTC, or `local` for the process's
 * zone. Returns NULL with errno ENOENT for an unknown name, or ENOMEM. */
Zone *zone_open(const char *name);
void zone_close(Zone *zone);

/* Seconds east of UTC at an instant. */
int32_t zone_offset(const Zone *zone, int64_t instant);

/* The instant of a wall-clock reading. A repeated hour is its first occurrence; a skipped hour keeps the
 * offset from before the change. */
int64_t zone_instant(const Zone *zone, int64_t wall_seconds);

#endif
