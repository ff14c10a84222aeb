# Finds every library first, so that one message can name all that are missing.
include("${CMAKE_CURRENT_LIST_DIR}/libraries.cmake")

# Only building Markova needs these.
markova_find(Eigen3 libeigen3-dev CONFIG)
markova_find(Boost libboost-dev CONFIG)
markova_find(nlohmann_json nlohmann-json3-dev CONFIG)
if(MARKOVA_BUILD_CLI)
  markova_find(CLI11 libcli11-dev CONFIG)
endif()
if(MARKOVA_BUILD_TESTS)
  markova_find(GTest libgtest-dev CONFIG)
endif()

if(markova_missing)
  markova_describe_missing(markova_message)
  message(FATAL_ERROR "${markova_message}")
endif()
