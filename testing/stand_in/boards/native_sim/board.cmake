include("${ZEPHYR_BASE}/boards/host.cmake")

if(NOT CONFIG_64BIT)
  zephyr_compile_options(-m32)
  zephyr_ld_options(-m32)
endif()

zephyr_include_directories("${BOARD_DIR}/include")
target_sources(stand_in PRIVATE
  "${BOARD_DIR}/command_line.c"
  "${BOARD_DIR}/console.c"
  "${BOARD_DIR}/process.c"
  "${BOARD_DIR}/pty.c"
  "${BOARD_DIR}/simulated_time.c")

add_host_image(zephyr_final)
set_target_properties(zephyr_final PROPERTIES OUTPUT_NAME ${KERNEL_NAME} SUFFIX .exe)

# The simulator has to start before the application's main().
target_link_options(zephyr_final PRIVATE LINKER:--wrap=main)

# Zephyr 4.x writes this file for native_sim too, so it is no sign of a board.
configure_file("${BOARD_DIR}/runners.yaml.in" runners.yaml @ONLY NO_SOURCE_PERMISSIONS)

add_custom_target(run COMMAND zephyr_final USES_TERMINAL)
