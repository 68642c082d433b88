# The weft program, which uses only the library's public interface.

find_path(WEFT_EDIT_INCLUDE histedit.h REQUIRED)
find_library(WEFT_EDIT_LIBRARY edit REQUIRED)

add_executable(weft_program command_line.cpp line_editor.cpp main.cpp progress.cpp prompt.cpp session.cpp)
target_include_directories(weft_program SYSTEM PRIVATE ${WEFT_EDIT_INCLUDE})
target_link_libraries(weft_program PRIVATE weft::weft fmt::fmt ${WEFT_EDIT_LIBRARY})

file(RELATIVE_PATH to_library ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(weft_program PROPERTIES OUTPUT_NAME weft INSTALL_RPATH $ORIGIN/${to_library})
install(TARGETS weft_program)
