# Builds the stand-in's own code into <build>/zephyr. The board links it with the application.

include(cmake/compiler_flags.cmake)
zephyr_include_directories(include)

add_library(stand_in OBJECT
  kernel/banner.c
  kernel/clock.c
  kernel/fatal.c
  kernel/thread.c
  lib/log.c
  lib/os/assert.c
  lib/os/format.c
  lib/os/printk.c
  lib/random.c
  "${OPTION_SYMBOLS_C}")
target_include_directories(stand_in PRIVATE .)
target_compile_definitions(stand_in PRIVATE _GNU_SOURCE)
target_compile_options(stand_in PRIVATE -Wextra)
target_link_libraries(stand_in PUBLIC zephyr_interface)

# One run of the compiler is several times faster than one for each file.
set_target_properties(stand_in PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

if(CONFIG_ZTEST)
  target_sources(stand_in PRIVATE
    ztest/case.c
    ztest/check.c
    ztest/error_hook.c
    ztest/main.c
    ztest/selection.c
    ztest/suite.c
    ztest/summary.c)
endif()

string(REPLACE "\"" "" KERNEL_NAME "${CONFIG_KERNEL_BIN_NAME}")

function(add_image name linker_script)
  add_executable(${name})
  target_link_libraries(${name} PRIVATE app stand_in)
  target_link_options(${name} PRIVATE "-L${ZEPHYR_BASE}/ztest" "-T${linker_script}")
  set_target_properties(${name} PROPERTIES
    LINK_DEPENDS "${linker_script};${ZEPHYR_BASE}/ztest/records.ld")
  if(CONFIG_CPP AND (NOT CONFIG_ARM OR CONFIG_REQUIRES_FULL_LIBCPP))
    target_link_libraries(${name} PRIVATE stdc++)
  endif()
endfunction()

include("${BOARD_DIR}/board.cmake")
