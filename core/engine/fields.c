/* The operations that get values (from the frame, a splitter, a rule's function, an emitted record or a row),
 * and those that hand them to a rule. */
#include "engine/program.h"
#include "script/bindings.h"
#include "store/key.h"
#include "value/digits.h"

enum { MEMO_ROWS = 4096, MEMO_BYTES = 1024 * 1024 };

static const Value NOTHING = {.type = VALUE_NULL};

static Arena *scratch_of(const Program *program) {
    return &program->reading->script->scratch;
}

static const Value *constant(Program *, Node *node) {
    return &node->constant;
}

static const Value *head(Program *program, Node *) {
    return &program->reading->frame.head;
}

/* Lines as line_read gives them, joined by plain newlines, less blank ones at the end. */
static Value block_text(Program *program, const char *at, const char *end) {
    for (Value line; at < end; end = line_start(at, end - 1)) {
        line_read(line_start(at, end - 1), end, &line);
        if (!line_is_blank(&line)) {
            end = line.text + line.length;
            break;
        }
    }
    size_t length = (size_t)(end - at);
    if (!memchr(at, '\r', length) && !memchr(at, '\0', length))
        return value_text(at, length);
    char *text = script_need(program->lua, arena_take(scratch_of(program), length + 1)), *to = text;
    for (Value line; at < end; *to++ = '\n') {
        at = line_read(at, end, &line);
        to = mempcpy(to, line.text, line.length);
    }
    return value_text(text, (size_t)(to - text) - 1);
}

static const Value *text(Program *program, Node *node) {
    const Frame *frame = &program->reading->frame;
    return frame->rest == frame->next ? &frame->head
                                      : node_gives(node, block_text(program, frame->head.text, frame->next));
}

static const Value *rest(Program *program, Node *node) {
    const Frame *frame = &program->reading->frame;
    if (frame->rest == frame->next)
        return &NOTHING;
    node->own = block_text(program, frame->rest, frame->next);
    return node->own.length ? &node->own : &NOTHING;
}

static const Value *closed(Program *program, Node *node) {
    return node_gives(node, value_bool(program->reading->frame.closed));
}

static const Value *file(Program *program, Node *node) {
    const char *path = program->reading->order.path;
    return node_gives(node, value_text(path, strlen(path)));
}

static const Value *line(Program *program, Node *node) {
    uint64_t number = reading_line(program->reading);
    return number ? node_gives(node, value_int((int64_t)number)) : &NOTHING;
}

static bool try_splitter(Program *program, const Node *node, const Value *input) {
    Splitter *splitter = node->splitter;
    SplitResult result = splitter->split(splitter, input->text, input->length, scratch_of(program));
    if (result == SPLIT_GAVE_UP && !splitter->entries)
        script_raise(program->lua, MOONSIFT_LIMIT, "%s: %s", node->label, splitter->problem);
    return result == SPLIT_MATCH;
}

static const Value *split(Program *program, Node *node) {
    const Value *input = node_input(program, node, 0);
    return value_has_text(input) ? node_gives(node, value_bool(try_splitter(program, node, input)))
                                 : &NOTHING;
}

/* Splits the first line that matches or, where `number` is set, the last. */
static const Value *find(Program *program, Node *node) {
    const Value *input = node_input(program, node, 0);
    if (!value_has_text(input))
        return &NOTHING;
    bool found = false;
    Value candidate;
    for (const char *at = input->text, *end = at + input->length; at < end && !found;) {
        const char *start = node->number ? line_start(at, end - 1) : at;
        const char *next = line_read(start, end, &candidate);
        if (node->number)
            end = start;
        else
            at = next;
        found = try_splitter(program, node, &candidate);
    }
    return node_gives(node, value_bool(found));
}

static const Value *field(Program *program, Node *node) {
    return value_is_true(node_input(program, node, 0)) ? &node->inputs[0]->splitter->fields[node->number]
                                                       : &NOTHING;
}

static const Value *entries(Program *program, Node *node) {
    const Value *input = node_input(program, node, 0);
    return value_has_text(input) ? node_gives(node, entries_as_json(program->lua, node->splitter, input))
                                 : &NOTHING;
}

static bool add_name(void *names, const Value *key, const Value *) {
    Buffer *list = names;
    if (key->type != VALUE_TEXT || !key->length || memchr(key->text, '\0', key->length)) {
        list->length = 0;
        return false;
    }
    buffer_add(list, key->text, key->length);
    buffer_add_byte(list, '\0');
    return true;
}

/* The entries' names, each ended by a NUL; null if there are none, or one cannot be written so. */
static const Value *names(Program *program, Node *node) {
    const Value *input = node_input(program, node, 0);
    Buffer *list = begin_text(program->lua);
    if (value_has_text(input))
        node->splitter->entries(node->splitter, input->text, input->length, scratch_of(program), add_name,
                                list);
    if (list->failed)
        script_no_memory(program->lua);
    return list->length ? node_gives(node, scratch_text(program->lua, list->bytes, list->length)) : &NOTHING;
}

/* For text that a JSON splitter has already matched. */
static const Value *as_json(Program *program, Node *node) {
    const Value *input = node_input(program, node, 0);
    return value_has_text(input) ? node_gives(node, value_json(input->text, input->length)) : input;
}

static inline bool is_null_spelling(const Node *node, const Value *input) {
    for (const Value *null = node->nulls; null < node->nulls + node->null_count; null++)
        if (null->length == input->length && memcmp(null->text, input->text, input->length) == 0)
            return true;
    return false;
}

__attribute__((noinline)) static const Value *convert_fully(Program *program, Node *node,
                                                            const Value *input) {
    Reading *reading = program->reading;
    const Clock *clock = node->type->kind == TYPE_TIME ? reading_clock(reading) : NULL;
    if (input->type == VALUE_TEXT && is_null_spelling(node, input))
        return &node->constant;
    if (!type_convert(node->type, clock, input, scratch_of(program), &node->own))
        reading_note(reading, NOTE_WARNING, node->label, 1, input);
    return &node->own;
}

/* Where `number` is set, a number is taken to be converted already. */
static const Value *convert(Program *program, Node *node) {
    const Value *input = node_input(program, node, 0);
    if (input->type == VALUE_TEXT && !(node->null_lengths >> (input->length & 63) & 1)) {
        if (type_keeps(node->type, input))
            return input;
        if (type_reads_digits(node->type) && digits_read(input, &node->own))
            return &node->own;
    }
    if (value_is_number(input) && (type_keeps_number(node->type, input->type == VALUE_INT) || node->number))
        return input;
    return convert_fully(program, node, input);
}

static const Value *pop_result(Program *program, Node *node) {
    node->own = to_value(program->lua, -1);
    lua_pop(program->lua, 1);
    return &node->own;
}

static const Value *member(Program *program, Node *node) {
    push_held(program, node);
    lua_rawget(program->lua, program->record);
    return pop_result(program, node);
}

static void call_function(Program *program, Node *node, int results) {
    lua_State *lua = program->lua;
    luaL_checkstack(lua, node->input_count + LUA_MINSTACK, NULL);
    push_held(program, node);
    for (int i = 0; i < node->input_count; i++) {
        if (node->inputs[i])
            push_value(lua, node_input(program, node, i));
        else
            lua_rawgeti(lua, LUA_REGISTRYINDEX, program->reading->state);
    }
    reading_clock(program->reading);
    lua_call(lua, node->input_count, results);
}

static const Value *act(Program *program, Node *node) {
    call_function(program, node, 0);
    return &NOTHING;
}

/* Holds a list: the name of a table in the state, and the key there for each input. */
static const Value *keep(Program *program, Node *node) {
    lua_State *lua = program->lua;
    int keys = lua_gettop(lua) + 1, state = keys + 1, kept = keys + 2;
    luaL_checkstack(lua, LUA_MINSTACK, NULL);
    push_held(program, node);
    bool has_state = lua_rawgeti(lua, LUA_REGISTRYINDEX, program->reading->state) == LUA_TTABLE;
    lua_rawgeti(lua, keys, 1);
    int type = has_state ? lua_rawget(lua, state) : LUA_TNONE;
    if (type == LUA_TNIL) {
        lua_newtable(lua);
        lua_replace(lua, kept);
        lua_rawgeti(lua, keys, 1);
        lua_pushvalue(lua, kept);
        lua_rawset(lua, state);
    } else if (type != LUA_TTABLE) {
        script_raise(lua, MOONSIFT_RULE, "%s: `into` names a part of the state that is not a table",
                     node->label);
    }
    for (int i = 0; i < node->input_count; i++) {
        const Value *value = node_input(program, node, i);
        if (value->type != VALUE_NULL) {
            lua_rawgeti(lua, keys, i + 2);
            push_value(lua, value);
            lua_rawset(lua, kept);
        }
    }
    lua_settop(lua, keys - 1);
    return &NOTHING;
}

static const Value *call(Program *program, Node *node) {
    call_function(program, node, 1);
    return pop_result(program, node);
}

/* A null result is worked out again each time, which also repeats any warning that came with it. */
static const Value *recall(Program *program, Node *node) {
    Table *memo = node->memo;
    Value *arguments =
        script_need(program->lua, arena_take(scratch_of(program), node->input_count * sizeof(Value)));
    for (int i = 0; i < node->input_count; i++)
        value_copy(&arguments[i], node_input(program, node, i));
    if (memo->row_count > MEMO_ROWS || memo->bytes > MEMO_BYTES)
        table_clear(memo);
    Value *known = script_need(program->lua, table_row(memo, arguments));
    if (known->type != VALUE_NULL) {
        node->own = *known;
        if (value_has_text(known)) /* which may be forgotten while the record still waits in a table */
            node->own.text =
                script_need(program->lua, arena_copy(scratch_of(program), known->text, known->length));
        return &node->own;
    }
    const Value *result = call(program, node);
    if (result->type != VALUE_NULL && !accumulator_add(ACCUMULATE_MAX, known, result, NULL, &memo->bytes))
        script_no_memory(program->lua);
    return result;
}

/* Passes a time on, counting the records that have none. */
static const Value *dated(Program *program, Node *node) {
    const Value *time = node_input(program, node, 0);
    program->reading->tally.undated += time->type == VALUE_NULL;
    return time;
}

static const Value *key(Program *program, Node *node) {
    return node_gives(node, key_part(row_key(program->table, program->row), (size_t)node->number));
}

static const Value *aggregate(Program *program, Node *node) {
    const Table *table = program->table;
    void *state = row_state(table, program->row, (size_t)node->number);
    uint32_t variant = (uint32_t)node->constant.integer;
    return node_gives(node, accumulator_read(table->shape.kinds[node->number], state, variant,
                                             scratch_of(program), &program->estimated));
}

const NamedOperation FIELD_OPERATIONS[] = {
    {"constant", constant},   {"head", head},       {"text", text},       {"rest", rest},
    {"closed", closed},       {"file", file},       {"line", line},       {"split", split},
    {"find", find},           {"field", field},     {"entries", entries}, {"as_json", as_json},
    {"names", names},         {"convert", convert}, {"member", member},   {"act", act},
    {"call", call},           {"recall", recall},   {"dated", dated},     {"key", key},
    {"aggregate", aggregate}, {"keep", keep},       {NULL, NULL}};
