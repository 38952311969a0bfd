/* One shard's share of a large file. Each shard finds the same cuts for itself. */
#include "engine/job.h"

#include "scan/plain_text.h"
#include "script/bindings.h"

enum { WINDOW_SIZE = 64 * 1024 };

/* A share's lines are numbered from its own start, with its shard in the bits above these. */
enum { LINE_BITS = 44 };

/* Fills the buffer from the file, and returns the end of what it holds. A read that fails will fail again
 * for the shard that those bytes fall to, which reports it. */
static const char *read_window(Worker *worker, uint64_t offset, size_t size) {
    Buffer *window = &worker->reading.chunk.fetched;
    script_need(worker->reading.script->lua, buffer_reserve(window, size));
    worker_check(worker);
    guard_tick(worker->reading.script);
    int64_t got = stream_read_at(worker->input->feed->stream, window->bytes, size, offset);
    return window->bytes + (got > 0 ? got : 0);
}

/* The first place past `offset` where a frame is sure to start, or else the file's size. */
static uint64_t find_cut(Worker *worker, uint64_t offset) {
    bool mid_line = true;
    for (size_t size = WINDOW_SIZE;;) {
        const char *end = read_window(worker, offset, size), *text = worker->reading.chunk.fetched.bytes;
        const char *lines_end = line_start(text, end), *at = text;
        if (worker->plan->framing.plain_text)
            make_text_plain(worker->reading.chunk.fetched.bytes, lines_end, worker->plan->framing.wide);
        if (mid_line && lines_end > text)
            at = (const char *)rawmemchr(text, '\n') + 1;
        const char *cut = lines_end > text ? frames_first_cut(&worker->plan->framing, at, lines_end) : NULL;
        if (cut)
            return offset + (uint64_t)(cut - text);
        if ((size_t)(end - text) < size)
            return stream_info(worker->input->feed->stream)->size;
        bool grows = lines_end == text && !mid_line && size < MAX_FRAME_SIZE;
        mid_line = lines_end == text && !grows;
        offset += mid_line ? size : (uint64_t)(lines_end - text);
        size *= grows ? 2 : 1;
    }
}

static uint64_t cut_before(Worker *worker, uint32_t shard) {
    const Share *share = &worker->input->share;
    const Feed *feed = worker->input->feed;
    uint64_t size = stream_info(feed->stream)->size, aim = share->size / share->count * shard;
    uint64_t cut = shard == 0              ? feed->position
                   : shard == share->count ? size
                                           : find_cut(worker, aim > feed->position ? aim : feed->position);
    return cut < size ? cut : size;
}

static uint64_t lines_before(Worker *worker, uint64_t stop) {
    uint64_t lines = 0;
    for (uint64_t offset = 0; offset < stop; offset += WINDOW_SIZE) {
        const char *end =
            read_window(worker, offset, stop - offset < WINDOW_SIZE ? stop - offset : WINDOW_SIZE);
        const char *text = worker->reading.chunk.fetched.bytes;
        lines += count_newlines(text, (size_t)(end - text), worker->reading.script->wide);
    }
    return lines;
}

static bool reads_line_numbers(const Program *program) {
    const NamedOperation *line = FIELD_OPERATIONS;
    while (strcmp(line->name, "line") != 0)
        line++;
    for (size_t i = 0; i < program->count; i++)
        if (program->nodes[i].operation == line->operation)
            return true;
    return false;
}

void share_take(Worker *worker, bool in_chunks) {
    Share *share = &worker->input->share;
    Feed *feed = worker->input->feed;
    const Plan *plan = worker->plan;
    if (!share->count)
        return;
    /* An open quote, and the year of a stamp that has none, depend on all that came before. */
    bool splits = in_chunks && stream_info(feed->stream)->plain && !feed->lone_cr &&
                  !plan->framing.rows.quote && !worker->input->years.active;
    bool has_start = splits ? share->shard == 0 : !share->guest;
    if (!has_start) {
        Tally *tally = &worker->reading.tally;
        tally->files--;
        tally->bytes -= feed->position;
        tally->lines -= feed->line - 1;
    }
    if (!splits) {
        if (share->guest)
            feed_narrow(feed, 0, 0, NULL);
        return;
    }
    uint64_t start = cut_before(worker, share->shard), end = cut_before(worker, share->shard + 1);
    if (!has_start)
        feed->line = reads_line_numbers(&plan->frames) || reads_line_numbers(&plan->emitted)
                         ? lines_before(worker, start) + 1
                         : (uint64_t)share->shard << LINE_BITS | 1;
    feed_narrow(feed, start, end > start ? end : start, &share->next_line);
}

/* job:share(i, {shard, count, size, guest}): an input with no size is read whole, by a shard that is not a
 * guest. job:share(i): the number of the last line of the share. */
int job_share(lua_State *lua) {
    Input *input = check_input(lua, check_job(lua, 1));
    if (lua_isnone(lua, 3)) {
        lua_pushinteger(lua, (lua_Integer)input->share.next_line - 1);
        return input->share.next_line != 0;
    }
    Share share = {.shard = (uint32_t)member_integer(lua, 3, "shard", 1) - 1,
                   .size = (uint64_t)member_integer(lua, 3, "size", 0),
                   .guest = member_flag(lua, 3, "guest")};
    share.count = share.size ? (uint32_t)member_integer(lua, 3, "count", 1) : 0;
    input->share = share;
    input->finished = share.guest && !share.size;
    return 0;
}
