# A user's project, which check.cmake builds against an installed weft.
cmake_minimum_required(VERSION 3.25)
project(app LANGUAGES CXX)

find_package(weft REQUIRED)
add_executable(app app.cpp)
target_link_libraries(app weft::weft)
