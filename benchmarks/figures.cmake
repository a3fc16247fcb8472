# Measures everything, then redraws FOLDER from that report and from other builds' reports there.
if(NOT BACKEND STREQUAL cuda)
  message(FATAL_ERROR "cb: the manual's figures need a GPU")
endif()
execute_process(COMMAND "${COMPARE}" --all --json "${FOLDER}/all.json" COMMAND_ERROR_IS_FATAL ANY)

file(GLOB reports "${FOLDER}/*.json")
list(REMOVE_ITEM reports "${FOLDER}/all.json")
list(PREPEND reports "${FOLDER}/all.json")
list(TRANSFORM reports PREPEND "--from=")
execute_process(COMMAND "${COMPARE}" ${reports} --figures "${FOLDER}" OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)
