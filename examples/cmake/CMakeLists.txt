# A project that uses an installed Markova. See docs/install.md.
cmake_minimum_required(VERSION 4.4)
project(regimes LANGUAGES CXX)

find_package(markova 0.1 REQUIRED)

add_executable(regimes regimes.cpp)
target_link_libraries(regimes PRIVATE markova::markova)
