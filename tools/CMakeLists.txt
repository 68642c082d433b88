# Programs for weft's developers, run by hand.

add_executable(weft_ulp_sweep ulp_sweep.cpp)
target_link_libraries(weft_ulp_sweep PRIVATE weft::weft fmt::fmt)
