# Only tests/arm sets this, for a cross compiler that is older than the native one.
if(NOT DEFINED markova_oldest_gcc)
  set(markova_oldest_gcc 16)
endif()
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  message(WARNING "Markova is tested only with GCC, but the compiler is ${CMAKE_CXX_COMPILER_ID}.")
elseif(CMAKE_CXX_COMPILER_VERSION VERSION_LESS markova_oldest_gcc)
  message(FATAL_ERROR
    "Markova needs GCC ${markova_oldest_gcc} or later, but ${CMAKE_CXX_COMPILER} is GCC "
    "${CMAKE_CXX_COMPILER_VERSION}. Name a newer one in the environment, as in "
    "CXX=g++-${markova_oldest_gcc}, and configure a new build folder.")
endif()

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
# An installed program or module still finds libraries that are outside the system's folders.
if(NOT DEFINED CMAKE_INSTALL_RPATH_USE_LINK_PATH)
  set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
endif()

# Missing values are NaN and impossible events are -inf, which a parent's -ffast-math would break.
if(NOT PROJECT_IS_TOP_LEVEL)
  add_compile_options(-fno-fast-math)
endif()

# Warnings for the project's own code; nanobind's sources are built without them.
function(markova_warnings target)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wshadow $<$<BOOL:${MARKOVA_WERROR}>:-Werror>)
endfunction()

if(MARKOVA_SANITIZE)
  add_compile_options(-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all
                      -fno-omit-frame-pointer -D_GLIBCXX_ASSERTIONS)
  # AddressSanitizer meets these faults too, and their checks are slow to compile.
  add_compile_options(-fno-sanitize=null,object-size)
  add_link_options(-fsanitize=address,undefined)
endif()

# Every file spends seconds on the same headers. Further arguments are more of them.
function(markova_precompile target)
  if(MARKOVA_PRECOMPILE)
    target_precompile_headers(${target} PRIVATE
      <algorithm> <array> <cmath> <filesystem> <functional> <map> <memory> <numeric> <optional>
      <span> <string> <unordered_map> <variant> <vector> <fmt/format.h> ${ARGN})
  endif()
endfunction()

# Most of a build goes on the same headers and templates again, so the files of a folder compile
# together. A folder of more than MARKOVA_GROUP_LIMIT makes three groups, by first letter after any
# "bind_", so that adding a file disturbs no other group. Names in unnamed namespaces must be unique
# in a folder. Files that match EXCEPT compile alone.
function(markova_compile_in_groups target)
  cmake_parse_arguments(PARSE_ARGV 1 given "" EXCEPT "")
  if(NOT MARKOVA_GROUP_SOURCES)
    return()
  endif()
  get_target_property(sources ${target} SOURCES)
  set(files "")
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(RELATIVE_PATH source)
    list(APPEND files "./${source}")
  endforeach()
  if(given_EXCEPT)
    list(FILTER files EXCLUDE REGEX "^\\./(${given_EXCEPT})")
  endif()
  foreach(file IN LISTS files)
    cmake_path(GET file PARENT_PATH group)
    set(neighbours ${files})
    list(FILTER neighbours INCLUDE REGEX "^${group}/[^/]*$")
    list(LENGTH neighbours count)
    if(count GREATER MARKOVA_GROUP_LIMIT)
      string(REPLACE "/bind_" "/" group ${file})
      string(REGEX REPLACE "/[a-f][^/]*$" "/1" group ${group})
      string(REGEX REPLACE "/[g-p][^/]*$" "/2" group ${group})
      string(REGEX REPLACE "/[q-z][^/]*$" "/3" group ${group})
    endif()
    string(REGEX REPLACE "^\\./" "" group ${group})
    string(MAKE_C_IDENTIFIER ${group} group)
    cmake_path(ABSOLUTE_PATH file NORMALIZE)
    set_source_files_properties("${file}" PROPERTIES UNITY_GROUP ${group})
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP
                                             UNITY_BUILD_RELOCATABLE ON)
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
endfunction()
