# The timer of single builtins.
add_executable(lx_builtins_bench builtins.c stopwatch.c)
target_link_libraries(lx_builtins_bench PRIVATE lx_static)

# The timer of the shared library, which sees only what an embedder does.
add_executable(lx_library_bench library.c)
target_link_libraries(lx_library_bench PRIVATE lx_shared lx_flags)

# The timer of batches while their table is being replaced.
add_executable(lx_refresh_bench refresh.c)
target_link_libraries(lx_refresh_bench PRIVATE lx_static)

# The embedding example, so that it is compiled and linted with the rest.
add_executable(lx_embed_example ../docs/examples/embed.c)
target_link_libraries(lx_embed_example PRIVATE lx_shared lx_flags)

# The bare consume-and-produce loop that kafka.py sets a job beside.
if(LX_WITH_KAFKA)
    add_executable(lx_kafka_loop kafka_loop.c)
    target_link_libraries(lx_kafka_loop PRIVATE lx_flags PkgConfig::LX_WITH_KAFKA_MODULES)
endif()

# A file through a context, for bench/run.
add_executable(lx_context_bench context.c)
target_link_libraries(lx_context_bench PRIVATE lx_shared lx_flags)
