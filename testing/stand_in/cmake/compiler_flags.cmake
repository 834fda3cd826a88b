# The flags that the application and the stand-in are both compiled with.

zephyr_compile_options(
  -g -Wall -Wno-main -Wno-format-zero-length
  -ffunction-sections -fdata-sections -fno-strict-aliasing
  "SHELL:-imacros \"${AUTOCONF_H}\""
  "-fmacro-prefix-map=${CMAKE_SOURCE_DIR}=CMAKE_SOURCE_DIR"
  "-fmacro-prefix-map=${ZEPHYR_BASE}=ZEPHYR_BASE")
zephyr_compile_definitions(__ZEPHYR__=1)
zephyr_ld_options(LINKER:--gc-sections)

if(CONFIG_NO_OPTIMIZATIONS)
  zephyr_compile_options(-O0)
else()
  zephyr_compile_options(-Os)
endif()

if(CONFIG_COMPILER_WARNINGS_AS_ERRORS)
  zephyr_compile_options(-Werror)
endif()

if(CONFIG_ASAN)
  zephyr_compile_options(-fsanitize=address)
  zephyr_ld_options(-fsanitize=address)
endif()

if(CONFIG_UBSAN)
  zephyr_compile_options(-fsanitize=undefined)
  zephyr_ld_options(-fsanitize=undefined)
endif()

if(TC_RUNID)
  zephyr_compile_definitions(TC_RUNID=${TC_RUNID})
endif()

separate_arguments(c_flags UNIX_COMMAND "-std=gnu11 ${EXTRA_CFLAGS}")
separate_arguments(cxx_flags UNIX_COMMAND "-fno-threadsafe-statics ${EXTRA_CXXFLAGS}")
if(CONFIG_STD_CPP20)
  list(APPEND cxx_flags -std=gnu++20)
else()
  list(APPEND cxx_flags -std=gnu++17)
endif()
if(NOT CONFIG_CPP_EXCEPTIONS)
  list(APPEND cxx_flags -fno-exceptions)
endif()
if(NOT CONFIG_CPP_RTTI)
  list(APPEND cxx_flags -fno-rtti)
endif()
zephyr_compile_options(
  "$<$<COMPILE_LANGUAGE:C>:${c_flags}>" "$<$<COMPILE_LANGUAGE:CXX>:${cxx_flags}>")
