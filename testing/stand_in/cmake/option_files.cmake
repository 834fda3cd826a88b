# Writes the options out three ways: as .config, as C macros and as absolute ELF symbols.

set(AUTOCONF_H "${ZEPHYR_BINARY_DIR}/include/generated/zephyr/autoconf.h")
set(OPTION_SYMBOLS_C "${ZEPHYR_BINARY_DIR}/misc/generated/configs.c")

function(write_option_files)
  set(dot_config "")
  set(macros "")
  set(symbols "")

  list(SORT OPTION_NAMES)
  list(TRANSFORM OPTION_NAMES PREPEND CONFIG_)
  foreach(name IN LISTS OPTION_NAMES)
    set(value "${${name}}")
    if(value STREQUAL "n")
      string(APPEND dot_config "# ${name} is not set\n")
      continue()
    endif()
    string(APPEND dot_config "${name}=${value}\n")

    if(value STREQUAL "y")
      set(value 1)
    endif()
    string(APPEND macros "#define ${name} ${value}\n")

    # A symbol cannot hold text, so that of a string option says only that it is set.
    if(NOT value MATCHES "^(-?[0-9]+|0[xX][0-9a-fA-F]+)$")
      set(value 1)
    endif()
    string(APPEND symbols
      "__asm__(\".globl ${name}; .type ${name}, %object; .equ ${name}, ${value}\");\n")
  endforeach()

  # Unlike WRITE, GENERATE leaves an unchanged file alone, so nothing is rebuilt for it.
  file(GENERATE OUTPUT "${ZEPHYR_BINARY_DIR}/.config" CONTENT "${dot_config}")
  file(GENERATE OUTPUT "${AUTOCONF_H}" CONTENT "${macros}")
  file(GENERATE OUTPUT "${OPTION_SYMBOLS_C}" CONTENT "${symbols}")
endfunction()

write_option_files()
