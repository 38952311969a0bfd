/* A program is a graph of nodes that graph.lua compiled from patterns, fields and expressions. A node is
 * worked out when something first asks for it, and at most once per record. */
#ifndef MOONSIFT_PROGRAM_H
#define MOONSIFT_PROGRAM_H

#include "engine/reading.h"
#include "store/table.h"

typedef struct Program Program;
typedef struct Node Node;

/* Returns the node's value, which usually is node->own. */
typedef const Value *(*Operation)(Program *program, Node *node);

struct Node {
    uint64_t round; /* `value` holds in rounds up to this one */
    const Value *value;
    Value own;
    Operation operation;
    Node **inputs; /* a NULL input of a call is the format's state */
    int input_count;
    int number;        /* what the operation says it is: an index, a variant, a reference */
    const char *label; /* what to say when it goes wrong */
    Splitter *splitter;
    const FieldType *type;
    const Value *nulls; /* the spellings of null that a conversion knows; `constant` is what they give */
    size_t null_count;
    uint64_t null_lengths; /* a bit for each of their lengths, modulo 64 */
    Value constant;
    int held;    /* a reference to its Lua function, or to the name of the member that it reads */
    Table *memo; /* results by arguments, for a pure function */
};

struct Program {
    uint64_t round;
    Reading *reading;
    lua_State *lua;
    Node *nodes;
    size_t count;
    Arena memory;
    int record; /* the stack index of an emitted record */
    /* The row of a finished table that is being read, and whether a value read from it was an estimate. */
    const Table *table;
    Row *row;
    bool estimated;
};

static inline const Value *evaluate(Program *program, Node *node) {
    if (node->round < program->round) {
        node->value = node->operation(program, node);
        node->round = program->round;
    }
    return node->value;
}

static inline const Value *node_gives(Node *node, Value value) {
    node->own = value;
    return &node->own;
}

static inline const Value *node_input(Program *program, const Node *node, int index) {
    return evaluate(program, node->inputs[index]);
}

/* Returns the type of what it pushes, which is nil for a node that holds nothing. */
static inline int push_held(const Program *program, const Node *node) {
    return lua_rawgeti(program->lua, LUA_REGISTRYINDEX, node->held);
}

typedef struct {
    const char *name;
    Operation operation;
} NamedOperation;

/* Each ends with a NULL name. */
extern const NamedOperation FIELD_OPERATIONS[], EXPRESSION_OPERATIONS[];
Operation find_operation(lua_State *lua, const char *name);

/* Builds the program from the list of nodes at `index`, which must outlive it. On an error, still free it. */
void program_build(Program *program, lua_State *lua, int index);
void program_free(Program *program);

/* The node that a member or an item of the table at `index` names by number; NULL if it is absent. */
Node *program_member(Program *program, int index, const char *name);
Node **program_list(Program *program, int index, const char *name, size_t *count);

/* Zeroed memory that lives as long as the program. */
void *program_take(Program *program, size_t count, size_t size);

#endif
