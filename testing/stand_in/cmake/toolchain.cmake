# Chooses GCC for the board, and describes it so that CMake does not probe it: the probes take
# longer than the build.

if(CONFIG_ARM)
  set(CMAKE_SYSTEM_NAME Generic)
  set(CMAKE_SYSTEM_PROCESSOR arm)
  set(tool_prefix arm-none-eabi-)
  set(tool_packages "gcc-arm-none-eabi and libnewlib-arm-none-eabi")
else()
  set(tool_prefix "")
  set(tool_packages "gcc")
endif()

find_program(CMAKE_C_COMPILER ${tool_prefix}gcc)
if(NOT CMAKE_C_COMPILER)
  message(FATAL_ERROR "${BOARD} needs ${tool_prefix}gcc. On Debian, install ${tool_packages}.")
endif()

# gcc compiles C++ too, so a C application builds on a machine without g++.
set(CMAKE_CXX_COMPILER "${CMAKE_C_COMPILER}" CACHE FILEPATH "C++ compiler")

execute_process(COMMAND "${CMAKE_C_COMPILER}" -dumpfullversion
  OUTPUT_VARIABLE gcc_version OUTPUT_STRIP_TRAILING_WHITESPACE)

foreach(language C CXX)
  set(CMAKE_${language}_COMPILER_ID GNU)
  set(CMAKE_${language}_COMPILER_ID_RUN TRUE)
  set(CMAKE_${language}_COMPILER_FORCED TRUE)
  set(CMAKE_${language}_COMPILER_VERSION "${gcc_version}")
endforeach()
set(_CMAKE_TOOLCHAIN_PREFIX "${tool_prefix}")
