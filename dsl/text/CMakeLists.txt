set(tables builtins_creation.cpp builtins_data.cpp builtins_elementwise.cpp builtins_methods.cpp builtins_products.cpp
           builtins_python.cpp builtins_random.cpp builtins_reductions.cpp builtins_selection.cpp builtins_shapes.cpp
           builtins_files.cpp builtins_gradients.cpp builtins_sparse.cpp builtins_tools.cpp)
set(front_end lexer.cpp liveness.cpp parse_expressions.cpp parse_literals.cpp parse_statements.cpp parser.cpp scopes.cpp
              source.cpp)
weft_layer(weft_text USES weft_dsl PRECOMPILE <dsl/text/value.hpp> SOURCES ${tables} ${front_end}
  arrays.cpp
  arrays_under_grad.cpp
  builtins.cpp
  c_interface.cpp
  conversions.cpp
  cycles.cpp
  evaluate.cpp
  execute.cpp
  format.cpp
  formula.cpp
  numbers.cpp
  objects.cpp
  operators.cpp
  registry.cpp
  repr.cpp
  script.cpp
  signature.cpp
  snapshot.cpp
  subscripts.cpp
  value.cpp
)
# These only pass their arguments on, so optimising them would slow the build and gain nothing.
set_source_files_properties(${tables} PROPERTIES COMPILE_OPTIONS $<$<NOT:$<CONFIG:Debug>>:-Og>)
