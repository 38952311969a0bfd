/* Splitters for Lua, built from the descriptions that patterns.lua makes. */
#include "scan/json.h"
#include "scan/pairs.h"
#include "scan/regex.h"
#include "scan/template.h"
#include "scan/vector.h"
#include "script/bindings.h"

static const char SPLITTER[] = "splitter";

Splitter *check_splitter(lua_State *lua, int index) {
    return *(Splitter **)luaL_checkudata(lua, index, SPLITTER);
}

/* The owner comes before the splitter, so that no error can leak one. */
static Splitter **new_owner(lua_State *lua) {
    return (Splitter **)new_object(lua, SPLITTER, sizeof(Splitter *));
}

static void *temporary(lua_State *lua, size_t count, size_t size) {
    return memset(lua_newuserdatauv(lua, count * size, 0), 0, count * size);
}

static char member_byte(lua_State *lua, int table, const char *name) {
    const char *string = member_string(lua, table, name);
    return (char)(string ? string[0] : '\0');
}

static void read_step(lua_State *lua, int table, TemplateStep *step) {
    static const char *const kinds[] = {"nothing", "until", "run", "any run", "end", NULL};
    step->kind = (StepKind)member_option(lua, table, "kind", kinds);
    size_t length = 0;
    if (lua_getfield(lua, table, "type") != LUA_TNIL)
        step->type = *check_type(lua, -1);
    lua_getfield(lua, table, "members");
    const char *members = lua_tolstring(lua, -1, &length);
    while (length--)
        step->members[(uint8_t)members[length]] = true;
    lua_getfield(lua, table, "literal");
    const char *literal = lua_tolstring(lua, -1, &length);
    step->literal = value_text(literal, length);
    lua_settop(lua, table - 1);
}

static int new_template(lua_State *lua) {
    size_t count = lua_rawlen(lua, 1);
    TemplateStep *steps = temporary(lua, count, sizeof *steps);
    for (size_t i = 0; i < count; i++) {
        lua_rawgeti(lua, 1, (lua_Integer)i + 1);
        read_step(lua, lua_gettop(lua), &steps[i]);
    }
    Splitter **owner = new_owner(lua);
    *owner = script_need(lua, template_splitter(steps, count, script_of(lua)->wide));
    return 1;
}

/* regex(text): the splitter and its groups by name, or nil, what is wrong and the byte where. */
static int new_regex(lua_State *lua) {
    size_t length, group;
    const char *pattern = luaL_checklstring(lua, 1, &length), *name;
    RegexError error;
    Splitter **owner = new_owner(lua);
    *owner = regex_splitter(pattern, length, &error);
    if (!*owner && !error.message[0])
        script_no_memory(lua);
    if (!*owner) {
        luaL_pushfail(lua);
        lua_pushstring(lua, error.message);
        lua_pushinteger(lua, (lua_Integer)error.offset + 1);
        return 3;
    }
    lua_newtable(lua);
    for (size_t i = 0; (name = regex_group_name(*owner, i, &group)); i++) {
        if (lua_getfield(lua, -1, name) != LUA_TNIL) { /* (?J) allows that, but a field has one group */
            luaL_pushfail(lua);
            lua_pushfstring(lua, "two groups are named `%s`; put the alternatives in (?|...) to share one",
                            name);
            lua_pushinteger(lua, 1);
            return 3;
        }
        lua_pushinteger(lua, (lua_Integer)group);
        lua_setfield(lua, -3, name);
        lua_pop(lua, 1);
    }
    return 2;
}

static const char **check_names(lua_State *lua, int list) {
    size_t count = lua_rawlen(lua, list);
    const char **names = (const char **)temporary(lua, count, sizeof *names);
    for (size_t i = 0; i < count; i++) {
        luaL_argcheck(lua, lua_rawgeti(lua, list, (lua_Integer)i + 1) == LUA_TSTRING, list,
                      "a name is not text");
        names[i] = lua_tostring(lua, -1);
        lua_pop(lua, 1);
    }
    return names;
}

/* json(paths) */
static int new_json(lua_State *lua) {
    bool fold_case = member_flag(lua, 2, "any_case");
    const char **paths = check_names(lua, 1);
    Splitter **owner = new_owner(lua);
    *owner = script_need(lua, json_splitter(paths, lua_rawlen(lua, 1), fold_case, script_of(lua)->wide));
    return 1;
}

/* pairs(keys, style) */
static int new_pairs(lua_State *lua) {
    static const char *const quotes[] = {"none", "json", "plain", NULL};
    PairStyle style = {.separator = member_byte(lua, 2, "separator"),
                       .assign = member_byte(lua, 2, "assign"),
                       .quotes = (PairQuotes)member_option(lua, 2, "quotes", quotes),
                       .fold_case = member_flag(lua, 2, "any_case"),
                       .lone_keys = member_flag(lua, 2, "lone_keys")};
    const char **keys = check_names(lua, 1);
    Splitter **owner = new_owner(lua);
    *owner = script_need(lua, pairs_splitter(&style, keys, lua_rawlen(lua, 1), script_of(lua)->wide));
    return 1;
}

DelimitedStyle check_delimited_style(lua_State *lua, int index) {
    DelimitedStyle style = {.quote = member_byte(lua, index, "quote"),
                            .escapes = member_flag(lua, index, "escapes"),
                            .least = (size_t)member_integer(lua, index, "least", 0),
                            .most = (size_t)member_integer(lua, index, "most", LUA_MAXINTEGER)};
    const char *separator = member_string(lua, index, "separator");
    if (!separator || !*separator || strlen(separator) >= SEPARATOR_SIZE)
        script_raise(lua, MOONSIFT_USAGE, "a separator has 1 to %d bytes", SEPARATOR_SIZE - 1);
    memcpy(style.separator, separator, strlen(separator));
    return style;
}

/* delimited(columns, style) */
static int new_delimited(lua_State *lua) {
    DelimitedStyle style = check_delimited_style(lua, 2);
    size_t count = lua_rawlen(lua, 1), *columns = temporary(lua, count, sizeof *columns);
    for (size_t i = 0; i < count; i++) {
        lua_rawgeti(lua, 1, (lua_Integer)i + 1);
        columns[i] = (size_t)lua_tointeger(lua, -1) - 1;
        lua_pop(lua, 1);
    }
    Splitter **owner = new_owner(lua);
    *owner = script_need(lua, delimited_splitter(&style, columns, count, script_of(lua)->wide));
    return 1;
}

/* Leaves the table on top for a match; else pushes nil, any more to say, and the byte where matching stopped.
 */
static int finish_split(lua_State *lua, const Splitter *splitter, SplitResult result, ArenaMark mark) {
    Script *script = script_of(lua);
    if (script->scratch.failed)
        script_no_memory(lua);
    arena_rewind(&script->scratch, mark);
    if (result == SPLIT_MATCH)
        return 1;
    if (result == SPLIT_GAVE_UP && !splitter->entries)
        script_raise(lua, MOONSIFT_LIMIT, "%s: %s", script->rule, splitter->problem);
    luaL_pushfail(lua);
    lua_pushstring(lua, splitter->problem);
    lua_pushinteger(lua, (lua_Integer)splitter->stopped_at + 1);
    return 3;
}

/* splitter:split(text, keys): a table with field i under keys[i], where that is not false. */
static int split(lua_State *lua) {
    Splitter *splitter = check_splitter(lua, 1);
    Arena *scratch = &script_of(lua)->scratch;
    ArenaMark mark = arena_mark(scratch);
    Value text = check_text(lua, 2);
    SplitResult result = splitter->split(splitter, text.text, text.length, scratch);
    if (result == SPLIT_MATCH)
        lua_createtable(lua, 0, (int)splitter->count);
    for (size_t i = 0; result == SPLIT_MATCH && i < splitter->count; i++) {
        if (lua_rawgeti(lua, 3, (lua_Integer)i + 1) <= LUA_TBOOLEAN) {
            lua_pop(lua, 1);
            continue;
        }
        push_value(lua, &splitter->fields[i]);
        lua_rawset(lua, -3);
    }
    return finish_split(lua, splitter, result, mark);
}

enum { ENTRIES = 5, SPELLINGS = 6, BYTES_PER_ENTRY = 32, MOST_EXPECTED = 1024 };

typedef struct {
    lua_State *lua;
    bool folds, numbers;
} Gathering;

static void push_lower_case(lua_State *lua, Value key) {
    char *lower = script_need(lua, arena_take(&script_of(lua)->scratch, key.length + VECTOR_SIZE));
    for (size_t at = 0; at < key.length; at += VECTOR_SIZE) {
        char block[VECTOR_SIZE]; /* texts are padded, so whole blocks will do, and become vectors */
        memcpy(block, key.text + at, sizeof block);
        for (size_t i = 0; i < sizeof block; i++)
            lower[at + i] = (char)(block[i] | ((uint8_t)(block[i] - 'A') < 26 ? 0x20 : 0));
    }
    lua_pushlstring(lua, lower, key.length);
}

static bool set_entry(void *context, const Value *key, const Value *value) {
    const Gathering *gathering = context;
    lua_State *lua = gathering->lua;
    if (gathering->folds && key->type == VALUE_TEXT) {
        push_lower_case(lua, *key);
        lua_pushvalue(lua, -1);
        push_value(lua, key);
        lua_rawset(lua, SPELLINGS);
    } else {
        push_value(lua, key);
    }
    Value number;
    bool is_number = gathering->numbers && value_to_number(value, &number) && value_is_number(&number);
    push_value(lua, is_number ? &number : value);
    lua_rawset(lua, ENTRIES);
    return true;
}

/* splitter:entries(text, fold, numbers): a table of every entry. If it is to fold, the keys are in lower
 * case, and a second table has each one's spelling. */
static int entries(lua_State *lua) {
    Splitter *splitter = check_splitter(lua, 1);
    Arena *scratch = &script_of(lua)->scratch;
    ArenaMark mark = arena_mark(scratch);
    Value text = check_text(lua, 2);
    Gathering gathering = {lua, lua_toboolean(lua, 3), lua_toboolean(lua, 4)};
    int expected =
        text.length < MOST_EXPECTED * BYTES_PER_ENTRY ? (int)text.length / BYTES_PER_ENTRY : MOST_EXPECTED;
    lua_settop(lua, ENTRIES - 1);
    for (int i = 0; i <= gathering.folds; i++)
        lua_createtable(lua, 0, expected);
    SplitResult result = splitter->entries(splitter, text.text, text.length, scratch, set_entry, &gathering);
    return finish_split(lua, splitter, result, mark) + (gathering.folds && result == SPLIT_MATCH);
}

/* splitter:seen(i): whether any text had field i. */
static int seen(lua_State *lua) {
    const Splitter *splitter = check_splitter(lua, 1);
    size_t index = (size_t)luaL_checkinteger(lua, 2) - 1;
    lua_pushboolean(lua, index < splitter->count && (!splitter->seen || splitter->seen[index]));
    return 1;
}

static int close_splitter(lua_State *lua) {
    Splitter **owner = (Splitter **)luaL_checkudata(lua, 1, SPLITTER);
    if (*owner)
        (*owner)->destroy(*owner);
    *owner = NULL;
    return 0;
}

void bind_splitters(lua_State *lua) {
    static const luaL_Reg methods[] = {
        {"split", split}, {"entries", entries}, {"seen", seen}, {"close", close_splitter}, {NULL, NULL}};
    static const luaL_Reg functions[] = {{"template", new_template},   {"regex", new_regex},
                                         {"json", new_json},           {"pairs", new_pairs},
                                         {"delimited", new_delimited}, {NULL, NULL}};
    define_class(lua, SPLITTER, methods);
    luaL_setfuncs(lua, functions, 0);
    char version[REGEX_VERSION_SIZE];
    regex_version(version);
    lua_pushfstring(lua, "%s, PCRE2 %s", LUA_RELEASE, version);
    lua_setfield(lua, -2, "libraries");
}
