# The command fails for a backend that is named but not usable, so none can be skipped unseen.
foreach(backend reference cpu vulkan)
  add_test(NAME conformance_${backend} COMMAND polykern_command conformance --backend ${backend})
endforeach()
