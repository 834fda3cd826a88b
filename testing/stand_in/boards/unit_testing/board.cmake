include("${ZEPHYR_BASE}/boards/host.cmake")

target_sources(stand_in PRIVATE "${BOARD_DIR}/board.c")

add_host_image(testbinary)
set_target_properties(testbinary PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${APPLICATION_BINARY_DIR}")

# A unit test may give its sources to testbinary, and CMake rejects an app that has none.
file(GENERATE OUTPUT "${ZEPHYR_BINARY_DIR}/misc/empty_file.c" CONTENT "")
target_sources(app PRIVATE "${ZEPHYR_BINARY_DIR}/misc/empty_file.c")

add_custom_target(run COMMAND testbinary USES_TERMINAL)
