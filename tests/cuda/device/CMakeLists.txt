# The same tests through nvcc. Without a device they compile, link and skip.

# nvcc optimises kernels at any level, and the host code here needs no optimiser.
set(CMAKE_CUDA_FLAGS_RELEASE -DNDEBUG)

set(ptx ${CMAKE_CURRENT_BINARY_DIR}/ptx)

# Keeps the PTX of `target` in ptx/<folder>.
function(candor_keep_ptx target folder)
  set(kept ${ptx}/${folder})
  file(MAKE_DIRECTORY ${kept})
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--keep --keep-dir=${kept}>)
endfunction()

# An array that is not in registers shows as local memory, and not as a spill.
set(in_registers -Xptxas=--warn-on-spills,--warn-on-local-memory-usage,--warning-as-error)

set_source_files_properties(every_loss.cu ${candor_loss_kernels} PROPERTIES LANGUAGE CUDA COMPILE_OPTIONS ${in_registers})
set(check_kernels -P ${CMAKE_CURRENT_SOURCE_DIR}/check_kernels.cmake)

# Every updater, the index and every loss once.
add_executable(candor_quick_device_tests skip.cu every_loss.cu ../index_test.cu ../methods_test.cu)
candor_use_nvcc(candor_quick_device_tests)
candor_keep_ptx(candor_quick_device_tests quick)
target_compile_definitions(candor_quick_device_tests PRIVATE CANDOR_TEST_ON_DEVICE)
target_link_libraries(candor_quick_device_tests PRIVATE candor_test_main candor_references candor_training_on_cpu)
add_test(NAME "the quick tests on a CUDA device" COMMAND candor_quick_device_tests)
set_tests_properties("the quick tests on a CUDA device" PROPERTIES SKIP_RETURN_CODE 77)
add_test(NAME "no kernel is empty" COMMAND ${CMAKE_COMMAND} -DFOLDER=${ptx}/quick ${check_kernels})

# Each loss in each type and with each supervision takes nvcc several times as long.
add_executable(candor_device_tests EXCLUDE_FROM_ALL skip.cu ${candor_loss_kernels} ../conformance_test.cu ../losses_test.cu)
candor_use_nvcc(candor_device_tests)
candor_keep_ptx(candor_device_tests all)
candor_link_device_tests(candor_device_tests)
add_custom_command(TARGET candor_device_tests POST_BUILD COMMAND ${CMAKE_COMMAND} -DFOLDER=${ptx}/all ${check_kernels}
                   VERBATIM)

add_library(candor_empty_kernel OBJECT planted.cu)
candor_use_nvcc(candor_empty_kernel)
candor_keep_ptx(candor_empty_kernel planted)
add_test(NAME "an empty kernel is found" COMMAND ${CMAKE_COMMAND} -DFOLDER=${ptx}/planted ${check_kernels})
set_tests_properties("an empty kernel is found" PROPERTIES PASS_REGULAR_EXPRESSION "An empty kernel in")

# The test `name` checks the calls in the unoptimised PTX of `source`.
function(candor_check_calls target source name)
  add_library(${target} OBJECT ${source})
  target_link_libraries(${target} PRIVATE candor::cuda Catch2::Catch2 nlohmann_json::nlohmann_json)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/tests ${PROJECT_BINARY_DIR}/tests)
  target_compile_definitions(${target} PRIVATE CANDOR_TEST_ON_DEVICE)
  target_compile_options(${target} PRIVATE -G)
  set_target_properties(${target} PROPERTIES CUDA_PTX_COMPILATION ON CUDA_ARCHITECTURES 90-virtual
                                             EXPORT_COMPILE_COMMANDS OFF)
  add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} -DFILE=$<TARGET_OBJECTS:${target}> -P
                                ${CMAKE_CURRENT_SOURCE_DIR}/check_calls.cmake)
endfunction()

candor_check_calls(candor_every_kernel every_kernel.cu "no kernel has an indirect or dropped call")
candor_check_calls(candor_dropped_call planted.cu "a dropped call is found")
set_tests_properties("a dropped call is found" PROPERTIES PASS_REGULAR_EXPRESSION
                     "standard library:[ \n]+_ZSt[0-9]+_*lower_bound.*An indirect or dropped call")

add_library(candor_spilling_kernel OBJECT EXCLUDE_FROM_ALL planted.cu)
candor_use_nvcc(candor_spilling_kernel)
target_compile_options(candor_spilling_kernel PRIVATE -DSPILLS ${in_registers})
add_test(NAME "a spill stops the build"
         COMMAND ${CMAKE_COMMAND} --build ${PROJECT_BINARY_DIR} --target candor_spilling_kernel --config $<CONFIG>)
set_tests_properties("a spill stops the build" PROPERTIES PASS_REGULAR_EXPRESSION "error[^\n]*spilled"
                                                          RESOURCE_LOCK build_tree)

set_property(DIRECTORY PROPERTY LABELS cuda)
