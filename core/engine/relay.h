/* Passes full buffers from the thread that gathers bytes to those that are reading them, which saves ending a
 * round and starting the next while bytes keep coming. The giver can be left a chore for while it waits. */
#ifndef MOONSIFT_RELAY_H
#define MOONSIFT_RELAY_H

#include "script/threads.h"
#include "value/buffer.h"

#include <stdatomic.h>

typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool open;
    _Atomic(Buffer *) offered;
    void (*chore)(void *argument); /* it should return once nothing is offered */
    void *chore_argument;
    bool at_chore;
} Relay;

/* It starts closed. */
void relay_init(Relay *relay);
void relay_destroy(Relay *relay);

/* Either side may close it, which ends the other's wait. */
void relay_set_open(Relay *relay, bool open);

/* Waits until the giver is at no chore. */
void relay_set_chore(Relay *relay, void (*chore)(void *argument), void *argument);

/* Waits until the buffer has been exchanged for an empty one. False if the relay was closed first. */
bool relay_give(Relay *relay, Buffer *full);

/* Waits briefly for a full buffer to exchange for this one. If none comes, it closes the relay. */
bool relay_take(void *relay, Buffer *spent);

#endif
