# The commands that Zephyr offers to an application's CMakeLists.txt.

function(zephyr_include_directories)
  target_include_directories(zephyr_interface INTERFACE ${ARGV})
endfunction()

function(zephyr_compile_definitions)
  target_compile_definitions(zephyr_interface INTERFACE ${ARGV})
endfunction()

function(zephyr_compile_options)
  target_compile_options(zephyr_interface INTERFACE ${ARGV})
endfunction()

function(zephyr_ld_options)
  target_link_options(zephyr_interface INTERFACE ${ARGV})
endfunction()

function(target_sources_ifdef option)
  if(${option})
    target_sources(${ARGN})
  endif()
endfunction()
