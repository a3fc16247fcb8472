# Measures everything, then redraws FOLDER from that report and from other builds' reports there.
if(NOT BACKEND STREQUAL cuda)
  message(FATAL_ERROR "cb: the manual's figures need a GPU")
endif()
execute_process(COMMAND "${COMPARE}" --all --json "${FOLDER}/all.json" COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND "${COMPARE}" survey --seed 2026 --json "${FOLDER}/survey.json" COMMAND_ERROR_IS_FATAL ANY)

file(GLOB reports "${FOLDER}/*.json")
list(PREPEND reports "${FOLDER}/all.json" "${FOLDER}/survey.json")
list(REMOVE_DUPLICATES reports)
list(TRANSFORM reports PREPEND "--from=")
execute_process(COMMAND "${COMPARE}" ${reports} --figures "${FOLDER}" OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)
