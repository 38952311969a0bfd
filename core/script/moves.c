#include "script/moves.h"

static void read_source(lua_State *lua, Move *move, const char *text, const Layout *from,
                        const char *const *sources) {
    if (strcmp(text, "#") == 0) {
        move->source = -1;
        return;
    }
    for (int i = 0; sources[i]; i++) {
        size_t length = strlen(sources[i]);
        if (strncmp(text, sources[i], length) == 0 && text[length] == '.') {
            move->source = i;
            text += length + 1;
            break;
        }
    }
    move->from = layout_slot(lua, from, text);
    move->same = move->from.type == move->to.type && move->from.size == move->to.size;
}

static void add_move(Moves *moves, Move move) {
    Move *last = &moves->moves[moves->count ? moves->count - 1 : 0];
    if (last->same && move.same && last->source == move.source &&
        last->from.offset + last->to.size == move.from.offset &&
        last->to.offset + last->to.size == move.to.offset)
        last->to.size += move.to.size;
    else
        moves->moves[moves->count++] = move;
}

Moves moves_read(lua_State *lua, int index, const Layout *from, const Layout *to, const char *const *sources,
                 bool by_name) {
    Moves moves = {};
    bool given = !lua_isnoneornil(lua, index);
    if (given) {
        luaL_checktype(lua, index, LUA_TTABLE);
        for (lua_pushnil(lua); lua_next(lua, index); lua_pop(lua, 1))
            layout_slot(lua, to, lua_type(lua, -2) == LUA_TSTRING ? lua_tostring(lua, -2) : "?");
    }
    for (size_t i = 0; i < to->count; i++) {
        const char *name = to->names[i], *text = by_name && layout_find(from, name) ? name : NULL;
        int top = lua_gettop(lua);
        if (given && lua_getfield(lua, index, name) != LUA_TNIL)
            text = luaL_tolstring(lua, -1, NULL);
        if (text) {
            Move move = {.to = to->slots[i]};
            read_source(lua, &move, text, from, sources);
            add_move(&moves, move);
        }
        lua_settop(lua, top);
    }
    return moves;
}

static inline void copy_each(const Move *move, const MoveBatch *batch, size_t size) {
    const char *const *sources = batch->sources[move->source];
    for (size_t i = 0, count = batch->count, to = move->to.offset, from = move->from.offset; i < count; i++)
        copy_bytes(batch->targets[i] + to, sources[i] + from, size);
}

static void number_each(lua_State *lua, const Move *move, const MoveBatch *batch) {
    const Slot to = move->to;
    bool is_wide_integer = (to.type == SLOT_INT || to.type == SLOT_UNSIGNED) && to.size >= sizeof(int32_t);
    for (size_t i = 0; i < batch->count; i++) {
        if (is_wide_integer && batch->numbers[i] <= INT32_MAX)
            slot_set_bits(&to, batch->targets[i], batch->numbers[i]);
        else
            slot_store(lua, &to, batch->targets[i], value_int(batch->numbers[i]));
    }
}

static void convert_each(lua_State *lua, const Move *move, const MoveBatch *batch) {
    for (size_t i = 0; i < batch->count; i++)
        slot_store(lua, &move->to, batch->targets[i],
                   slot_value(&move->from, batch->sources[move->source][i]));
}

/* The commonest sizes are constants, so that each gets a loop with no branch. */
void moves_apply(lua_State *lua, const Moves *moves, MoveBatch *batch) {
    for (const Move *move = moves->moves; move < moves->moves + moves->count; move++) {
        if (move->source < 0)
            number_each(lua, move, batch);
        else if (!move->same)
            convert_each(lua, move, batch);
        else if (move->to.size == 4)
            copy_each(move, batch, 4);
        else if (move->to.size == 8)
            copy_each(move, batch, 8);
        else
            copy_each(move, batch, move->to.size);
    }
    batch->count = 0;
}
