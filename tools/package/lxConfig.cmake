# find_package(lx) gives lx::lx and lx::static, and with the connectors lx::services and lx::services_static.
include(${CMAKE_CURRENT_LIST_DIR}/lxTargets.cmake)
