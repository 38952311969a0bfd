# libFuzzer targets; scripts/fuzz builds and runs them.
cmake_minimum_required(VERSION 3.18)
project(moonsift_fuzz LANGUAGES C)

set(MOONSIFT_SANITIZE "fuzzer-no-link,address,undefined" CACHE STRING "")
add_subdirectory(../.. moonsift EXCLUDE_FROM_ALL)

find_package(PkgConfig REQUIRED)
pkg_check_modules(NEEDED REQUIRED IMPORTED_TARGET lua5.4 libpcre2-8 libisal libzstd liblzma sqlite3)
file(GLOB targets CONFIGURE_DEPENDS fuzz_*.c)
foreach(source ${targets})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_compile_definitions(${name} PRIVATE _GNU_SOURCE)
  target_include_directories(${name} PRIVATE ../../core ../../include)
  target_compile_options(${name} PRIVATE -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer,address,undefined)
  target_link_libraries(${name} PRIVATE moonsift_core PkgConfig::NEEDED bz2 m)
endforeach()
