target_compile_definitions(app PRIVATE FROM_FLAG=${FROM_FLAG})
