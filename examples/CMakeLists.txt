# Builds against an installed Tracebay:
#   cmake -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build
cmake_minimum_required(VERSION 3.16)
project(tracebay-examples C)

find_package(tracebay 0.1 REQUIRED)

add_executable(embed embed.c)
target_link_libraries(embed PRIVATE tracebay::tracebay)

# A plugin takes the headers, and never links to the library.
add_library(rusage MODULE rusage.c)
set_target_properties(rusage PROPERTIES PREFIX "")
target_link_libraries(rusage PRIVATE tracebay::headers)
target_link_options(rusage PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/plugin.map")
