# The layer's state leaves its few uses of src/trace to whoever links it.
target_link_libraries(${target} PRIVATE wr-layer-core wayrender)
target_link_libraries(${target} PRIVATE wr-compile)
