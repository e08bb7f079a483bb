# The same tests through nvcc. Without a device they compile, link and skip.

# nvcc optimises kernels at any level, and the host code here needs no optimiser.
set(CMAKE_CUDA_FLAGS_RELEASE -DNDEBUG)

# Keeps the PTX of `target` in ptx/<folder>.
function(candor_keep_ptx target folder)
  set(kept ${CMAKE_CURRENT_BINARY_DIR}/ptx/${folder})
  file(MAKE_DIRECTORY ${kept})
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--keep --keep-dir=${kept}>)
endfunction()

# An array that is not in registers shows as local memory, and not as a spill.
set(in_registers -Xptxas=--warn-on-spills,--warn-on-local-memory-usage,--warning-as-error)

set_source_files_properties(${candor_loss_kernels} PROPERTIES LANGUAGE CUDA COMPILE_OPTIONS ${in_registers})
add_executable(candor_device_tests skip.cu ${candor_loss_kernels} ${candor_device_tests})
candor_use_nvcc(candor_device_tests)
candor_keep_ptx(candor_device_tests tests)
candor_link_device_tests(candor_device_tests)
add_test(NAME "the tests on a CUDA device" COMMAND candor_device_tests "~[cpu]")
set_tests_properties("the tests on a CUDA device" PROPERTIES SKIP_RETURN_CODE 77)

add_test(NAME "no kernel is empty" COMMAND ${CMAKE_COMMAND} -DFOLDER=${CMAKE_CURRENT_BINARY_DIR}/ptx/tests -P
                                           ${CMAKE_CURRENT_SOURCE_DIR}/check_kernels.cmake)

add_library(candor_empty_kernel OBJECT planted.cu)
candor_use_nvcc(candor_empty_kernel)
candor_keep_ptx(candor_empty_kernel planted)
add_test(NAME "an empty kernel is found" COMMAND ${CMAKE_COMMAND} -DFOLDER=${CMAKE_CURRENT_BINARY_DIR}/ptx/planted -P
                                                 ${CMAKE_CURRENT_SOURCE_DIR}/check_kernels.cmake)
set_tests_properties("an empty kernel is found" PROPERTIES PASS_REGULAR_EXPRESSION "An empty kernel in")

add_library(candor_spilling_kernel OBJECT EXCLUDE_FROM_ALL planted.cu)
candor_use_nvcc(candor_spilling_kernel)
target_compile_options(candor_spilling_kernel PRIVATE -DSPILLS ${in_registers})
add_test(NAME "a spill stops the build"
         COMMAND ${CMAKE_COMMAND} --build ${PROJECT_BINARY_DIR} --target candor_spilling_kernel --config $<CONFIG>)
set_tests_properties("a spill stops the build" PROPERTIES PASS_REGULAR_EXPRESSION "error[^\n]*spilled"
                                                          RESOURCE_LOCK build_tree)

set_property(DIRECTORY PROPERTY LABELS cuda)
