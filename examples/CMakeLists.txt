# Programs that use only weft's public interface. tests/program/test_examples.py runs them, and the scripts beside them.

foreach(example own_buffers user_formula warm_start)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE weft::weft)
endforeach()

# tests/mpi runs this one.
if(TARGET weft::mpi)
  add_executable(data_parallel data_parallel.cpp)
  target_compile_definitions(data_parallel PRIVATE DIGITS_CSV="${CMAKE_CURRENT_SOURCE_DIR}/data/digits.csv")
  target_link_libraries(data_parallel PRIVATE weft::mpi)
endif()
