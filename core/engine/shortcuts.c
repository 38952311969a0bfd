#include "engine/shortcuts.h"

#include "store/moments.h"

#include <math.h>

typedef struct {
    void *state;
    AccumulatorKind kind;
    size_t *bytes;
    Node *node; /* NULL for the constant */
    Value constant;
} Addition;

static Program *program_of(const Shortcuts *shortcuts) {
    return &shortcuts->worker->plan->emitted;
}

static bool varies(const Shortcuts *shortcuts, const Node *node) {
    return !node || shortcuts->varies[node - program_of(shortcuts)->nodes];
}

static const Slot *slot_of(const Shortcuts *shortcuts, const Node *node) {
    return &shortcuts->slots[node - program_of(shortcuts)->nodes];
}

static void *push_zeros(lua_State *lua, size_t size, size_t count) {
    return memset(push_scratch(lua, size, count + 1)->bytes, 0, size * count);
}

Shortcuts shortcuts_new(Worker *worker, const Route *route) {
    const Program *program = &worker->plan->emitted;
    lua_State *lua = program->lua;
    Shortcuts shortcuts = {.worker = worker,
                           .route = route,
                           .choose = find_operation(lua, "choose"),
                           .coalesce = find_operation(lua, "coalesce"),
                           .convert = find_operation(lua, "convert"),
                           .number = find_operation(lua, "number")};
    shortcuts.varies = push_zeros(lua, sizeof(bool), program->count);
    shortcuts.slots = push_zeros(lua, sizeof(Slot), program->count);
    shortcuts.additions = push_scratch(lua, sizeof(Addition), 0);
    shortcuts.ends = push_scratch(lua, sizeof(size_t), 0);
    *(size_t *)spool_extend(lua, shortcuts.ends) = 0;
    return shortcuts;
}

void shortcuts_vary(Shortcuts *shortcuts, const Node *member, const Slot *slot) {
    size_t index = (size_t)(member - program_of(shortcuts)->nodes);
    shortcuts->varies[index] = true;
    shortcuts->slots[index] = *slot;
}

static bool has_one_row(const Shortcuts *shortcuts, const Sink *sink) {
    bool one = sink->table >= 0 && !shortcuts->worker->tables[sink->table]->shape.keeps && !sink->time &&
               sink->most_rows >= LUA_MAXINTEGER && !(sink->filter && varies(shortcuts, sink->filter));
    for (size_t i = 0; one && i < sink->key_count; i++)
        one = !varies(shortcuts, sink->keys[i]);
    return one;
}

/* A node comes after its inputs. Rules' functions, and counting the undated, must happen for every record. */
bool shortcuts_possible(Shortcuts *shortcuts) {
    const Program *program = program_of(shortcuts);
    Operation dated = find_operation(program->lua, "dated");
    for (size_t i = 0; i < program->count; i++, lua_pop(program->lua, 1)) {
        const Node *node = &program->nodes[i];
        shortcuts->varies[i] |= push_held(program, node) == LUA_TFUNCTION;
        shortcuts->varies[i] |= node->operation == dated;
        for (int input = 0; input < node->input_count; input++)
            shortcuts->varies[i] |= varies(shortcuts, node->inputs[input]);
    }
    for (size_t i = 0; i < shortcuts->route->count; i++)
        if (!has_one_row(shortcuts, &shortcuts->route->sinks[i]))
            return false;
    return true;
}

static Node *simplify(const Shortcuts *shortcuts, Node *node);

static Node *simplify_choice(const Shortcuts *shortcuts, Node *node) {
    int i = 0;
    for (; i + 1 < node->input_count; i += 2) {
        if (simplify(shortcuts, node->inputs[i]))
            return node;
        if (value_is_true(node_input(program_of(shortcuts), node, i)))
            return simplify(shortcuts, node->inputs[i + 1]);
    }
    return i < node->input_count ? simplify(shortcuts, node->inputs[i]) : NULL;
}

static Node *simplify_coalescing(const Shortcuts *shortcuts, Node *node) {
    for (int i = 0; i < node->input_count; i++) {
        Node *input = simplify(shortcuts, node->inputs[i]);
        if (input)
            return i + 1 == node->input_count ? input : node;
        if (node_input(program_of(shortcuts), node, i)->type != VALUE_NULL)
            break;
    }
    return NULL;
}

static Node *simplify_conversion(const Shortcuts *shortcuts, Node *node) {
    Node *input = simplify(shortcuts, node->inputs[0]);
    if (!input)
        return NULL;
    SlotType type = slot_of(shortcuts, input)->type;
    bool kept = type && type != SLOT_TEXT && (!node->type || type_keeps_number(node->type, type == SLOT_INT));
    return kept ? input : node;
}

/* The simplest node with this one's value for the current key, or NULL if that value is always the same. */
static Node *simplify(const Shortcuts *shortcuts, Node *node) {
    if (!varies(shortcuts, node))
        return NULL;
    if (node->operation == shortcuts->choose)
        return simplify_choice(shortcuts, node);
    if (node->operation == shortcuts->coalesce)
        return simplify_coalescing(shortcuts, node);
    if (node->operation == shortcuts->convert || node->operation == shortcuts->number)
        return simplify_conversion(shortcuts, node);
    return node;
}

static void learn_sink(const Shortcuts *shortcuts, const Sink *sink) {
    Program *program = program_of(shortcuts);
    Table *table = shortcuts->worker->tables[sink->table];
    for (size_t i = 0; i < sink->key_count; i++)
        sink->key_values[i] = *evaluate(program, sink->keys[i]);
    Row *row = script_need(program->lua, table_row(table, sink->key_values));
    for (size_t i = 0; i < sink->argument_count; i++) {
        Addition addition = {row_state(table, row, i), table->shape.kinds[i], &table->bytes,
                             simplify(shortcuts, sink->arguments[i]), value_null()};
        if (!addition.node)
            addition.constant = *evaluate(program, sink->arguments[i]);
        if (value_has_text(&addition.constant))
            addition.constant.text =
                script_need(program->lua, arena_copy(&program->reading->script->scratch,
                                                     addition.constant.text, addition.constant.length));
        if (addition.node || addition.constant.type != VALUE_NULL)
            *(Addition *)spool_extend(program->lua, shortcuts->additions) = addition;
    }
}

void shortcuts_learn(Shortcuts *shortcuts) {
    Program *program = program_of(shortcuts);
    const Route *route = shortcuts->route;
    for (const Sink *sink = route->sinks; sink < route->sinks + route->count; sink++)
        if (!sink->filter || value_is_true(evaluate(program, sink->filter)))
            learn_sink(shortcuts, sink);
    *(size_t *)spool_extend(program->lua, shortcuts->ends) = shortcuts->additions->count;
}

static inline void add(lua_State *lua, const Addition *addition, const Value *value) {
    if (value->type == VALUE_NULL)
        return;
    if (addition->kind == ACCUMULATE_SUM)
        sum_add(addition->state, value);
    else if (!accumulator_add(addition->kind, addition->state, value, NULL, addition->bytes))
        script_no_memory(lua);
}

static void add_constant(lua_State *lua, const Addition *addition, size_t count) {
    if (addition->kind == ACCUMULATE_COUNT)
        *(int64_t *)addition->state += (int64_t)count;
    else if (addition->kind == ACCUMULATE_SUM && addition->constant.type == VALUE_INT)
        sum_merge(addition->state,
                  &(Sum){.integers = (WideInteger)addition->constant.integer * (int64_t)count,
                         .count = (int64_t)count});
    else
        while (count--)
            add(lua, addition, &addition->constant);
}

/* These two add nothing, and return false, where a null would spoil the result. */
static bool sum_doubles(Sum *sum, const Slot slot, const char *const *records, size_t count) {
    double reals[KEYS_AT_ONCE];
    for (size_t i = 0; i < count; i++)
        reals[i] = slot_real(&slot, records[i]);
    return sum_add_reals(sum, reals, count);
}

static inline bool add_extreme(lua_State *lua, const Addition *addition, const Slot slot,
                               const char *const *records, size_t count, const bool largest) {
    double best = largest ? -INFINITY : INFINITY;
    for (size_t i = 0; i < count; i++) {
        double real = slot_real(&slot, records[i]);
        best = (largest ? real > best : real < best) ? real : best;
    }
    Value extreme = value_float(best);
    add(lua, addition, &extreme);
    return extreme.type != VALUE_NULL;
}

static bool add_doubles(lua_State *lua, const Addition *addition, const Slot slot, const char *const *records,
                        size_t count) {
    switch (addition->kind) {
    case ACCUMULATE_SUM: return sum_doubles(addition->state, slot, records, count);
    case ACCUMULATE_MIN: return add_extreme(lua, addition, slot, records, count, false);
    case ACCUMULATE_MAX: return add_extreme(lua, addition, slot, records, count, true);
    default: return false;
    }
}

static void add_column(lua_State *lua, const Addition *addition, const Slot *slot, const char *const *records,
                       size_t count) {
    if (slot_is_double(slot) && add_doubles(lua, addition, double_slot(slot->offset), records, count))
        return;
    for (size_t i = 0; i < count; i++) {
        Value value = slot_value(slot, records[i]);
        add(lua, addition, &value);
    }
}

static const Addition *first_addition(const Shortcuts *shortcuts, size_t key) {
    return (const Addition *)shortcuts->additions->bytes + ((const size_t *)shortcuts->ends->bytes)[key];
}

/* A text needs padding, which the program gives it. */
static bool is_computed(const Shortcuts *shortcuts, const Addition *addition) {
    SlotType type = addition->node ? slot_of(shortcuts, addition->node)->type : SLOT_INT;
    return !type || type == SLOT_TEXT;
}

bool shortcuts_add_plain(const Shortcuts *shortcuts, size_t key, const char *const *records, size_t count) {
    lua_State *lua = program_of(shortcuts)->lua;
    bool more = false;
    shortcuts->worker->reading.tally.records += count;
    for (const Addition *addition = first_addition(shortcuts, key), *end = first_addition(shortcuts, key + 1);
         addition < end; addition++) {
        if (is_computed(shortcuts, addition))
            more = true;
        else if (addition->node)
            add_column(lua, addition, slot_of(shortcuts, addition->node), records, count);
        else
            add_constant(lua, addition, count);
    }
    return more;
}

void shortcuts_add_computed(const Shortcuts *shortcuts, size_t key) {
    Program *program = program_of(shortcuts);
    for (const Addition *addition = first_addition(shortcuts, key), *end = first_addition(shortcuts, key + 1);
         addition < end; addition++)
        if (is_computed(shortcuts, addition))
            add(program->lua, addition, evaluate(program, addition->node));
}
