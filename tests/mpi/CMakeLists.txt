# weft::mpi, on several ranks of this host.

add_executable(weft_mpi_tests main.cpp spy.cpp failures_test.cpp host_test.cpp results_test.cpp
                              ../support.cpp ${PROJECT_SOURCE_DIR}/backends/cpu/quota.cpp)
target_include_directories(weft_mpi_tests PRIVATE .. ${PROJECT_SOURCE_DIR})
target_link_libraries(weft_mpi_tests PRIVATE weft::mpi weft_test_options ${CMAKE_DL_LIBS})
set_target_properties(weft_mpi_tests PROPERTIES ENABLE_EXPORTS ON)

# For Open MPI: allow root and more ranks than cores, yield while waiting, and use only shared memory and loopback.
set(one_host OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
             PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe OMPI_MCA_hwloc_base_binding_policy=none
             OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_plm=isolated OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader
             OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_oob_tcp_disable_ipv6_family=1)

function(weft_add_mpi_test name ranks)
  cmake_parse_arguments(TEST "" "" "ARGUMENTS;ENVIRONMENT" ${ARGN})
  add_test(NAME ${name} COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:weft_mpi_tests>
                                --no-colors ${TEST_ARGUMENTS})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${one_host};${TEST_ENVIRONMENT}" TIMEOUT 600 SKIP_RETURN_CODE 77
                                          FAIL_REGULAR_EXPRESSION "test cases: +0 ")
endfunction()

foreach(ranks 1 2 4)
  weft_add_mpi_test(mpi.${ranks} ${ranks})
endforeach()
weft_add_mpi_test(mpi.uneven 3 ARGUMENTS "--test-case=each collective*,a split*")
weft_add_mpi_test(mpi.cores 2 ARGUMENTS --no-skip "--test-case=alone: the cores*")
weft_add_mpi_test(mpi.outsiders 2 ARGUMENTS --no-skip "--test-case=alone: ranks outside*")
weft_add_mpi_test(mpi.finalize 3 ARGUMENTS --no-skip "--test-case=alone: a rank calls*")

weft_add_mpi_test(gpu.mpi 2 ARGUMENTS --test-suite=device ENVIRONMENT WEFT_TEST_DEVICE=cuda)
if(WEFT_HAVE_CUDA)
  set(on_shim WEFT_TEST_DEVICE=cuda WEFT_TEST_EMULATED=1 ${WEFT_SHIM_ENVIRONMENT})
  weft_add_mpi_test(shim.mpi.pinned 2 ARGUMENTS --test-suite=device ENVIRONMENT ${on_shim})
  weft_add_mpi_test(shim.mpi.aware 2 ARGUMENTS --test-suite=device ENVIRONMENT ${on_shim} WEFT_TEST_AWARE_MPI=1)
  # The second finds the shim's kernels already built.
  set_tests_properties(shim.mpi.aware PROPERTIES DEPENDS shim.mpi.pinned)
endif()

if(WEFT_EXAMPLES)
  find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)
  add_test(NAME mpi.training COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_training.py)
  set_tests_properties(mpi.training PROPERTIES TIMEOUT 600
                       ENVIRONMENT "${one_host};WEFT_TEST_BUILD=${PROJECT_BINARY_DIR};MPIEXEC=${MPIEXEC_EXECUTABLE}")
endif()
