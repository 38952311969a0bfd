#include "script/threads.h"

#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <time.h>

enum { THREAD_STACK = 4 * 1024 * 1024 };

double monotonic_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* The kernel often queues a new thread behind its creator for milliseconds, which is as long as a round of
 * pushed bytes lasts. Returns whether it must start elsewhere, and then be given back the `allowed` CPUs. */
static bool start_elsewhere(pthread_attr_t *attributes, cpu_set_t *allowed) {
    /* A hardened service's filter may kill it for choosing CPUs. */
    int here = prctl(PR_GET_SECCOMP) == 0 ? sched_getcpu() : -1;
    if (here < 0 || sched_getaffinity(0, sizeof *allowed, allowed) != 0 || CPU_COUNT(allowed) < 2)
        return false;
    cpu_set_t others = *allowed;
    CPU_CLR(here, &others);
    return pthread_attr_setaffinity_np(attributes, sizeof others, &others) == 0;
}

bool thread_start(pthread_t *thread, void *(*run)(void *), void *argument) {
    sigset_t all, old;
    pthread_attr_t attributes;
    sigfillset(&all);
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, THREAD_STACK);
    cpu_set_t allowed;
    bool confined = start_elsewhere(&attributes, &allowed);
    pthread_sigmask(SIG_SETMASK, &all, &old);
    bool started = pthread_create(thread, &attributes, run, argument) == 0;
    if (started && confined)
        pthread_setaffinity_np(*thread, sizeof allowed, &allowed);
    pthread_sigmask(SIG_SETMASK, &old, NULL);
    pthread_attr_destroy(&attributes);
    return started;
}

void wait_briefly(pthread_cond_t *condition, pthread_mutex_t *lock) {
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_sec += until.tv_nsec >= 900000000;
    until.tv_nsec = (until.tv_nsec + 100000000) % 1000000000;
    pthread_cond_timedwait(condition, lock, &until);
}
