/* Starting threads, and waiting for them. */
#ifndef MOONSIFT_THREADS_H
#define MOONSIFT_THREADS_H

#include <pthread.h>

double monotonic_seconds(void);

/* Starts a thread that takes none of the host's signals. */
bool thread_start(pthread_t *thread, void *(*run)(void *), void *argument);

/* Waits a little on a condition, so that a flag set by a signal handler is noticed. */
void wait_briefly(pthread_cond_t *condition, pthread_mutex_t *lock);

#endif
