# Programs for weft's developers, run by hand. The tests measure errors with the same library.

add_library(weft_ulp STATIC catalogue.cpp measure.cpp)
target_include_directories(weft_ulp PUBLIC .)
target_link_libraries(weft_ulp PUBLIC weft::weft fmt::fmt)

add_executable(weft_ulp_sweep ulp_sweep.cpp)
target_link_libraries(weft_ulp_sweep PRIVATE weft_ulp)

add_executable(weft_soak soak.cpp)
target_link_libraries(weft_soak PRIVATE weft::weft fmt::fmt)
