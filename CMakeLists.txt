cmake_minimum_required(VERSION 4.4)

file(STRINGS include/moonsift.h version_line REGEX "define MOONSIFT_VERSION ")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(moonsift VERSION ${version} LANGUAGES C DESCRIPTION "An analyzer for what a cluster leaves behind")

if(NOT (CMAKE_C_COMPILER_ID STREQUAL "GNU" AND CMAKE_C_COMPILER_VERSION VERSION_GREATER_EQUAL 16
        OR CMAKE_C_COMPILER_ID STREQUAL "Clang" AND CMAKE_C_COMPILER_VERSION VERSION_GREATER_EQUAL 22))
  message(FATAL_ERROR "moonsift needs GCC 16 or Clang 22, and ${CMAKE_C_COMPILER} is ${CMAKE_C_COMPILER_ID} "
                      "${CMAKE_C_COMPILER_VERSION}. Name another in CC, and start with an empty build folder.")
endif()

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
option(MOONSIFT_TESTS "Build the C tests" OFF)
option(MOONSIFT_INSTALL "Add rules to install and package" ${PROJECT_IS_TOP_LEVEL})
option(MOONSIFT_OWN_LUA "Link Lua in and hide it, if its static library allows that" ON)
set(MOONSIFT_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined or thread")

set(CMAKE_C_STANDARD 23)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF) # symbols can be made local only in machine code
add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64)
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -fno-plt -fno-lto)
if(MOONSIFT_SANITIZE)
  add_compile_options(-fsanitize=${MOONSIFT_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${MOONSIFT_SANITIZE})
endif()

include(scripts/packaging/dependencies.cmake)

# The core's Lua and the shipped rules are built into the library.
file(GLOB_RECURSE embedded_files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} core/*.lua rules/*)
list(TRANSFORM embedded_files PREPEND ${PROJECT_SOURCE_DIR}/ OUTPUT_VARIABLE embedded_paths)
add_executable(moonsift_embed core/script/embed.c)
target_compile_definitions(moonsift_embed PRIVATE STRIP_CORE=$<CONFIG:Release>)
target_link_libraries(moonsift_embed PRIVATE PkgConfig::MOONSIFT_LUA)
add_custom_command(
  OUTPUT embedded.c embedded.c.texts embedded.c.codes
  COMMAND moonsift_embed embedded.c ${PROJECT_SOURCE_DIR} ${embedded_files}
  DEPENDS moonsift_embed ${embedded_paths}
  COMMENT "Embedding Lua"
  VERBATIM)

file(GLOB core_sources CONFIGURE_DEPENDS core/*/*.c)
list(FILTER core_sources EXCLUDE REGEX "/core/cli/[^/]*$|/core/script/embed\\.c$")
add_library(moonsift_core OBJECT ${core_sources} ${PROJECT_BINARY_DIR}/embedded.c)
target_include_directories(moonsift_core PUBLIC include PRIVATE core ${dependency_includes})

# Each shared library adds to every start of the command, so it takes what it can from archives.
file(GLOB cli_sources CONFIGURE_DEPENDS core/cli/*.c)
add_executable(moonsift_cli ${cli_sources})
set_target_properties(moonsift_cli PROPERTIES OUTPUT_NAME moonsift)
target_link_libraries(moonsift_cli PRIVATE moonsift_core ${lua_archive} ${command_archives} ${dependency_files})
target_link_options(moonsift_cli PRIVATE LINKER:--as-needed)

# Both libraries are one object in which only the API is global, so that nothing in it, and no part of its Lua,
# can meet a name of the host's.
add_custom_command(
  OUTPUT sealed.o
  COMMAND ${CMAKE_C_COMPILER} -r -nostdlib -o joined.o $<TARGET_OBJECTS:moonsift_core> ${library_lua_archive}
  COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=moonsift_* joined.o sealed.o
  DEPENDS moonsift_core $<TARGET_OBJECTS:moonsift_core> ${lua_archive}
  COMMENT "Hiding all but the API"
  COMMAND_EXPAND_LISTS VERBATIM)
add_custom_target(moonsift_sealed DEPENDS sealed.o)
add_library(moonsift_shared SHARED ${PROJECT_BINARY_DIR}/sealed.o)
add_library(moonsift_static STATIC ${PROJECT_BINARY_DIR}/sealed.o)
foreach(library moonsift_shared moonsift_static)
  add_dependencies(${library} moonsift_sealed)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME moonsift LINKER_LANGUAGE C)
  target_include_directories(${library} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
endforeach()
set_target_properties(moonsift_shared PROPERTIES VERSION ${version} SOVERSION 0 EXPORT_NAME moonsift)
set_target_properties(moonsift_static PROPERTIES EXPORT_NAME static)
target_link_libraries(moonsift_shared PRIVATE ${dependency_files})
target_link_libraries(moonsift_static INTERFACE "$<BUILD_INTERFACE:${dependency_files}>"
                                                "$<INSTALL_INTERFACE:${dependency_flags}>")
add_library(moonsift::moonsift ALIAS moonsift_shared)
add_library(moonsift::static ALIAS moonsift_static)

# The module's own calls to Lua go to the interpreter that loads it.
file(GLOB module_sources CONFIGURE_DEPENDS core/cli/lua/*.c)
add_library(moonsift_lua MODULE ${module_sources})
set_target_properties(moonsift_lua PROPERTIES PREFIX "" OUTPUT_NAME moonsift LIBRARY_OUTPUT_DIRECTORY lua)
target_include_directories(moonsift_lua PRIVATE ${MOONSIFT_LUA_INCLUDE_DIRS})
target_link_libraries(moonsift_lua PRIVATE moonsift_shared Threads::Threads)

if(MOONSIFT_INSTALL)
  include(scripts/packaging/install.cmake)
endif()

if(MOONSIFT_TESTS)
  enable_testing()
  pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
  add_library(moonsift_inside STATIC $<TARGET_OBJECTS:moonsift_core>)
  target_include_directories(moonsift_inside INTERFACE include core ${dependency_includes})
  target_link_libraries(moonsift_inside INTERFACE ${lua_archive} ${dependency_files} PkgConfig::CMOCKA)
  file(GLOB unit_tests CONFIGURE_DEPENDS tests/unit/test_*.c)
  foreach(source ${unit_tests})
    cmake_path(GET source STEM name)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE moonsift_inside)
    add_test(NAME ${name} COMMAND ${name})
  endforeach()
endif()
