/* `manners FLAGS ARGUMENT...` runs a command line in the environment's locale, with a function `local_text`,
 * and says on standard error what the library did to the process. */
#include <dlfcn.h>
#include <locale.h>
#include <moonsift.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static atomic_int threads, foreign_locales;

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                   void *argument) {
    int (*create)(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);
    *(void **)&create = dlsym(RTLD_NEXT, "pthread_create");
    threads++;
    return create(thread, attributes, run, argument);
}

static char own_half[8];

static void check_locale(void) {
    char half[8];
    snprintf(half, sizeof half, "%.1f", 0.5);
    foreign_locales += strcmp(half, own_half) != 0;
}

static int print(void *, const char *bytes, size_t length) {
    check_locale();
    return fwrite(bytes, 1, length, stdout) != length;
}

static int local_text(void *, moonsift_call *call, size_t, const moonsift_value *arguments) {
    char text[32];
    size_t length = (size_t)snprintf(text, sizeof text, "%g", arguments[0].number);
    moonsift_return(call, &(moonsift_value){.type = MOONSIFT_TEXT, .text = text, .length = length});
    return 0;
}

static void see_progress(void *, uint64_t, uint64_t) {
    check_locale();
}

static uintptr_t digest_signals(void) {
    uintptr_t digest = 0;
    sigset_t mask;
    pthread_sigmask(SIG_SETMASK, NULL, &mask);
    for (int number = 1; number < 32; number++) {
        struct sigaction action = {};
        sigaction(number, NULL, &action);
        digest = digest * 31 + (uintptr_t)action.sa_handler * 2 + (uintptr_t)sigismember(&mask, number);
    }
    return digest;
}

int main(int argc, char **argv) {
    setlocale(LC_ALL, "");
    snprintf(own_half, sizeof own_half, "%.1f", 0.5);
    uintptr_t signals = digest_signals();
    moonsift *sift = moonsift_open((unsigned)strtol(argv[1], NULL, 10));
    moonsift_console console = {.size = sizeof console, .out = print};
    moonsift_define(sift, "local_text", local_text, NULL);
    moonsift_on_progress(sift, see_progress, NULL);
    int code = moonsift_command(sift, argc - 1, (const char *const *)argv + 1, &console);
    moonsift_close(sift);
    check_locale();
    fprintf(
        stderr,
        "{\"code\": %d, \"half\": \"%s\", \"threads\": %d, \"foreign_locales\": %d, \"signals_kept\": %d}",
        code, own_half, threads, foreign_locales, signals == digest_signals());
    return 0;
}
