# Every header of the CPU library compiles alone, and all of them link from two files. The CUDA and
# adapter headers need other libraries, and are compiled by their own tests.
file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/include/*.hpp)
list(FILTER headers EXCLUDE REGEX "/interop/")
list(APPEND headers candor/interop/eigen.hpp)

foreach(header ${headers})
  file(CONFIGURE OUTPUT alone/${header}.cpp CONTENT "#include <${header}>\n")
  list(APPEND alone ${CMAKE_CURRENT_BINARY_DIR}/alone/${header}.cpp)
  string(APPEND all "#include <${header}>\n")
endforeach()
file(CONFIGURE OUTPUT first.cpp CONTENT "${all}")
file(CONFIGURE OUTPUT second.cpp CONTENT "${all}
static_assert(CANDOR_VERSION_MAJOR == ${PROJECT_VERSION_MAJOR} && CANDOR_VERSION_MINOR == ${PROJECT_VERSION_MINOR} &&
              CANDOR_VERSION_PATCH == ${PROJECT_VERSION_PATCH});
int main() {}
")

add_library(candor_headers_alone OBJECT ${alone})
if(CANDOR_NATIVE AND CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64")
  # The intrinsics of AVX would add a second to each file.
  set_source_files_properties(${alone} PROPERTIES COMPILE_OPTIONS -march=x86-64)
endif()
add_executable(candor_headers_twice ${CMAKE_CURRENT_BINARY_DIR}/first.cpp ${CMAKE_CURRENT_BINARY_DIR}/second.cpp)
foreach(target candor_headers_alone candor_headers_twice)
  target_link_libraries(${target} PRIVATE candor_own)
  set_target_properties(${target} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endforeach()

add_test(NAME "includes point one way" COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR}/include/candor -P
                                               ${CMAKE_CURRENT_SOURCE_DIR}/layers.cmake)
find_package(Doxygen QUIET)
find_program(CANDOR_REFERENCE_PYTHON python3)
if(DOXYGEN_FOUND AND CANDOR_REFERENCE_PYTHON AND PROJECT_IS_TOP_LEVEL)
  add_test(NAME "the reference builds, with every public name"
           COMMAND ${CMAKE_COMMAND} -DBINARY=${PROJECT_BINARY_DIR} -DINCLUDE=${PROJECT_SOURCE_DIR}/include
                   -DPYTHON=${CANDOR_REFERENCE_PYTHON} -P ${CMAKE_CURRENT_SOURCE_DIR}/reference.cmake)
  set_tests_properties("the reference builds, with every public name" PROPERTIES RESOURCE_LOCK build_tree)
endif()
set_property(DIRECTORY PROPERTY LABELS headers)
