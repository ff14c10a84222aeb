# A project of its own, because it measures the processor and uses nothing of Markova's.
cmake_minimum_required(VERSION 4.4)
project(markova_peak LANGUAGES CXX)

include(../cmake/compiler.cmake)
find_package(hwy CONFIG REQUIRED)
find_package(Threads REQUIRED)

add_executable(markova_peak peak.cpp)
target_compile_options(markova_peak PRIVATE -O3)
target_include_directories(markova_peak PRIVATE .)
target_link_libraries(markova_peak PRIVATE hwy::hwy Threads::Threads)
markova_warnings(markova_peak)
