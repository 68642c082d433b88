# Installs the build in BUILD under WORK, moves the installation, then builds and runs a user's program against it, and
# runs the installed weft program.

function(run)
  execute_process(COMMAND ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

file(REMOVE_RECURSE ${WORK})
run(${CMAKE_COMMAND} --install ${BUILD} --prefix ${WORK}/installed)
file(RENAME ${WORK}/installed ${WORK}/moved)
run(${CMAKE_COMMAND} -S ${CMAKE_CURRENT_LIST_DIR} -B ${WORK}/app -G ${GENERATOR} -DCMAKE_CXX_COMPILER=${COMPILER}
    -DCMAKE_PREFIX_PATH=${WORK}/moved)
run(${CMAKE_COMMAND} --build ${WORK}/app)
run(${CMAKE_COMMAND} -E env WEFT_CACHE_DIR=off ${WORK}/app/app)
run(${WORK}/moved/bin/weft --cache-dir off -c "assert sum(arange(10)) == 45")
file(REMOVE_RECURSE ${WORK})
