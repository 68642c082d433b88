# The targets memcheck and racecheck, and compute_sanitizer for both, which run the tests on a GPU under NVIDIA's tool.

find_program(WEFT_COMPUTE_SANITIZER compute-sanitizer HINTS ${toolkit}/bin ${toolkit}/compute-sanitizer)
add_custom_target(compute_sanitizer)

foreach(tool memcheck racecheck)
  if(WEFT_COMPUTE_SANITIZER)
    # Some tests ask for more memory than there is, and others start processes in which CUDA is meant to fail. Those
    # with 2^31 elements would take hours under racecheck, and their kernels are checked at smaller sizes.
    set(check ${CMAKE_COMMAND} -E env WEFT_TEST_DEVICE=cuda WEFT_CACHE_DIR=off ${WEFT_COMPUTE_SANITIZER} --tool ${tool}
              --error-exitcode 1 --report-api-errors no --target-processes application-only)
    set(filter $<$<STREQUAL:${tool},racecheck>:--test-case-exclude=*2^31*>)
    add_custom_target(${tool} USES_TERMINAL VERBATIM COMMAND_EXPAND_LISTS
                      COMMAND ${check} $<TARGET_FILE:weft_cuda_backend_tests> --test-suite-exclude=shim
                      COMMAND ${check} $<TARGET_FILE:weft_cuda_application_tests> --test-suite-exclude=shim
                      COMMAND ${check} $<TARGET_FILE:weft_tests> ${filter})
  else()
    add_custom_target(${tool} COMMAND ${CMAKE_COMMAND} -E echo "${tool}: set WEFT_COMPUTE_SANITIZER to compute-sanitizer"
                              COMMAND ${CMAKE_COMMAND} -E false)
  endif()
  add_dependencies(compute_sanitizer ${tool})
endforeach()
