/* The moonsift command: a terminal, signals and an exit status around moonsift_command. */
#include "moonsift.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { STATUS_DONE, STATUS_CHECK_FAILED, STATUS_TROUBLE };

static moonsift *instance;
static volatile sig_atomic_t caught_signal;

static void interrupt(int signal_number) {
    caught_signal = signal_number;
    moonsift_interrupt(instance);
}

/* The first signal lets the run tidy up; a second one ends the process at once. */
static void catch_signals(void) {
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    struct sigaction action = {.sa_handler = interrupt, .sa_flags = SA_RESETHAND}, old;
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++)
        if (sigaction(signals[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN)
            sigaction(signals[i], &action, NULL);
}

static int write_all(int descriptor, const char *bytes, size_t length) {
    while (length) {
        ssize_t written = write(descriptor, bytes, length);
        if (written < 0)
            return errno;
        bytes += written;
        length -= (size_t)written;
    }
    return 0;
}

static int write_out(void *error, const char *bytes, size_t length) {
    return *(int *)error = write_all(STDOUT_FILENO, bytes, length);
}

static int write_err(void *error, const char *bytes, size_t length) {
    (void)error;
    write_all(STDERR_FILENO, bytes, length);
    return 0;
}

static const char *variable(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static int locale_is_utf8(void) {
    const char *name = variable("LC_ALL");
    name = name ? name : variable("LC_CTYPE");
    name = name ? name : variable("LANG");
    return name && (strcasestr(name, "utf-8") || strcasestr(name, "utf8"));
}

static void describe_terminal(moonsift_console *console) {
    struct winsize size;
    console->unicode = locale_is_utf8();
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0)
        return;
    const char *terminal = variable("TERM");
    console->columns = size.ws_col ? size.ws_col : 80;
    console->colour = !variable("NO_COLOR") && terminal && strcmp(terminal, "dumb") != 0;
}

static void explain_failure(int code, int write_error) {
    if (write_error && write_error != EPIPE)
        fprintf(stderr, "moonsift: cannot write the output: %s\n", strerror(write_error));
    else if (!write_error && code > MOONSIFT_INCOMPLETE)
        fprintf(stderr, "moonsift: %s\n", moonsift_error(instance));
}

int main(int argc, char **argv) {
    instance = moonsift_open();
    if (!instance) {
        fputs("moonsift: out of memory\n", stderr);
        return STATUS_TROUBLE;
    }
    int write_error = 0;
    moonsift_console console = {
        .size = sizeof console, .out = write_out, .err = write_err, .context = &write_error};
    describe_terminal(&console);
    catch_signals();
    int code = moonsift_command(instance, argc, (const char *const *)argv, &console);
    if (caught_signal && (code == MOONSIFT_INTERRUPTED || write_error == EINTR))
        raise(caught_signal);
    explain_failure(code, write_error);
    /* The instance is left to the exit, which frees a large run's memory sooner than closing it would. */
    return code == MOONSIFT_OK             ? STATUS_DONE
           : code == MOONSIFT_CHECK_FAILED ? STATUS_CHECK_FAILED
                                           : STATUS_TROUBLE;
}
