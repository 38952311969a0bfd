#include "engine/courier.h"

#include "script/threads.h"

#include <stdlib.h>

enum { SLOTS = 64, MOST_QUEUED = 128 << 20 };

typedef struct {
    char *bytes;
    size_t length;
} Parcel;

struct Courier {
    moonsift_writer write;
    void *context;
    pthread_t thread;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    Parcel parcels[SLOTS];
    size_t sent, written, queued_bytes;
    bool finishing;
    int error;
};

static void *deliver(void *argument) {
    Courier *courier = argument;
    pthread_mutex_lock(&courier->lock);
    while (courier->written < courier->sent || !courier->finishing) {
        if (courier->written == courier->sent) {
            pthread_cond_wait(&courier->changed, &courier->lock);
            continue;
        }
        Parcel parcel = courier->parcels[courier->written % SLOTS];
        int error = courier->error;
        pthread_mutex_unlock(&courier->lock);
        error = error ? error : courier->write(courier->context, parcel.bytes, parcel.length);
        free(parcel.bytes);
        pthread_mutex_lock(&courier->lock);
        courier->error = error;
        courier->written++;
        courier->queued_bytes -= parcel.length;
        pthread_cond_signal(&courier->changed);
    }
    pthread_mutex_unlock(&courier->lock);
    return NULL;
}

static void courier_free(Courier *courier) {
    pthread_cond_destroy(&courier->changed);
    pthread_mutex_destroy(&courier->lock);
    free(courier);
}

Courier *courier_start(moonsift_writer write, void *context) {
    Courier *courier = malloc(sizeof *courier);
    if (!courier)
        return NULL;
    *courier = (Courier){.write = write, .context = context};
    pthread_mutex_init(&courier->lock, NULL);
    pthread_cond_init(&courier->changed, NULL);
    if (thread_start(&courier->thread, deliver, courier))
        return courier;
    courier_free(courier);
    return NULL;
}

int courier_send(Courier *courier, char *bytes, size_t length) {
    pthread_mutex_lock(&courier->lock);
    while (courier->sent - courier->written == SLOTS || courier->queued_bytes > MOST_QUEUED)
        pthread_cond_wait(&courier->changed, &courier->lock);
    courier->parcels[courier->sent++ % SLOTS] = (Parcel){bytes, length};
    courier->queued_bytes += length;
    int error = courier->error;
    pthread_cond_signal(&courier->changed);
    pthread_mutex_unlock(&courier->lock);
    return error;
}

int courier_finish(Courier *courier) {
    if (!courier)
        return 0;
    pthread_mutex_lock(&courier->lock);
    courier->finishing = true;
    pthread_cond_signal(&courier->changed);
    pthread_mutex_unlock(&courier->lock);
    pthread_join(courier->thread, NULL);
    int error = courier->error;
    courier_free(courier);
    return error;
}
