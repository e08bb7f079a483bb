# The target candor_reference writes the API reference, from the headers' comments, to reference/html.
find_package(Doxygen QUIET)
if(NOT DOXYGEN_FOUND)
  add_custom_target(candor_reference COMMAND ${CMAKE_COMMAND} -E echo "The reference needs Doxygen: install it, and configure again."
                    COMMAND ${CMAKE_COMMAND} -E false)
  return()
endif()

set(DOXYGEN_PROJECT_NAME Candor)
set(DOXYGEN_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/reference)
set(DOXYGEN_FILE_PATTERNS *.hpp *.cuh)
set(DOXYGEN_EXTENSION_MAPPING cuh=C++)
# This hides no members of a class. Those stand between @cond and @endcond.
set(DOXYGEN_EXCLUDE_SYMBOLS *detail *detail::*)
set(DOXYGEN_STRIP_FROM_PATH ${PROJECT_SOURCE_DIR}/include)
set(DOXYGEN_STRIP_FROM_INC_PATH ${PROJECT_SOURCE_DIR}/include)
set(DOXYGEN_MACRO_EXPANSION YES)
set(DOXYGEN_EXPAND_ONLY_PREDEF YES)
set(DOXYGEN_PREDEFINED CANDOR_HOST_DEVICE= CANDOR_NOINLINE=)
set(DOXYGEN_JAVADOC_AUTOBRIEF YES)
# For tests/headers/examples.py.
set(DOXYGEN_GENERATE_XML YES)
set(DOXYGEN_XML_PROGRAMLISTING NO)
set(DOXYGEN_HAVE_DOT NO)
set(DOXYGEN_SHOW_FILES NO)
set(DOXYGEN_QUIET YES)
set(DOXYGEN_WARN_LOGFILE ${PROJECT_BINARY_DIR}/reference.log)
doxygen_add_docs(candor_reference ${PROJECT_SOURCE_DIR}/include)
