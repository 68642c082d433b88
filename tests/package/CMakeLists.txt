# A user's project, which test_package.py builds against an installed weft, or one that it fetches from WEFT_URL.
cmake_minimum_required(VERSION 3.25)
project(app LANGUAGES CXX)

if(WEFT_URL)
  # Settings that many projects have, and that move or rename libraries.
  set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  set(CMAKE_DEBUG_POSTFIX d)
  include(FetchContent)
  FetchContent_Declare(weft GIT_REPOSITORY ${WEFT_URL} GIT_TAG ${WEFT_COMMIT})
  FetchContent_MakeAvailable(weft)
else()
  find_package(weft 0.1 REQUIRED COMPONENTS ${WEFT_COMPONENTS})
endif()

add_executable(app app.cpp)
target_link_libraries(app weft::weft)

if(mpi IN_LIST WEFT_COMPONENTS)
  add_executable(ranks ranks.cpp)
  target_link_libraries(ranks weft::mpi)
endif()
