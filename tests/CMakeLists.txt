add_executable(markova_tests
  checking_test.cpp
  control_test.cpp
  covariates_test.cpp
  durations_test.cpp
  emission_test.cpp
  engine_test.cpp
  families_test.cpp
  fit_test.cpp
  hard_cases_test.cpp
  model_test.cpp
  online_test.cpp
  parallel_test.cpp
  search_test.cpp
  support/compare.cpp
  support/family_cases.cpp
  support/random_case.cpp
  textbook_test.cpp)
target_include_directories(markova_tests PRIVATE "${PROJECT_SOURCE_DIR}/src" "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(markova_tests PRIVATE markova fmt::fmt GTest::gtest_main)
markova_warnings(markova_tests)
markova_precompile(markova_tests <gtest/gtest.h>)
# The tests spend their time in the library, so optimising them only slows the build.
target_compile_options(markova_tests PRIVATE -Og)

add_executable(markova_allocation_tests allocation_test.cpp)
target_link_libraries(markova_allocation_tests PRIVATE markova GTest::gtest_main)
markova_warnings(markova_allocation_tests)

add_subdirectory(chain)
add_subdirectory(io)
add_subdirectory(network)
markova_compile_in_groups(markova_tests)

include(GoogleTest)
gtest_discover_tests(markova_tests DISCOVERY_MODE PRE_TEST PROPERTIES LABELS library)
gtest_discover_tests(markova_allocation_tests DISCOVERY_MODE PRE_TEST)
