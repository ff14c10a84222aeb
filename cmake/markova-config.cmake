# What find_package(markova) reads. It defines the target markova::markova.
include("${CMAKE_CURRENT_LIST_DIR}/libraries.cmake")

if(markova_missing)
  markova_describe_missing(markova_NOT_FOUND_MESSAGE)
  set(markova_FOUND FALSE)
else()
  include("${CMAKE_CURRENT_LIST_DIR}/markova-targets.cmake")
endif()
