# The CUDA back end's tests: here on the emulator, and under device/ through nvcc.

# support/ once more, now with its losses on the device.
set(candor_loss_kernels combined_losses.cpp em_loss.cpp simple_losses.cpp)
list(TRANSFORM candor_loss_kernels PREPEND ${PROJECT_SOURCE_DIR}/tests/support/)
set(candor_device_tests conformance_test.cu index_test.cu losses_test.cu methods_test.cu)
list(TRANSFORM candor_device_tests PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)

function(candor_link_device_tests target)
  target_compile_definitions(${target} PRIVATE CANDOR_TEST_ON_DEVICE)
  target_link_libraries(${target} PRIVATE candor_test_main candor_loss_tests candor_conformance_cases
                                          candor_references candor_training_on_cpu)
endfunction()

if(CANDOR_HAS_NVCC)
  add_subdirectory(device)
endif()

# The emulator needs GNU's extensions and ucontext.
if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux" OR CMAKE_CROSSCOMPILING)
  return()
endif()
set_property(DIRECTORY PROPERTY LABELS cuda-emulated)

# It tells AddressSanitizer of its stacks itself, and must not be instrumented.
add_library(candor_emulator STATIC emulator/fibres.cpp emulator/runtime.cpp)
target_include_directories(candor_emulator PUBLIC emulator)
target_link_libraries(candor_emulator PUBLIC candor_own)
target_compile_options(candor_emulator PRIVATE -fno-sanitize=all)

# A program links both back ends, so no name may have a definition in each.
file(CONFIGURE OUTPUT both.cpp CONTENT "#include <candor/candor.hpp>\n#include <candor/cuda.cuh>\n")
add_library(candor_both_back_ends OBJECT ${CMAKE_CURRENT_BINARY_DIR}/both.cpp)
target_link_libraries(candor_both_back_ends PRIVATE candor_emulator)
set_target_properties(candor_both_back_ends PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

candor_check_sanitizer(address,alignment CANDOR_ADDRESS_SANITIZER_RUNS)

function(candor_add_emulated target)
  add_executable(${target} ${ARGN})
  set_source_files_properties(${ARGN} PROPERTIES LANGUAGE CXX)
  target_link_libraries(${target} PRIVATE candor_emulator)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
endfunction()

# clang-tidy sees these files in their build for the CPU.
add_library(candor_emulated_losses OBJECT ${candor_loss_kernels})
set_target_properties(candor_emulated_losses PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_link_libraries(candor_emulated_losses PRIVATE candor_emulator)
target_compile_options(candor_emulated_losses PRIVATE $<$<CONFIG:Release>:-O1>)
candor_add_emulated(candor_emulated_tests emulator_test.cpp ${candor_device_tests})
target_link_libraries(candor_emulated_tests PRIVATE candor_emulated_losses)
foreach(target candor_emulated_losses candor_emulated_tests)
  candor_compile_together(${target} 5)
  candor_link_device_tests(${target})
  if(CANDOR_ADDRESS_SANITIZER_RUNS)
    # Watching scopes would keep each of a formula's temporaries in memory.
    target_compile_options(${target} PRIVATE -fsanitize=address,alignment -fno-sanitize-recover=all
                                             -fno-sanitize-address-use-after-scope)
    target_link_options(${target} PRIVATE -fsanitize=address,alignment)
  endif()
endforeach()
catch_discover_tests(candor_emulated_tests TEST_SPEC "~[cpu]" TEST_PREFIX "emulated: "
                     PROPERTIES LABELS cuda-emulated COST 10)

if(CANDOR_THREAD_SANITIZER_RUNS)
  add_executable(candor_kernel_races races.cpp emulator/runtime.cpp emulator/threads.cpp)
  target_include_directories(candor_kernel_races PRIVATE emulator)
  target_link_libraries(candor_kernel_races PRIVATE candor_own)
  target_compile_options(candor_kernel_races PRIVATE -O1 -fsanitize=thread)
  target_link_options(candor_kernel_races PRIVATE -fsanitize=thread)
  add_test(NAME "emulated: ThreadSanitizer finds no race in the kernels" COMMAND candor_kernel_races)
  # The long tests start first.
  set_tests_properties("emulated: ThreadSanitizer finds no race in the kernels" PROPERTIES COST 60)
  add_test(NAME "emulated: ThreadSanitizer finds a missing barrier" COMMAND candor_kernel_races planted)
  set_tests_properties("emulated: ThreadSanitizer finds a missing barrier" PROPERTIES PASS_REGULAR_EXPRESSION "data race")
endif()

if(CANDOR_BUILD_EXAMPLES)
  candor_add_emulated(candor_emulated_example ${PROJECT_SOURCE_DIR}/examples/on_gpu.cu)
  add_test(NAME "emulated: the GPU example learns" COMMAND candor_emulated_example)
  set_tests_properties("emulated: the GPU example learns" PROPERTIES PASS_REGULAR_EXPRESSION "class of 9[0-9][0-9] of 1000")
endif()
if(CANDOR_BUILD_BENCHMARKS)
  candor_add_emulated(candor_emulated_benchmarks ${PROJECT_SOURCE_DIR}/benchmarks/cuda_benchmarks.cu)
  target_link_libraries(candor_emulated_benchmarks PRIVATE candor_benchmark_data)
  add_test(NAME "emulated: the GPU benchmarks run" COMMAND candor_emulated_benchmarks --benchmark_filter=256x10/ --benchmark_min_time=0.001)
  set_tests_properties("emulated: the GPU benchmarks run" PROPERTIES PASS_REGULAR_EXPRESSION "loss/em/256x10/[^\n]*copy_share")
endif()
