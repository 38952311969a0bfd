#include "engine/relay.h"

void relay_init(Relay *relay) {
    *relay = (Relay){};
    pthread_mutex_init(&relay->lock, NULL);
    pthread_cond_init(&relay->changed, NULL);
}

void relay_destroy(Relay *relay) {
    pthread_cond_destroy(&relay->changed);
    pthread_mutex_destroy(&relay->lock);
}

void relay_set_open(Relay *relay, bool open) {
    pthread_mutex_lock(&relay->lock);
    relay->open = open;
    pthread_mutex_unlock(&relay->lock);
    pthread_cond_broadcast(&relay->changed);
}

void relay_set_chore(Relay *relay, void (*chore)(void *argument), void *argument) {
    pthread_mutex_lock(&relay->lock);
    while (relay->at_chore)
        pthread_cond_wait(&relay->changed, &relay->lock);
    relay->chore = chore;
    relay->chore_argument = argument;
    pthread_mutex_unlock(&relay->lock);
    pthread_cond_broadcast(&relay->changed);
}

static void do_chore(Relay *relay) {
    relay->at_chore = true;
    pthread_mutex_unlock(&relay->lock);
    relay->chore(relay->chore_argument);
    pthread_mutex_lock(&relay->lock);
    relay->at_chore = false;
    pthread_cond_broadcast(&relay->changed);
}

bool relay_give(Relay *relay, Buffer *full) {
    pthread_mutex_lock(&relay->lock);
    relay->offered = full;
    pthread_cond_broadcast(&relay->changed);
    while (relay->offered && relay->open && !relay->chore)
        pthread_cond_wait(&relay->changed, &relay->lock);
    if (relay->offered && relay->open)
        do_chore(relay);
    while (relay->offered && relay->open)
        pthread_cond_wait(&relay->changed, &relay->lock);
    bool taken = !relay->offered;
    relay->offered = NULL;
    pthread_mutex_unlock(&relay->lock);
    return taken;
}

bool relay_take(void *argument, Buffer *spent) {
    Relay *relay = argument;
    pthread_mutex_lock(&relay->lock);
    if (relay->open && !relay->offered && !relay->at_chore)
        wait_briefly(&relay->changed, &relay->lock);
    Buffer *offered = relay->offered;
    if (offered) {
        Buffer full = *offered;
        *offered = *spent;
        offered->length = 0;
        *spent = full;
    }
    relay->open &= offered != NULL;
    relay->offered = NULL;
    pthread_mutex_unlock(&relay->lock);
    pthread_cond_broadcast(&relay->changed);
    return offered != NULL;
}
