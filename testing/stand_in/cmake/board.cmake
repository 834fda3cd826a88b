# Turns BOARD into:
#   BOARD_DIR         the directory under boards/ that implements it
#   BOARD_NAME        CONFIG_BOARD
#   BOARD_TARGET      CONFIG_BOARD_TARGET
#   BOARD_FILE_STEMS  the names under which an application may keep a boards/*.conf for it

if(NOT BOARD AND "unittest" IN_LIST Zephyr_FIND_COMPONENTS)
  set(BOARD unit_testing)
elseif(NOT BOARD)
  set(BOARD "$ENV{BOARD}")
endif()

string(REGEX REPLACE "/.*" "" BOARD_NAME "${BOARD}")

if(BOARD MATCHES "^native_sim(/native)?$")
  set(board_family native_sim)
  set(BOARD_TARGET native_sim/native)
  set(BOARD_FILE_STEMS native_sim native_sim_native)
elseif(BOARD MATCHES "^native_sim(/native/64|_64)$")
  set(board_family native_sim)
  set(BOARD_TARGET "${BOARD}")
  set(BOARD_FILE_STEMS native_sim_64 native_sim_native_64)
elseif(BOARD STREQUAL "unit_testing")
  set(board_family unit_testing)
  set(BOARD_TARGET unit_testing/unit_testing)
  set(BOARD_FILE_STEMS unit_testing)
elseif(BOARD MATCHES "^(bbc_microbit|qemu_cortex_m0)(/nrf51822)?$")
  set(board_family nrf51)
  set(BOARD_TARGET ${BOARD_NAME}/nrf51822)
  set(BOARD_FILE_STEMS ${BOARD_NAME} ${BOARD_NAME}_nrf51822)
else()
  # CMake leaves indented lines as they are, and wraps the others.
  message(FATAL_ERROR
    " The Zephyr stand-in has no board '${BOARD}'.\n"
    " Set ZEPHYR_BASE to a real Zephyr, or choose native_sim, native_sim/native/64,\n"
    " unit_testing, bbc_microbit or qemu_cortex_m0.")
endif()

set(BOARD_DIR "${ZEPHYR_BASE}/boards/${board_family}")
set(CACHED_BOARD "${BOARD}" CACHE STRING "Selected board" FORCE)
