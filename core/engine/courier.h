/* A thread that writes blocks of memory in order, and frees them, while their giver makes the next. */
#ifndef MOONSIFT_COURIER_H
#define MOONSIFT_COURIER_H

#include "moonsift.h"

typedef struct Courier Courier;

/* The writer returns 0 or an errno. NULL if there is no memory or no thread for it. */
Courier *courier_start(moonsift_writer write, void *context);

/* Takes over a block from malloc, and waits if too much is queued. Returns the first errno so far, or 0. */
int courier_send(Courier *courier, char *bytes, size_t length);

/* Frees it once all is written, and returns the first errno, or 0. Takes NULL too. */
int courier_finish(Courier *courier);

#endif
