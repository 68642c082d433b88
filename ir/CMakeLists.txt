weft_layer(weft_ir SOURCES
  builder.cpp
  casts.cpp
  dtype.cpp
  expand.cpp
  fail.cpp
  graph.cpp
  hash.cpp
  integers.cpp
  maths.cpp
  maths/exponential.cpp
  maths/gamma.cpp
  maths/logarithm.cpp
  maths/method.cpp
  maths/powers.cpp
  maths/trigonometric.cpp
  monoid.cpp
  program.cpp
  reducer.cpp
  reorder.cpp
  shape.cpp
  verify.cpp
)
target_include_directories(weft_ir SYSTEM PRIVATE ${WEFT_XXHASH_INCLUDE})
