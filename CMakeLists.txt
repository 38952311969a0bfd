cmake_minimum_required(VERSION 3.18)

file(STRINGS include/moonsift.h version_line REGEX "define MOONSIFT_VERSION ")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(moonsift VERSION ${version} LANGUAGES C DESCRIPTION "An analyzer for what a cluster leaves behind")

string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" top_level)
if(top_level AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
option(MOONSIFT_TESTS "Build the C tests" OFF)
option(MOONSIFT_WERROR "Treat warnings as errors" OFF)
set(MOONSIFT_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined or thread")

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64)
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -fno-plt)
if(MOONSIFT_WERROR)
  add_compile_options(-Werror)
endif()
if(MOONSIFT_SANITIZE)
  add_compile_options(-fsanitize=${MOONSIFT_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${MOONSIFT_SANITIZE})
endif()

find_package(Threads REQUIRED)
find_package(BZip2 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_search_module(LUA REQUIRED IMPORTED_TARGET lua5.4 lua-5.4 lua54 lua>=5.4)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET libpcre2-8 libisal libzstd liblzma)
pkg_check_modules(XXHASH REQUIRED libxxhash)
pkg_check_modules(SQLITE REQUIRED sqlite3)

# Each shared library adds to every start of the command, so the archive is linked where there is one.
find_library(SQLITE_ARCHIVE NAMES libsqlite3.a sqlite3 HINTS ${SQLITE_LIBRARY_DIRS} ${SQLITE_LIBDIR})

# The core's Lua and the shipped rules are built into the library.
file(GLOB_RECURSE embedded_files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} core/*.lua rules/*)
list(TRANSFORM embedded_files PREPEND ${PROJECT_SOURCE_DIR}/ OUTPUT_VARIABLE embedded_paths)
add_executable(moonsift_embed core/script/embed.c)
target_link_libraries(moonsift_embed PRIVATE PkgConfig::LUA)
add_custom_command(
  OUTPUT embedded.c
  COMMAND moonsift_embed embedded.c ${PROJECT_SOURCE_DIR} ${embedded_files}
  DEPENDS moonsift_embed ${embedded_paths}
  COMMENT "Embedding Lua")

file(GLOB core_sources CONFIGURE_DEPENDS core/*/*.c)
list(FILTER core_sources EXCLUDE REGEX "core/cli/|core/script/embed\\.c")
add_library(moonsift_static STATIC ${core_sources} ${PROJECT_BINARY_DIR}/embedded.c)
set_target_properties(moonsift_static PROPERTIES OUTPUT_NAME moonsift)
target_include_directories(moonsift_static PUBLIC include PRIVATE core ${XXHASH_INCLUDE_DIRS} ${SQLITE_INCLUDE_DIRS})
target_link_libraries(moonsift_static PRIVATE PkgConfig::LUA PkgConfig::LIBRARIES BZip2::BZip2 ${SQLITE_ARCHIVE}
                                              Threads::Threads ${CMAKE_DL_LIBS} m)

file(GLOB cli_sources CONFIGURE_DEPENDS core/cli/*.c)
add_executable(moonsift_cli ${cli_sources})
set_target_properties(moonsift_cli PROPERTIES OUTPUT_NAME moonsift)
target_link_libraries(moonsift_cli PRIVATE moonsift_static)

if(MOONSIFT_TESTS)
  enable_testing()
  pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
  file(GLOB unit_tests CONFIGURE_DEPENDS tests/unit/test_*.c)
  foreach(source ${unit_tests})
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_include_directories(${name} PRIVATE core)
    target_link_libraries(${name} PRIVATE moonsift_static PkgConfig::CMOCKA PkgConfig::LUA PkgConfig::LIBRARIES)
    add_test(NAME ${name} COMMAND ${name})
  endforeach()
endif()
