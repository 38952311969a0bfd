# The product with gcov's counters, and a command that also marks each line of Lua that it runs.
cmake_minimum_required(VERSION 4.4)
project(coverage C)

add_compile_options(-O1 --coverage)
add_link_options(--coverage)
set(MOONSIFT_TESTS ON CACHE BOOL "")
add_subdirectory(../.. product)
target_sources(moonsift_cli PRIVATE lua_lines.c)
target_include_directories(moonsift_cli PRIVATE ${MOONSIFT_LUA_INCLUDE_DIRS})
target_link_options(moonsift_cli PRIVATE LINKER:--wrap=lua_sethook)
