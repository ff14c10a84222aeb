# The library and the tests of its kernels, for `./dev arm test`.
cmake_minimum_required(VERSION 4.4)
project(markova_arm LANGUAGES CXX)

# The linker drops the functions that no test reaches.
# -Wno-psabi silences notes on how GCC 9 passed arguments.
add_compile_options(-ffunction-sections -fdata-sections -Wno-psabi)
add_link_options(LINKER:--gc-sections)

cmake_path(SET root NORMALIZE "${PROJECT_SOURCE_DIR}/../..")
enable_testing()
set(MARKOVA_BUILD_TESTS ON)
# The cross compiler is the system's, which on Debian 12 is GCC 12.
set(markova_oldest_gcc 12)
add_subdirectory("${root}" markova EXCLUDE_FROM_ALL)

# A file tests kernels if it runs something on every vector target.
get_target_property(sources markova_tests SOURCES)
set(kept "")
foreach(source IN LISTS sources)
  cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY "${root}/tests")
  file(STRINGS "${source}" calls REGEX "on_every_target")
  if(calls OR NOT source MATCHES "_test\\.cpp$")
    list(APPEND kept "${source}")
  endif()
endforeach()
set_target_properties(markova_tests PROPERTIES SOURCES "${kept}" EXCLUDE_FROM_ALL OFF)
