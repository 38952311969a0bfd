cmake_minimum_required(VERSION 4.4)
project(examples C)

# With -DMOONSIFT_URL=..., builds moonsift from that git repository. Otherwise finds an installed one.
if(MOONSIFT_URL)
  include(FetchContent)
  FetchContent_Declare(moonsift GIT_REPOSITORY ${MOONSIFT_URL} GIT_TAG main)
  FetchContent_MakeAvailable(moonsift)
else()
  find_package(moonsift 0.1 REQUIRED)
endif()

add_executable(top top.c)
target_link_libraries(top PRIVATE moonsift::moonsift)

add_executable(daemon daemon.c)
target_link_libraries(daemon PRIVATE moonsift::static)
