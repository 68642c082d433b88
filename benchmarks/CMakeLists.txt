# weft's side of the benchmarks. `run` builds these, and brings the peers.

add_executable(weft_workloads workloads_main.cpp workloads.cpp functions.cpp worker.cpp)
target_link_libraries(weft_workloads PRIVATE weft::weft fmt::fmt)

add_executable(weft_latency latency.cpp)
target_link_libraries(weft_latency PRIVATE weft::weft fmt::fmt)

add_executable(weft_file_speed file_speed.cpp)
target_link_libraries(weft_file_speed PRIVATE weft::weft fmt::fmt)
