# The targets run_qemu and run. Tools read QEMU's command line from build.ninja.

find_program(QEMU qemu-system-arm HINTS ENV QEMU_BIN_PATH)

if(QEMU_PIPE)
  set(console_device pipe,id=con,mux=on,path=${QEMU_PIPE})
elseif(QEMU_PTY)
  set(console_device pty,id=con,mux=on)
else()
  set(console_device stdio,id=con,mux=on)
endif()

separate_arguments(extra_flags UNIX_COMMAND "$ENV{QEMU_EXTRA_FLAGS}")

if(CONFIG_QEMU_ICOUNT)
  list(APPEND extra_flags -icount shift=6,align=off,sleep=off -rtc clock=vm)
endif()

add_custom_target(run_qemu
  COMMAND "${QEMU}" -cpu cortex-m0 -machine microbit -nographic -vga none -net none
    -pidfile qemu.pid -chardev ${console_device} -serial chardev:con
    -mon chardev=con,mode=readline ${extra_flags} -kernel $<TARGET_FILE:zephyr_final>
  DEPENDS zephyr_final
  WORKING_DIRECTORY "${APPLICATION_BINARY_DIR}"
  USES_TERMINAL)

add_custom_target(run)
add_dependencies(run run_qemu)
