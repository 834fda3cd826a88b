# Makes runners.yaml name files outside zephyr/, by their absolute paths.
set(signed "${CMAKE_BINARY_DIR}/signed/app.hex")
set(bootloader "${CMAKE_BINARY_DIR}/bootloader/boot.bin")

file(WRITE "${bootloader}" "")
add_custom_target(sign ALL
  COMMAND "${CMAKE_COMMAND}" -E copy zephyr/zephyr.hex "${signed}"
  DEPENDS zephyr_final)

file(READ "${ZEPHYR_BINARY_DIR}/runners.yaml" runners)
string(REPLACE "zephyr.hex" "${signed}" runners "${runners}")
string(APPEND runners "  esp32:\n    - --esp-flash-bootloader=${bootloader}\n")
file(WRITE "${ZEPHYR_BINARY_DIR}/runners.yaml" "${runners}")
