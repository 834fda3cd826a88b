# What the boards that build a program for the host have in common.

# With fixed addresses, the pointers in ztest's records can be followed in the file itself.
zephyr_compile_options(-fno-pie)
zephyr_ld_options(-no-pie)

function(add_host_image name)
  add_image(${name} "${ZEPHYR_BASE}/boards/host.ld")
  target_link_libraries(${name} PRIVATE m)
endfunction()
