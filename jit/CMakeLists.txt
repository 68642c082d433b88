# A digest of the code that turns a loop program into a binary. It is part of every kernel's key, so that entries
# written by another build of weft miss.
file(GLOB_RECURSE generator_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/ir/*pp ${PROJECT_SOURCE_DIR}/backends/*pp)
add_custom_command(
  OUTPUT generator_identity.cpp
  COMMAND ${CMAKE_COMMAND} "-DSOURCES=${generator_sources}" -P ${PROJECT_SOURCE_DIR}/cmake/generator_identity.cmake
  DEPENDS ${generator_sources} ${PROJECT_SOURCE_DIR}/cmake/generator_identity.cmake
  VERBATIM)

weft_layer(weft_jit USES weft_ir PRECOMPILE <backends/backend.hpp> SOURCES
  ${CMAKE_CURRENT_BINARY_DIR}/generator_identity.cpp
  accumulator.cpp
  arguments.cpp
  block.cpp
  block_folder.cpp
  cache_folder.cpp
  calls.cpp
  choices.cpp
  cost.cpp
  cursor.cpp
  cuts.cpp
  disk_cache.cpp
  epilogues.cpp
  explain.cpp
  folding.cpp
  fuse.cpp
  homes.cpp
  indexing.cpp
  kernel.cpp
  kernel_cache.cpp
  limits.cpp
  locate.cpp
  lower.cpp
  matrices.cpp
  nest.cpp
  partition.cpp
  pieces.cpp
  plan.cpp
  products.cpp
  reductions.cpp
  requests.cpp
  review.cpp
  review_plan.cpp
  schedule.cpp
  schedule_cpu.cpp
  schedule_gpu.cpp
  schedule_gpu_access.cpp
  schedule_gpu_shared.cpp
  schedule_prefetch.cpp
  schedule_staging.cpp
  schedule_text.cpp
  shared_tiles.cpp
  staging.cpp
  stats.cpp
  steps.cpp
  traffic.cpp
  tuner.cpp
)
