/* A line on the terminal that shows how far a long run has got. */
#ifndef MOONSIFT_PROGRESS_BAR_H
#define MOONSIFT_PROGRESS_BAR_H

#include <stdint.h>

typedef struct {
    double started;
    bool unicode;
    bool shown;
    bool retired; /* something else may be writing to the terminal now */
} ProgressBar;

void progress_bar_start(ProgressBar *bar, bool unicode);

/* A moonsift_progress that draws on standard error. */
void progress_bar_update(void *bar, uint64_t done, uint64_t total);

void progress_bar_clear(ProgressBar *bar);

#endif
