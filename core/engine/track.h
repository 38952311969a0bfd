/* A file that is read bit by bit, over rounds or runs. It is open only while it is being read. Between
 * rounds, tracker.lua holds its mark and says where it has moved to. */
#ifndef MOONSIFT_TRACK_H
#define MOONSIFT_TRACK_H

#include "engine/job.h"

struct Track {
    char *source; /* where the file is now; NULL if there is nothing new to read */
    char identity[48], print[TRAIL_PRINT_SIZE]; /* of the file, and of its first `length` bytes */
    uint64_t length, line;
    uint64_t base; /* added to offsets, to put a file's records after those of earlier files of its name */
    Buffer carry;  /* the end of those bytes, which is not a whole frame */
    char start[TRAIL_START_SIZE]; /* the file's first bytes */
    size_t start_length;
    bool dropping, lone_cr;
    bool ending;     /* this round reads it as a whole file */
    bool unfinished; /* a preview has something to show of it */
    /* What became of the round. */
    bool stale; /* the file was not as expected, so nothing was read */
    bool skipped;
    bool has_line; /* or is binary, so that the format can be told */
    Trail *trail;  /* while it is open */
};

/* A feed that goes on from the mark: in the file, or with only what is carried. NULL without memory. */
Feed *track_open(Job *job, Input *input, bool with_file);
/* Closes the input's feed and, if `moves`, puts the mark where that had got to. */
void track_close(Input *input, bool moves);
void track_free(Track *track);

int job_track(lua_State *lua);
int job_mark(lua_State *lua);

#endif
