# The weft program and the examples, run as a user would run them. Python has the terminals, and NumPy.

find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)

function(weft_add_program_test name script)
  add_test(NAME ${name} COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/${script})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600
                                          ENVIRONMENT "WEFT_TEST_BUILD=${PROJECT_BINARY_DIR};${ARGN}")
endfunction()

weft_add_program_test(program.command_line test_command_line.py)
weft_add_program_test(program.prompt test_prompt.py)
weft_add_program_test(program.numpy test_numpy.py)
if(WEFT_EXAMPLES)
  weft_add_program_test(program.examples.cpu test_examples.py)
  weft_add_program_test(program.examples.gpu test_examples.py WEFT_TEST_DEVICE=cuda)
  if(WEFT_HAVE_CUDA)
    weft_add_program_test(program.examples.shim test_examples.py WEFT_TEST_DEVICE=cuda WEFT_TEST_EMULATED=1
                          ${WEFT_SHIM_ENVIRONMENT})
  endif()
endif()
