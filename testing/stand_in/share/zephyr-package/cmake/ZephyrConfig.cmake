# The entry point of find_package(Zephyr). It runs in the application's scope, ahead of project().

get_filename_component(ZEPHYR_BASE "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
set(ZEPHYR_BASE "${ZEPHYR_BASE}" CACHE PATH "Zephyr base" FORCE)
set(APPLICATION_SOURCE_DIR "${CMAKE_CURRENT_SOURCE_DIR}" CACHE PATH "Application sources")
set(APPLICATION_BINARY_DIR "${CMAKE_CURRENT_BINARY_DIR}" CACHE PATH "Application build directory")
set(ZEPHYR_BINARY_DIR "${APPLICATION_BINARY_DIR}/zephyr")

# Reading these keeps CMake from warning that they were given but not used.
set(ignored_settings
  ${DTC_OVERLAY_FILE} ${EXTRA_DTC_OVERLAY_FILE} ${ZEPHYR_MODULES} ${EXTRA_ZEPHYR_MODULES}
  ${USER_CACHE_DIR} ${ZEPHYR_TOOLCHAIN_VARIANT})

include("${ZEPHYR_BASE}/cmake/board.cmake")
include("${ZEPHYR_BASE}/cmake/options.cmake")
include("${ZEPHYR_BASE}/cmake/option_files.cmake")
include("${ZEPHYR_BASE}/cmake/toolchain.cmake")
include("${ZEPHYR_BASE}/cmake/extensions.cmake")

project(zephyr_stand_in C CXX)

add_library(zephyr_interface INTERFACE)
add_library(app OBJECT)
target_link_libraries(app PUBLIC zephyr_interface)

add_subdirectory("${ZEPHYR_BASE}" "${ZEPHYR_BINARY_DIR}")
