# Mistakes that must not compile, and whose diagnostic must point to the remedy.

function(weft_refuses name code diagnostic)
  configure_file(mistake.cpp.in ${name}.cpp @ONLY)
  add_test(NAME refuses.${name} COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only -I${PROJECT_SOURCE_DIR}/include
                                        ${name}.cpp)
  set_tests_properties(refuses.${name} PROPERTIES PASS_REGULAR_EXPRESSION "error: .*${diagnostic}" ENVIRONMENT LC_ALL=C)
endfunction()

weft_refuses(max_of_number "max(x, 0.0)" "use_maximum_to_compare_two_operands")
weft_refuses(min_of_tensors "min(x, y)" "use_minimum_to_compare_two_operands")
weft_refuses(jit_with_capture "jit([y](Expr a) { return a + y; })" "no captures")
weft_refuses(jit_with_double "jit([](Expr a, double b) { return a * b; })" "make a number that varies an Expr")
