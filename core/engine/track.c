#include "engine/track.h"

#include "script/bindings.h"

#include <errno.h>
#include <stdlib.h>

static bool is_as_expected(const Track *track, Stream *stream) {
    const StreamInfo *info = stream_info(stream);
    char identity[sizeof track->identity], print[TRAIL_PRINT_SIZE];
    snprintf(identity, sizeof identity, "%lld:%lld", (long long)info->device, (long long)info->inode);
    if (strcmp(identity, track->identity) != 0)
        return false;
    stream_trace(stream, track->trail, track->length);
    trail_print(track->trail, print);
    return !track->length || strcmp(print, track->print) == 0;
}

/* A file that has not been read has no print yet, and its inode may have been given to another. */
static bool starts_as_seen(const Track *track) {
    return track->trail->length >= track->start_length &&
           memcmp(track->trail->first, track->start, track->start_length) == 0;
}

Feed *track_open(Job *job, Input *input, bool with_file) {
    Track *track = input->track;
    Stream *stream = NULL;
    if (with_file && track->source) {
        if (!(track->trail = calloc(1, sizeof *track->trail)))
            return NULL;
        stream = stream_open(track->source, &job->sift->stop);
        if (!stream && errno == ENOMEM)
            return NULL;
        if ((track->stale = !stream || !is_as_expected(track, stream))) {
            stream_close(stream);
            stream = NULL;
            track->ending = false;
        }
    }
    stream = stream ? stream : stream_pushed();
    Feed *feed = stream ? feed_new(stream, job->chunk_size, &job->sift->stop) : NULL;
    if (!feed)
        return NULL;
    feed->pace = track->ending ? PACE_TO_THE_END : PACE_GROWING;
    feed->base = track->base;
    feed->lone_cr = track->lone_cr;
    feed_resume(feed, true);
    if (!input->plan_key) {
        feed_fill_head(feed);
        if (with_file && track->trail && !starts_as_seen(track)) {
            feed_close(feed);
            track->stale = true;
            track->ending = false;
            return track_open(job, input, false);
        }
        const Buffer *head = &feed->head;
        track->has_line = feed_is_long(feed) || memchr(head->bytes, '\n', head->length) ||
                          memchr(head->bytes, '\0', head->length);
    } else if (!feed_continue(feed, track->length, track->line, &track->carry, track->dropping)) {
        feed_close(feed);
        return NULL;
    }
    return feed;
}

void track_close(Input *input, bool moves) {
    Track *track = input->track;
    Feed *feed = input->feed;
    if (moves && feed && input->plan_key && !track->stale) {
        Buffer old = track->carry;
        track->carry = feed->carry;
        feed->carry = old;
        track->line = feed->line;
        track->dropping = feed->dropping;
        track->lone_cr = feed->lone_cr;
        if (track->trail) {
            track->length = track->trail->length;
            trail_print(track->trail, track->print);
            track->start_length = trail_start_length(track->trail);
            memcpy(track->start, track->trail->first, track->start_length);
        }
    }
    track->skipped = input->finished;
    input->finished = !input->deferred;
    feed_close(feed);
    free(track->trail);
    input->feed = NULL;
    track->trail = NULL;
}

void track_free(Track *track) {
    if (!track)
        return;
    free(track->source);
    free(track->trail);
    buffer_free(&track->carry);
    free(track);
}

static void copy_member(lua_State *lua, const char *name, char *text, size_t size) {
    const char *given = member_string(lua, 3, name);
    snprintf(text, size, "%s", given ? given : "");
}

static char *duplicate_member(lua_State *lua, const char *name) {
    const char *given = member_string(lua, 3, name);
    return given ? script_need(lua, strdup(given)) : NULL;
}

static void read_years(lua_State *lua, Years *years) {
    *years = (Years){.active = member_flag(lua, 3, "stamp_layout"),
                     .in_order = member_flag(lua, 3, "stamps_in_order"),
                     .doubted = true,
                     .column = (size_t)member_integer(lua, 3, "stamp_column", 0),
                     .month = (int32_t)member_integer(lua, 3, "stamp_month", 0),
                     .latest = member_integer(lua, 3, "latest_stamp", 0)};
    copy_member(lua, "stamp_layout", years->layout, sizeof years->layout);
}

/* job:track(i, {a mark, source, identity, base, ending, unfinished}, due): if due, the next round reads it.
 */
int job_track(lua_State *lua) {
    Input *input = check_input(lua, check_job(lua, 1));
    if (input->track)
        track_close(input, false);
    track_free(input->track);
    free(input->plan_key);
    input->track = NULL;
    input->plan_key = NULL;
    input->finished = !lua_toboolean(lua, 4);
    Track *track = input->track = script_need(lua, calloc(1, sizeof *track));
    input->plan_key = duplicate_member(lua, "key");
    track->source = duplicate_member(lua, "source");
    copy_member(lua, "identity", track->identity, sizeof track->identity);
    copy_member(lua, "print", track->print, sizeof track->print);
    track->length = input->plan_key ? (uint64_t)member_integer(lua, 3, "length", 0) : 0;
    track->line = (uint64_t)member_integer(lua, 3, "line", 1);
    track->base = (uint64_t)member_integer(lua, 3, "base", 0);
    track->dropping = member_flag(lua, 3, "dropping");
    track->lone_cr = member_flag(lua, 3, "lone_cr");
    track->ending = member_flag(lua, 3, "ending");
    track->unfinished = member_flag(lua, 3, "unfinished");
    read_years(lua, &input->years);
    size_t length;
    lua_getfield(lua, 3, "start");
    const char *start = luaL_optlstring(lua, -1, "", &length);
    track->start_length = length < sizeof track->start ? length : sizeof track->start;
    memcpy(track->start, start, track->start_length);
    lua_getfield(lua, 3, "carry");
    const char *carry = luaL_optlstring(lua, -1, "", &length);
    buffer_add(&track->carry, carry, length);
    if (track->carry.failed)
        script_no_memory(lua);
    return 0;
}

static void write_years(lua_State *lua, const Years *years) {
    set_string(lua, "stamp_layout", years->layout);
    set_flag(lua, "stamps_in_order", years->in_order);
    set_integer(lua, "stamp_column", years->column);
    set_integer(lua, "stamp_month", years->month);
    set_integer(lua, "latest_stamp", years->latest);
}

/* job:mark(i, mark): brings the mark up to date if the round read the input, and says what became of it. */
int job_mark(lua_State *lua) {
    const Input *input = check_input(lua, check_job(lua, 1));
    const Track *track = input->track;
    if (track->stale || !input->plan_key) {
        lua_pushstring(lua, track->stale      ? "stale"
                            : track->skipped  ? "skipped"
                            : track->has_line ? "whole"
                                              : "short");
        return 1;
    }
    lua_settop(lua, 3);
    set_string(lua, "key", input->plan_key);
    set_string(lua, "print", track->print);
    if (track->start_length) {
        set_text(lua, "start", track->start, track->start_length);
    }
    set_integer(lua, "length", track->length);
    set_integer(lua, "line", track->line);
    if (input->years.active)
        write_years(lua, &input->years);
    set_text(lua, "carry", track->carry.bytes, track->carry.length);
    set_flag(lua, "dropping", track->dropping);
    set_flag(lua, "lone_cr", track->lone_cr);
    lua_pushliteral(lua, "read");
    return 1;
}
