/* Telling the host how far a job has read. Growing inputs have no end to measure against, so they are not
 * reported on. */
#ifndef MOONSIFT_PROGRESS_H
#define MOONSIFT_PROGRESS_H

#include "engine/job.h"

void progress_start(const Job *job);

/* Counts what has been read of the worker's input, or all of it if no more will be. */
void progress_advance(const Worker *worker, bool whole);

void progress_end(const Job *job);

#endif
