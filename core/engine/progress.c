#include "engine/progress.h"

#include "engine/host.h"

#include <sys/stat.h>
#include <unistd.h>

static constexpr double INTERVAL = 0.1;

int moonsift_on_progress(moonsift *sift, moonsift_progress report, void *context) {
    int refusal = instance_enter(sift, BETWEEN_RUNS);
    if (refusal)
        return refusal;
    sift->progress.report = report;
    sift->progress.context = context;
    return instance_leave(sift);
}

static bool is_watched(const Job *job) {
    return job->sift->progress.report && !job->growing && !job->sift->pushing.open;
}

void progress_start(const Job *job) {
    Progress *progress = &job->sift->progress;
    progress->done = 0;
    progress->measured = false;
    progress->due = monotonic_seconds() + INTERVAL;
}

/* 0 if there is a pipe among them. */
static uint64_t stored_size(const Job *job) {
    uint64_t total = 0;
    for (size_t i = 0; i < job->input_count; i++) {
        const char *path = job->inputs[i]->path;
        struct stat status;
        if (strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &status) : stat(path, &status))
            continue;
        if (!S_ISREG(status.st_mode))
            return 0;
        total += (uint64_t)status.st_size;
    }
    return total;
}

/* The total is measured only now, so that a short run never pays for it. */
static void report(const Job *job) {
    Progress *progress = &job->sift->progress;
    host_enter(job->sift);
    if (!progress->measured)
        progress->total = stored_size(job);
    progress->measured = true;
    uint64_t done = progress->done, total = progress->total;
    if (done != total)
        progress->report(progress->context, done, total > done ? total : 0);
    host_leave(job->sift);
}

void progress_advance(const Worker *worker, bool whole) {
    Feed *feed = worker->input ? worker->input->feed : NULL;
    if (!feed || !is_watched(worker->job))
        return;
    Progress *progress = &worker->job->sift->progress;
    uint64_t position = feed->stored_position, counted = feed->counted_position;
    if (whole && stream_info(feed->stream)->size > position)
        position = stream_info(feed->stream)->size;
    while (counted < position && !atomic_compare_exchange_weak(&feed->counted_position, &counted, position))
        continue;
    if (counted < position)
        progress->done += position - counted;
    double due = progress->due, now = monotonic_seconds();
    if (now >= due && atomic_compare_exchange_strong(&progress->due, &due, now + INTERVAL))
        report(worker->job);
}

void progress_end(const Job *job) {
    const Progress *progress = &job->sift->progress;
    if (!is_watched(job))
        return;
    host_enter(job->sift);
    progress->report(progress->context, progress->done, progress->done);
    host_leave(job->sift);
}
