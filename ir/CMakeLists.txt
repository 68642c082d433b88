weft_layer(weft_ir SOURCES
  builder.cpp
  casts.cpp
  dtype.cpp
  expand.cpp
  fail.cpp
  fork.cpp
  graph.cpp
  hash.cpp
  integers.cpp
  limit.cpp
  maths.cpp
  maths/exponential.cpp
  maths/gamma.cpp
  maths/logarithm.cpp
  maths/method.cpp
  maths/powers.cpp
  maths/trigonometric.cpp
  monoid.cpp
  program.cpp
  reals.cpp
  reducer.cpp
  reorder.cpp
  shape.cpp
  verify.cpp
)
target_include_directories(weft_ir SYSTEM PRIVATE ${WEFT_XXHASH_INCLUDE})

target_sources(weft PRIVATE statics.cpp)
foreach(symbol guard_acquire guard_release guard_abort atexit)
  target_link_options(weft PRIVATE LINKER:--wrap=__cxa_${symbol})
endforeach()
