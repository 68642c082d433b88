# weft beside other libraries, in one process and in one source file.

find_package(Eigen3 REQUIRED NO_MODULE)
add_executable(weft_borrow_tests borrow_test.cpp)
target_link_libraries(weft_borrow_tests PRIVATE weft weft_test_options Eigen3::Eigen)
# The toolkit has an mdspan, which libstdc++ 12 has not.
if(WEFT_HAVE_CUDA AND EXISTS ${WEFT_CUDA_INCLUDE}/cccl)
  target_include_directories(weft_borrow_tests SYSTEM PRIVATE ${WEFT_CUDA_INCLUDE}/cccl)
endif()
add_test(NAME interop.borrow COMMAND weft_borrow_tests)
set_tests_properties(interop.borrow PROPERTIES ENVIRONMENT WEFT_CACHE_DIR=off)

# A sanitized library needs a runtime that neither Python nor a user's program has.
if(NOT WEFT_SANITIZE)
  find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)
  set(environment WEFT_CACHE_DIR=off WEFT_LIBRARY=$<TARGET_FILE:weft> CXX=${CMAKE_CXX_COMPILER})
  weft_add_program_test(interop.python test_python.py ${environment})
  weft_add_program_test(interop.linking test_linking.py ${environment})
  weft_add_program_test(package ../package/test_package.py ${environment})
endif()
