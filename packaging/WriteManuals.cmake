# Has PROGRAM write its man page and its completions into FOLDER, from its own option tables.
function(write file)
  execute_process(COMMAND "${PROGRAM}" ${ARGN} OUTPUT_FILE "${FOLDER}/${file}" RESULT_VARIABLE result)
  if(NOT result EQUAL 0)
    # A build for another CPU cannot run here, and is of use all the same.
    message(WARNING "An install will lack ${file}, since ${PROGRAM} does not run here: ${result}")
    file(REMOVE "${FOLDER}/${file}")
  endif()
endfunction()

file(MAKE_DIRECTORY "${FOLDER}")
write(gfxsim.1 man)
write(gfxsim completion bash)
write(_gfxsim completion zsh)
write(gfxsim.fish completion fish)
