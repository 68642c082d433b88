weft_layer(weft_dsl USES weft_ir weft_jit SOURCES
  array.cpp
  checks.cpp
  elementwise.cpp
  eval.cpp
  expr.cpp
  factories.cpp
  functions.cpp
  jit.cpp
  matmul.cpp
  overlap.cpp
  recording.cpp
  reductions.cpp
  tensor.cpp
  term.cpp
  views.cpp
)
