# libFuzzer targets, which need Clang. Only the layers that parse are instrumented, so that coverage guides the search
# through them and not through the compiler.

set(sanitizers -fsanitize=address,undefined -fno-sanitize=vptr -fno-sanitize-recover=all)
foreach(layer weft_files weft_text)
  target_compile_options(${layer} PRIVATE ${sanitizers} -fsanitize=fuzzer-no-link -g1 -D_GLIBCXX_ASSERTIONS)
endforeach()
target_compile_definitions(weft_backends PRIVATE WEFT_UNPOOLED)

foreach(name csv formula npy npz script)
  add_executable(fuzz_${name} ${name}.cpp)
  target_link_libraries(fuzz_${name} PRIVATE weft)
  target_link_options(fuzz_${name} PRIVATE ${sanitizers} -fsanitize=fuzzer)
endforeach()
