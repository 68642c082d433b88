# Programs that use only weft's public interface.

add_executable(kmeans kmeans.cpp kmeans_options.cpp csv.cpp)
target_link_libraries(kmeans PRIVATE weft::weft fmt::fmt)
target_compile_definitions(kmeans PRIVATE WEFT_DIGITS_CSV="${CMAKE_CURRENT_SOURCE_DIR}/data/digits.csv")

function(weft_add_kmeans_tests group device environment)
  foreach(case IN LISTS ARGN)
    add_test(NAME ${group}.${case}
             COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/kmeans_test.sh $<TARGET_FILE:kmeans> ${device} ${case})
    set_tests_properties(${group}.${case} PROPERTIES ENVIRONMENT "${environment}")
  endforeach()
endfunction()

if(WEFT_TESTS)
  weft_add_kmeans_tests(kmeans cpu "" digits starts empty_cluster untidy_files bad_files bad_command_lines)
  if(WEFT_HAVE_CUDA)
    weft_add_kmeans_tests(shim.kmeans cuda "${WEFT_SHIM_ENVIRONMENT}" digits empty_cluster)
  endif()
endif()
