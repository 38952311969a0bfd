/* JSON's grammar. It is compiled twice over: to fill the fields of a splitter, and to call a visitor. */
#include "scan/json.h"

#include "scan/json_paths.h"
#include "scan/json_tokens.h"

static const char too_deep[] = "lists and maps are nested too deeply";

/* An open list or map; or, at the bottom of the stack, the document. */
typedef struct {
    const char *start;
    JsonPath *path;  /* its own, if wanted */
    JsonPath *scope; /* the same, if something within is wanted */
    size_t items;
    char closer;
} Level;

typedef struct {
    JsonCursor cursor;
    Arena *scratch;
    Level *level, *document;
    JsonPath *path; /* of the value being read, if wanted */
    JsonSplitter *splitter;
    bool learning; /* the splitter's skeleton */
    JsonVisitor visit;
    void *context;
    size_t visit_depth; /* lists and maps within this many others are visited as scalars */
} Reader;

KERNEL size_t depth_of(const Reader *reader) {
    return (size_t)(reader->level - reader->document);
}

KERNEL void step_to(Reader *reader, JsonPath *path) {
    reader->path = path;
    if (!path)
        return;
    path->route = reader->level->scope->route | path->bit;
    if (path->child) {
        if (RARELY(path->text == reader->splitter->text)) {
            json_paths_forget(reader->splitter, path, path);
            reader->splitter->skeleton.spoilt = true;
        }
        path->text = reader->splitter->text;
    }
}

KERNEL bool read_key(Reader *reader, const bool visiting, const bool wide) {
    JsonCursor *cursor = &reader->cursor;
    if (RARELY(!json_take_mark(cursor, '"')))
        return json_fail(cursor, "a key in double quotes was expected");
    const char *start = cursor->at;
    if (!json_take_string(cursor, wide))
        return false;
    if (visiting ? depth_of(reader) <= reader->visit_depth : reader->level->scope != NULL) {
        Value key = json_string(cursor, start, reader->scratch);
        if (!visiting)
            step_to(reader, keys_find(&reader->splitter->steps, reader->level->scope, key.text, key.length));
        else if (!reader->visit(reader->context, JSON_KEY, &(Value){key.type, key.length, .text = key.text}))
            return false;
    }
    return json_take_mark(cursor, ':') || json_fail(cursor, "a colon was expected after the key");
}

/* Gets to the next value of the open list or map. */
KERNEL bool begin_member(Reader *reader, const bool visiting, const bool wide) {
    Level *level = reader->level;
    reader->path = NULL;
    if (level->closer == '}')
        return read_key(reader, visiting, wide);
    if (!visiting && level->scope)
        step_to(reader, json_paths_item(reader->splitter, level->scope, ++level->items));
    return true;
}

KERNEL bool end_value(Reader *reader, const char *start, const bool visiting) {
    if (visiting && depth_of(reader) <= reader->visit_depth) {
        Value value = json_value(&reader->cursor, start, reader->scratch);
        return reader->visit(reader->context, JSON_SCALAR, &value);
    }
    if (!visiting && RARELY(reader->learning))
        skeleton_add(&reader->splitter->skeleton, start, reader->cursor.at,
                     reader->path ? reader->path->fields : NULL);
    if (!visiting && reader->path && reader->path->fields)
        fields_set(&reader->splitter->base.splitter, reader->path->fields,
                   json_value(&reader->cursor, start, reader->scratch));
    return true;
}

KERNEL bool open_level(Reader *reader, const bool visiting) {
    size_t depth = depth_of(reader);
    if (RARELY(depth == JSON_MAX_DEPTH))
        return json_fail(&reader->cursor, too_deep);
    const char *start = reader->cursor.at++;
    JsonPath *path = reader->path;
    *++reader->level = (Level){start, path, path && path->child ? path : NULL, 0, *start == '{' ? '}' : ']'};
    return !visiting || depth >= reader->visit_depth ||
           reader->visit(reader->context, *start == '{' ? JSON_OPEN_MAP : JSON_OPEN_LIST, NULL);
}

KERNEL bool close_level(Reader *reader, const bool visiting) {
    const Level *closed = reader->level--;
    if (visiting && depth_of(reader) < reader->visit_depth)
        return reader->visit(reader->context, JSON_CLOSE, NULL);
    reader->path = closed->path;
    return end_value(reader, closed->start, visiting);
}

/* Closes all that ends after a value, and takes the comma. False at the document's end too. */
KERNEL bool find_comma(Reader *reader, const bool visiting) {
    JsonCursor *cursor = &reader->cursor;
    while (reader->level != reader->document) {
        char closer = reader->level->closer;
        if (json_take_mark(cursor, ','))
            return true;
        if (RARELY(!json_take_byte(cursor, closer)))
            return json_fail(cursor, closer == '}' ? "a comma or a closing brace was expected"
                                                   : "a comma or a closing bracket was expected");
        if (!close_level(reader, visiting))
            return false;
    }
    json_skip_space(cursor);
    return json_fail(cursor, cursor->at < cursor->end ? "more text follows the JSON value" : NULL);
}

/* Reads on until a member of a list or map is due. */
KERNEL bool read_value(Reader *reader, const bool visiting, const bool wide) {
    JsonCursor *cursor = &reader->cursor;
    bool is_string = json_take_mark(cursor, '"');
    const char *start = cursor->at - is_string;
    if (is_string) {
        if (!json_take_string(cursor, wide) || !end_value(reader, start, visiting))
            return false;
    } else if (start < cursor->end && (*start == '{' || *start == '[')) {
        if (!open_level(reader, visiting))
            return false;
        if (!json_take_mark(cursor, reader->level->closer))
            return true;
        if (!close_level(reader, visiting))
            return false;
    } else if (!json_take_bare(cursor) || !end_value(reader, start, visiting)) {
        return false;
    }
    return find_comma(reader, visiting);
}

/* Returns the problem, if any. */
KERNEL const char *read_document(Reader reader, const char *text, size_t length, size_t *stopped_at,
                                 const bool visiting, const bool wide) {
    Level levels[JSON_MAX_DEPTH + 1];
    reader.level = reader.document = levels;
    reader.cursor = json_cursor(text, length);
    while (read_value(&reader, visiting, wide) && begin_member(&reader, visiting, wide))
        continue;
    *stopped_at = (size_t)(reader.cursor.at - text);
    return reader.cursor.problem;
}

static SplitResult conclude(Splitter *splitter, const char *problem) {
    splitter->problem = problem;
    return !problem ? SPLIT_MATCH : problem == too_deep ? SPLIT_GAVE_UP : SPLIT_NO_MATCH;
}

KERNEL SplitResult split(Splitter *splitter, const char *text, size_t length, Arena *scratch,
                         const bool wide) {
    JsonSplitter *self = (JsonSplitter *)splitter;
    Reader reader = {.scratch = scratch, .path = &self->root, .splitter = self};
    self->text++;
    fields_clear(splitter);
    if ((reader.learning = self->skeleton.wants_lesson))
        skeleton_begin(&self->skeleton, text);
    const char *problem = read_document(reader, text, length, &splitter->stopped_at, false, wide);
    if (reader.learning)
        skeleton_end(&self->skeleton, text + length, !problem);
    return conclude(splitter, problem);
}

static SplitResult split_portable(Splitter *splitter, const char *text, size_t length, Arena *scratch) {
    return split(splitter, text, length, scratch, false);
}

WIDE static SplitResult split_wide(Splitter *splitter, const char *text, size_t length, Arena *scratch) {
    return split(splitter, text, length, scratch, true);
}

static uint32_t split_many(Splitter *splitter, const Value *texts, size_t count, Value *rows) {
    bool wide = splitter->split == split_wide;
    return skeleton_fit(&((JsonSplitter *)splitter)->skeleton, texts, count, rows, splitter->count, wide);
}

static const char *walk_portable(const Reader *reader, const char *text, size_t length, size_t *stopped_at) {
    return read_document(*reader, text, length, stopped_at, true, false);
}

WIDE static const char *walk_wide(const Reader *reader, const char *text, size_t length, size_t *stopped_at) {
    return read_document(*reader, text, length, stopped_at, true, true);
}

const char *json_walk(const char *text, size_t length, Arena *scratch, JsonVisitor visit, void *context,
                      size_t *stopped_at) {
    Reader reader = {.scratch = scratch, .visit = visit, .context = context, .visit_depth = SIZE_MAX};
    const char *problem = (vector_available() ? walk_wide : walk_portable)(&reader, text, length, stopped_at);
    return scratch->failed ? "out of memory" : problem;
}

typedef struct {
    EntryVisitor visit;
    void *context;
    Value key;
    bool opened;
} Entries;

static bool visit_entry(void *context, JsonEvent event, const Value *value) {
    Entries *self = context;
    if (event == JSON_KEY) {
        self->key = *value;
    } else if (event != JSON_SCALAR) {
        self->opened = true;
    } else {
        if (self->key.type == VALUE_INT)
            self->key.integer++;
        return self->opened && self->visit(self->context, &self->key, value);
    }
    return true;
}

static SplitResult entries(Splitter *splitter, const char *text, size_t length, Arena *scratch,
                           EntryVisitor visit, void *context) {
    Entries self = {visit, context, value_int(0), false};
    Reader reader = {.scratch = scratch, .visit = visit_entry, .context = &self, .visit_depth = 1};
    bool wide = splitter->split == split_wide;
    const char *problem = (wide ? walk_wide : walk_portable)(&reader, text, length, &splitter->stopped_at);
    if (!problem && !self.opened)
        return split_refuse(splitter, "the JSON value is neither a map nor a list", 0);
    return conclude(splitter, problem);
}

Splitter *json_splitter(const char *const *paths, size_t count, bool fold_case, bool wide) {
    Splitter *splitter = (Splitter *)json_paths_new(paths, count, fold_case);
    if (splitter) {
        splitter->split = wide ? split_wide : split_portable;
        splitter->split_many = split_many;
        splitter->many_miss_some = true;
        splitter->entries = entries;
    }
    return splitter;
}
