# Finds the libraries. What is cached has a prefix, so that it cannot meet a parent project's own Lua.
#
#   dependency_includes  their headers
#   dependency_files     what to link, as paths; dependency_flags is the same for another machine
#   lua_archive          Lua's static library, if it is used in place of the shared one
#   library_lua_archive  a copy of that which can go into a shared library
#   command_archives     the static libraries that the command takes in place of shared ones
include(CheckCSourceCompiles)
find_package(Threads REQUIRED)
find_package(BZip2 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_search_module(MOONSIFT_LUA REQUIRED IMPORTED_TARGET lua5.4 lua-5.4 lua54 lua>=5.4)
# SQLite before 3.32 lacks the settings that make a foreign store safe to open, and takes only 999 parameters.
pkg_check_modules(MOONSIFT_NEEDS REQUIRED libpcre2-8>=10.30 libisal>=2.24 libzstd>=1.4 liblzma sqlite3>=3.32)
pkg_check_modules(MOONSIFT_XXHASH REQUIRED libxxhash)

set(dependency_includes ${MOONSIFT_LUA_INCLUDE_DIRS} ${MOONSIFT_NEEDS_INCLUDE_DIRS} ${MOONSIFT_XXHASH_INCLUDE_DIRS}
                        ${BZIP2_INCLUDE_DIRS})
set(dependency_files ${MOONSIFT_NEEDS_LINK_LIBRARIES} ${BZIP2_LIBRARIES} -lpthread -ldl -lm)
set(dependency_flags ${MOONSIFT_NEEDS_LDFLAGS} -lbz2 -lpthread -ldl -lm)

# The archive that lies beside a shared library, if there is one.
function(moonsift_find_archive result name_pattern)
  list(FILTER ARGN INCLUDE REGEX "/lib${name_pattern}[^/]*\\.(so|a)$")
  string(REGEX REPLACE "\\.so$" ".a" archive "${ARGN}")
  if(EXISTS "${archive}")
    set(${result} ${archive} PARENT_SCOPE)
  else()
    set(${result} "" PARENT_SCOPE)
  endif()
endfunction()

foreach(name sqlite3 pcre2-8 zstd lzma bz2)
  moonsift_find_archive(archive ${name} ${dependency_files})
  list(APPEND command_archives ${archive})
endforeach()
moonsift_find_archive(lua_archive lua ${MOONSIFT_LUA_LINK_LIBRARIES})

# See core/script/no_streams.c.
function(moonsift_try_lua_in_library)
  execute_process(COMMAND ${CMAKE_OBJCOPY} --redefine-sym stdin=no_stdin --redefine-sym stdout=no_stdout
                          --redefine-sym stderr=no_stderr ${lua_archive} ${library_lua_archive})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${lua_archive})
  set(CMAKE_REQUIRED_FLAGS -fPIC)
  set(CMAKE_REQUIRED_LINK_OPTIONS -shared -Wl,--exclude-libs,ALL)
  set(CMAKE_REQUIRED_LIBRARIES ${library_lua_archive})
  check_c_source_compiles(
    "#include \"${PROJECT_SOURCE_DIR}/core/script/no_streams.c\"
     int luaopen_base(void *);
     int main(void) { return luaopen_base(0); }"
    MOONSIFT_LUA_ARCHIVE_FITS)
endfunction()

set(library_lua_archive ${PROJECT_BINARY_DIR}/libstreamless_lua.a)
if(MOONSIFT_OWN_LUA AND lua_archive)
  moonsift_try_lua_in_library()
endif()
if(NOT (MOONSIFT_OWN_LUA AND lua_archive AND MOONSIFT_LUA_ARCHIVE_FITS))
  message(STATUS "moonsift: using the shared Lua library; a host with another Lua needs the static one")
  set(lua_archive "")
  set(library_lua_archive "")
  list(PREPEND dependency_files ${MOONSIFT_LUA_LINK_LIBRARIES})
  list(PREPEND dependency_flags ${MOONSIFT_LUA_LDFLAGS})
endif()
