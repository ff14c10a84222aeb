# The libraries that a program links along with Markova's static library. The build reads this file,
# and so does find_package(markova). Each that is not found joins the list markova_missing.
set(markova_missing "")

macro(markova_find package debian_name)
  find_package(${package} QUIET ${ARGN})
  if(NOT ${package}_FOUND)
    list(APPEND markova_missing ${debian_name})
  endif()
endmacro()

# For a library that ships no CMake file: makes the target markova::NAME from NAME.h and libNAME.
macro(markova_find_plain name debian_name)
  find_path(MARKOVA_${name}_INCLUDE_DIR ${name}.h)
  find_library(MARKOVA_${name}_LIBRARY ${name})
  mark_as_advanced(MARKOVA_${name}_INCLUDE_DIR MARKOVA_${name}_LIBRARY)
  if(NOT MARKOVA_${name}_INCLUDE_DIR OR NOT MARKOVA_${name}_LIBRARY)
    list(APPEND markova_missing ${debian_name})
  elseif(NOT TARGET markova::${name})
    add_library(markova::${name} UNKNOWN IMPORTED)
    set_target_properties(markova::${name} PROPERTIES
      IMPORTED_LOCATION "${MARKOVA_${name}_LIBRARY}"
      INTERFACE_INCLUDE_DIRECTORIES "${MARKOVA_${name}_INCLUDE_DIR}")
  endif()
endmacro()

# Puts in `variable` one message that names every missing library.
function(markova_describe_missing variable)
  list(JOIN markova_missing " " packages)
  string(CONCAT text "Markova needs libraries that were not found. On Debian or Ubuntu:\n"
                     "  sudo apt-get install ${packages}\n"
                     "Elsewhere, install the same libraries with your package manager.")
  set(${variable} "${text}" PARENT_SCOPE)
endfunction()

markova_find(hwy libhwy-dev CONFIG)
markova_find(TBB libtbb-dev CONFIG)
markova_find(Threads libc6-dev)
markova_find(fmt libfmt-dev CONFIG)
markova_find(pugixml libpugixml-dev CONFIG)
markova_find(ZLIB zlib1g-dev)
markova_find(Iconv libc6-dev)
# libcsv is LGPL, so it is linked dynamically.
markova_find_plain(csv libcsv-dev)
markova_find_plain(utf8proc libutf8proc-dev)
