#include "progress_bar.h"

#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

enum { WIDEST_BAR = 30, NARROWEST_BAR = 5, PERCENT_WIDTH = 7 };

static constexpr double QUIET_SECONDS = 0.5;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

void progress_bar_start(ProgressBar *bar, bool unicode) {
    *bar = (ProgressBar){.started = now(), .unicode = unicode};
}

void progress_bar_clear(ProgressBar *bar) {
    if (bar->shown)
        fputs("\r\033[K", stderr);
    bar->shown = false;
}

typedef struct {
    char text[24];
} Words;

static Words size_in_words(double bytes) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    size_t unit = 0;
    for (; bytes >= 999.5 && unit + 1 < sizeof units / sizeof *units; unit++)
        bytes /= 1024;
    Words words;
    snprintf(words.text, sizeof words.text, "%.*f %s", unit && bytes < 9.95, bytes, units[unit]);
    return words;
}

static Words time_in_words(double seconds) {
    Words words;
    if (seconds < 100)
        snprintf(words.text, sizeof words.text, "%d s", (int)seconds + 1);
    else if (seconds < 6000)
        snprintf(words.text, sizeof words.text, "%.0f min", seconds / 60);
    else
        snprintf(words.text, sizeof words.text, "%.1f h", seconds / 3600);
    return words;
}

static void describe(char *text, size_t size, double done, double total, double seconds) {
    Words read = size_in_words(done), rate = size_in_words(done / seconds);
    if (total > 0 && done > 0)
        snprintf(text, size, "%s of %s, %s/s, %s left", read.text, size_in_words(total).text, rate.text,
                 time_in_words((total - done) * seconds / done).text);
    else
        snprintf(text, size, "%s read, %s/s", read.text, rate.text);
}

static void draw_share(char *text, const ProgressBar *bar, double share, int width) {
    for (int i = 0; i < width; i++)
        text = stpcpy(text, i < (int)(share * width) ? bar->unicode ? "█" : "#" : bar->unicode ? "░" : ".");
    sprintf(text, " %3d%%  ", (int)(share * 100));
}

/* A job in the background would draw over whatever has the terminal. */
static bool is_in_background(void) {
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    return foreground > 0 && foreground != getpgrp();
}

void progress_bar_update(void *context, uint64_t done, uint64_t total) {
    ProgressBar *bar = context;
    double seconds = now() - bar->started;
    if (done == total)
        progress_bar_clear(bar);
    if (done == total || bar->retired || seconds < QUIET_SECONDS || is_in_background())
        return;
    struct winsize size;
    int columns = (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : 80) - 1;
    char figures[128], share[WIDEST_BAR * sizeof "█" + 24] = "";
    describe(figures, sizeof figures, (double)done, (double)total, seconds);
    /* Room is left for the longest figures, so that the bar keeps its width. */
    int width = columns - (int)sizeof "999 MiB of 999 MiB, 999 MiB/s, 99 min left" - PERCENT_WIDTH;
    if (total && width >= NARROWEST_BAR)
        draw_share(share, bar, (double)done / (double)total, width < WIDEST_BAR ? width : WIDEST_BAR);
    fprintf(stderr, "\r%s%.*s\033[K", share, columns, figures);
    bar->shown = true;
}
