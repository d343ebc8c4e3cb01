# The timer of single builtins.
add_executable(lx_builtins_bench builtins.c stopwatch.c)
target_link_libraries(lx_builtins_bench PRIVATE lx_static)
