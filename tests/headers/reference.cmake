# Builds the API reference in BINARY, and fails on a public name without a comment. A member needs
# none: most are those of a concept, or say all by their name.
execute_process(COMMAND ${CMAKE_COMMAND} --build ${BINARY} --target candor_reference COMMAND_ERROR_IS_FATAL ANY)
file(STRINGS ${BINARY}/reference.log warnings)
list(FILTER warnings EXCLUDE REGEX "of (class|struct) .* is not documented")
# Nor does a deduction guide.
list(FILTER warnings EXCLUDE REGEX "Member [A-Z][A-Za-z]*[(].*[)] -> ")
if(warnings OR NOT EXISTS ${BINARY}/reference/html/namespacecandor.html)
  list(JOIN warnings "\n" text)
  message(FATAL_ERROR "The reference is incomplete:\n${text}")
endif()
