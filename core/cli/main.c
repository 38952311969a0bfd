/* The moonsift command: a terminal, signals and an exit status around moonsift_command. */
#include "moonsift.h"
#include "progress_bar.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { STATUS_DONE, STATUS_CHECK_FAILED, STATUS_TROUBLE };

typedef struct {
    ProgressBar bar;
    bool to_file; /* standard output is one */
    int write_error;
} Terminal;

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
    /* A closed pipe and a full quota become errors, so that half-written files are removed. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

static int write_all(int descriptor, const char *bytes, size_t length) {
    while (length) {
        ssize_t written = write(descriptor, bytes, length);
        if (written < 0 && errno == EAGAIN)
            poll(&(struct pollfd){.fd = descriptor, .events = POLLOUT}, 1, -1);
        else if (written < 0)
            return errno;
        bytes += written < 0 ? 0 : written;
        length -= written < 0 ? 0 : (size_t)written;
    }
    return 0;
}

static int write_out(void *context, const char *bytes, size_t length) {
    Terminal *terminal = context;
    progress_bar_clear(&terminal->bar);
    terminal->bar.retired = !terminal->to_file;
    return terminal->write_error = write_all(STDOUT_FILENO, bytes, length);
}

static int write_err(void *context, const char *bytes, size_t length) {
    progress_bar_clear(&((Terminal *)context)->bar);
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

static bool takes_escapes(void) {
    return variable("TERM") && strcmp(variable("TERM"), "dumb") != 0;
}

static void describe_terminal(moonsift_console *console) {
    struct winsize size;
    console->unicode = locale_is_utf8();
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0)
        return;
    console->columns = size.ws_col ? size.ws_col : 80;
    console->colour = !variable("NO_COLOR") && takes_escapes();
}

static void offer_progress(Terminal *terminal) {
    struct stat status;
    if (!takes_escapes() || !isatty(STDERR_FILENO))
        return;
    terminal->to_file = fstat(STDOUT_FILENO, &status) == 0 && S_ISREG(status.st_mode);
    progress_bar_start(&terminal->bar, locale_is_utf8());
    moonsift_on_progress(instance, progress_bar_update, &terminal->bar);
}

/* Ends as a filter would have, had it not been tidying up. */
static void die_of(int signal_number) {
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

static void explain_failure(int code, int write_error) {
    if (write_error)
        fprintf(stderr, "moonsift: cannot write the output: %s\n", strerror(write_error));
    else if (code > MOONSIFT_INCOMPLETE)
        fprintf(stderr, "moonsift: %s\n", moonsift_error(instance));
}

int main(int argc, char **argv) {
    instance = moonsift_open(0);
    if (!instance) {
        fputs("moonsift: out of memory\n", stderr);
        return STATUS_TROUBLE;
    }
    Terminal terminal = {};
    moonsift_console console = {
        .size = sizeof console, .out = write_out, .err = write_err, .context = &terminal};
    describe_terminal(&console);
    offer_progress(&terminal);
    catch_signals();
    int code = moonsift_command(instance, argc, (const char *const *)argv, &console);
    progress_bar_clear(&terminal.bar);
    if (caught_signal && (code == MOONSIFT_INTERRUPTED || terminal.write_error == EINTR))
        die_of(caught_signal);
    if (terminal.write_error == EPIPE)
        die_of(SIGPIPE);
    else
        explain_failure(code, terminal.write_error);
    /* The instance is left to the exit, which frees a large run's memory sooner than closing it would. */
    return code == MOONSIFT_OK             ? STATUS_DONE
           : code == MOONSIFT_CHECK_FAILED ? STATUS_CHECK_FAILED
                                           : STATUS_TROUBLE;
}
