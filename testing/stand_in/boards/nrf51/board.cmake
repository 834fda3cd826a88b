zephyr_compile_options(-mcpu=cortex-m0 -mthumb --specs=nano.specs)
zephyr_ld_options(-mcpu=cortex-m0 -mthumb --specs=nano.specs --specs=nosys.specs -nostartfiles)

# Firmware never exits, so static objects need no destructors registered.
zephyr_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-fno-use-cxa-atexit>")

target_sources(stand_in PRIVATE
  "${BOARD_DIR}/console.c"
  "${BOARD_DIR}/fault.c"
  "${BOARD_DIR}/reset.c"
  "${BOARD_DIR}/timer.c")
target_sources_ifdef(CONFIG_RTT_CONSOLE stand_in PRIVATE "${BOARD_DIR}/rtt.c")
target_sources_ifdef(CONFIG_UART_CONSOLE stand_in PRIVATE "${BOARD_DIR}/uart.c")

add_image(zephyr_final "${BOARD_DIR}/nrf51.ld")
set_target_properties(zephyr_final PROPERTIES OUTPUT_NAME ${KERNEL_NAME} SUFFIX .elf)

add_custom_command(TARGET zephyr_final POST_BUILD
  COMMAND "${CMAKE_OBJCOPY}" -O ihex ${KERNEL_NAME}.elf ${KERNEL_NAME}.hex
  COMMAND "${CMAKE_OBJCOPY}" -O binary --gap-fill 0xff ${KERNEL_NAME}.elf ${KERNEL_NAME}.bin
  BYPRODUCTS ${KERNEL_NAME}.hex ${KERNEL_NAME}.bin
  VERBATIM)

if(CONFIG_QEMU_TARGET)
  include("${BOARD_DIR}/qemu.cmake")
else()
  configure_file("${BOARD_DIR}/runners.yaml.in" runners.yaml @ONLY NO_SOURCE_PERMISSIONS)
endif()
