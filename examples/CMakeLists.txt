# Programs that use only weft's public interface. tests/program/test_examples.py runs them, and the scripts beside them.

foreach(example own_buffers user_formula warm_start)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE weft::weft)
endforeach()
