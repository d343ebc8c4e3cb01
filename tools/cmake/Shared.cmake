# The shared libraries, and the public headers as they are installed.

# Before 1.0, a new minor version may change the binary interface.
function(lx_shared_library target name)
    add_library(${target} SHARED $<TARGET_OBJECTS:lx_objects>)
    target_link_libraries(${target} PRIVATE ${ARGN})
    target_include_directories(${target} INTERFACE $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>)
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name}
        VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
endfunction()

lx_shared_library(lx_shared lx lx_flags ${LX_ENGINE_LIBRARIES})
# The services call the engine's hidden functions, so their library holds the engine too.
lx_shared_library(lx_services_shared lx-services -Wl,--whole-archive lx_services -Wl,--no-whole-archive)
set_target_properties(lx_services PROPERTIES OUTPUT_NAME lx-services)

# lx.h takes in the types that it shares with the lower layers, and the other headers find it beside them.
set(types_header ${PROJECT_SOURCE_DIR}/grammar/base/types.h)
file(READ ${types_header} types)
string(REGEX REPLACE "^.*#define LX_TYPES_H\n\n(.*)\n\n#endif\n$" "\\1" types "${types}")
file(GLOB headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/runtime/lx*.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${types_header} ${headers})
foreach(header IN LISTS headers)
    get_filename_component(name ${header} NAME)
    file(READ ${header} text)
    string(REPLACE "#include \"grammar/base/types.h\"" "${types}" text "${text}")
    string(REPLACE "#include \"runtime/lx" "#include \"lx" text "${text}")
    file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/include/${name} CONTENT "@text@" @ONLY)
    list(APPEND LX_PUBLIC_HEADERS ${PROJECT_BINARY_DIR}/include/${name})
endforeach()
