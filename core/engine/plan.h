/* What one worker does with one format for one query, as plan.lua laid it out. */
#ifndef MOONSIFT_PLAN_H
#define MOONSIFT_PLAN_H

#include "engine/program.h"
#include "scan/literals.h"
#include "value/cell.h"

/* Where records of one kind go: into a table, or straight to the output. */
typedef struct {
    int table;           /* from 0, or -1 for the output */
    Node *filter, *time; /* either may be NULL */
    Node **keys;         /* for kept and written records, the columns */
    size_t key_count;
    Value *key_values;
    Node **arguments; /* one per accumulator */
    size_t argument_count;
    size_t most_rows; /* the sink stops once its table has more */
    Value *pieces;    /* the output's text before, between and after the columns */
    CellStyle style;
} Sink;

typedef struct {
    Sink *sinks;
    size_t count;
} Route;

/* One of the format's patterns. */
typedef struct {
    Node *match, *condition, *action; /* the last two may be NULL */
    bool yields;                      /* a record, which takes the route */
    bool latest;                      /* it only keeps each capture's last value */
    bool literal_suffices;            /* any line with its literal matches */
    Route route;
    uint64_t lines;
} Rule;

typedef struct {
    Program frames, emitted;
    Framing framing;
    Rule *rules;
    size_t rule_count;
    Route *emit_routes;
    size_t emit_count;
    bool every_line; /* a line that no pattern takes has failed */
    const char *unmatched;
    /* A pattern that needs some literal is tried only on the lines that hold it. */
    LiteralSet *literals;
    LiteralSearch *search; /* of the current chunk */
    size_t *literal_rules;
    uint64_t *literals_found;
    size_t literal_count;
    size_t *unfiltered_rules; /* the others */
    size_t unfiltered_count;
    Value *split_ahead; /* room for a batch's fields, if the first pattern can take lines in batches */
    bool in_order;
    const char *time_layout; /* NULL if no time is read */
} Plan;

void bind_plan(lua_State *lua);
Plan *check_plan(lua_State *lua, int index);

#endif
