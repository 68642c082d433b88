# Instruments everything with the sanitizers in WEFT_SANITIZE. CMakePresets.json has the usual choices.

# Precompiles the standard headers, and any others named, which takes a third off a sanitized build. Other builds go
# without, so that a missing include is an error there and a compiler cache can serve them.
function(weft_precompile target)
  if(WEFT_SANITIZE)
    target_precompile_headers(${target} PRIVATE ${PROJECT_SOURCE_DIR}/cmake/precompiled.hpp ${ARGN})
  endif()
endfunction()

if(NOT WEFT_SANITIZE)
  return()
endif()

# The `function` check reads the bytes before a callee, which a kernel need not have. `vptr` takes a class that has one
# hidden copy in the library and one in the program for two classes.
add_compile_options(-fsanitize=${WEFT_SANITIZE} -fno-sanitize=vptr $<$<CXX_COMPILER_ID:Clang>:-fno-sanitize=function>
                    -fno-sanitize-recover=all -fno-omit-frame-pointer)
add_link_options(-fsanitize=${WEFT_SANITIZE} -fno-sanitize=vptr)
# The compile option that exempts a file.
set(weft_unsanitized -fno-sanitize=all)
add_compile_definitions(WEFT_SANITIZED)
if(WEFT_SANITIZE MATCHES address)
  add_compile_definitions(WEFT_UNPOOLED _GLIBCXX_ASSERTIONS)
elseif(WEFT_SANITIZE MATCHES thread)
  add_compile_definitions(WEFT_THREAD_SANITIZED)
endif()

# What to start a test with. Instrumented frames are larger, and some tests ask for more memory than there is.
# Clang's OpenMP would load a tool for ThreadSanitizer that prints, and weft has no parallel region for it to watch.
set(weft_launcher env ASAN_OPTIONS=allocator_may_return_null=1 TSAN_OPTIONS=allocator_may_return_null=1:halt_on_error=1
                  UBSAN_OPTIONS=print_stacktrace=1 OMP_TOOL=disabled prlimit --stack=67108864:)
