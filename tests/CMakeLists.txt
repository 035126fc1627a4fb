# The end-to-end tests preload this into the server of the same build.
add_library(nacre_faulty_disk MODULE e2e/faulty_disk.c)
target_compile_definitions(nacre_faulty_disk PRIVATE _GNU_SOURCE)
set_target_properties(nacre_faulty_disk PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib)
