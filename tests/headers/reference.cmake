# Builds the API reference in BINARY, and fails on a public name without a comment. A member needs
# none: most are those of a concept, or say all by their name. It also fails on a function or a
# class that has no example in its header under INCLUDE.
execute_process(COMMAND ${CMAKE_COMMAND} --build ${BINARY} --target candor_reference COMMAND_ERROR_IS_FATAL ANY)
file(STRINGS ${BINARY}/reference.log warnings)
list(FILTER warnings EXCLUDE REGEX "of (class|struct) .* is not documented")
# Nor does a deduction guide.
list(FILTER warnings EXCLUDE REGEX "Member [A-Z][A-Za-z]*[(].*[)] -> ")
if(warnings OR NOT EXISTS ${BINARY}/reference/html/namespacecandor.html)
  list(JOIN warnings "\n" text)
  message(FATAL_ERROR "The reference is incomplete:\n${text}")
endif()

set(check_examples ${PYTHON} ${CMAKE_CURRENT_LIST_DIR}/examples.py ${BINARY}/reference/xml)

# The check must find omissions that are planted in a copy of the headers.
set(planted ${BINARY}/reference/planted)
file(REMOVE_RECURSE ${planted})
file(COPY ${INCLUDE}/candor DESTINATION ${planted})
foreach(header analysis/confidence loss/focal)
  file(READ ${planted}/candor/${header}.hpp text)
  string(REGEX REPLACE "candor::(sparse_rate|Focal)" "another_name" text "${text}")
  file(WRITE ${planted}/candor/${header}.hpp "${text}")
endforeach()
execute_process(COMMAND ${check_examples} ${planted} RESULT_VARIABLE failed OUTPUT_VARIABLE report)
if(NOT failed OR NOT report MATCHES "uses sparse_rate\n.*uses Focal\n")
  message(FATAL_ERROR "The planted omissions were not found:\n${report}")
endif()

execute_process(COMMAND ${check_examples} ${INCLUDE} COMMAND_ERROR_IS_FATAL ANY)
