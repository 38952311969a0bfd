/* Somewhere that output goes: a host's writer or record reader, or a file being replaced. */
#ifndef MOONSIFT_OUTLET_H
#define MOONSIFT_OUTLET_H

#include "engine/courier.h"
#include "script/script.h"
#include "value/buffer.h"

typedef struct {
    moonsift_writer write;
    void *context;
    const char *path; /* of a file, whose writer returns an errno */
    bool takes_records;
    Buffer batch;
    bool may_overlap;
    Courier *courier; /* from a large spool on, until everything is to be out */
} Outlet;

void bind_outlet(lua_State *lua);
void push_outlet(lua_State *lua, moonsift_writer write, void *context);
Outlet *check_outlet(lua_State *lua, int index);

/* Raises if the bytes are not taken. */
void outlet_write(lua_State *lua, const Outlet *outlet, const char *bytes, size_t length);

#endif
