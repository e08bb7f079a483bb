# Settings for Candor's tests, examples and benchmarks. None of them reaches a user's target.
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

add_library(candor_own INTERFACE)
target_link_libraries(candor_own INTERFACE candor::candor)
set(flags "")
if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  list(APPEND flags -Wall -Wextra -Wpedantic -Wconversion -Wshadow $<$<BOOL:${CANDOR_WERROR}>:-Werror>
       $<$<BOOL:${CANDOR_NATIVE}>:-march=native>)
  # So the Python package can link this build's libraries, and they still share a precompiled header.
  list(APPEND flags -fPIC -fno-semantic-interposition)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # g++ 12 warns inside its own AVX-512 headers, and about copies of short strings.
  list(APPEND flags -Wno-maybe-uninitialized -Wno-uninitialized -Wno-restrict)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64")
  # g++ notes of each loss that versions before 10.1 would have passed it in other registers.
  list(APPEND flags -Wno-psabi)
endif()
target_compile_options(candor_own INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:${flags}>")

set(CANDOR_HAS_NVCC FALSE)
if(CANDOR_BUILD_CUDA AND TARGET candor::cuda)
  include(CheckLanguage)
  check_language(CUDA)
  if(CMAKE_CUDA_COMPILER)
    set(CMAKE_CUDA_ARCHITECTURES OFF CACHE STRING "OFF stands for sm_80 and sm_90")
    enable_language(CUDA)
    set(CANDOR_HAS_NVCC TRUE)
  endif()
endif()

function(candor_use_nvcc target)
  target_link_libraries(${target} PRIVATE candor::cuda)
  # Candor's headers are no system headers to its own programs. clang-tidy sees the emulated build.
  set_target_properties(${target} PROPERTIES NO_SYSTEM_FROM_IMPORTED ON EXPORT_COMPILE_COMMANDS OFF)
  set(flags $<$<BOOL:${CANDOR_WERROR}>:--Werror=all-warnings>)
  if(NOT CMAKE_CUDA_ARCHITECTURES)
    # One PTX for both takes half the time.
    list(APPEND flags --gpu-architecture=compute_80 --gpu-code=compute_80,sm_80,sm_90)
  endif()
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:${flags}>")
endfunction()

add_subdirectory(${PROJECT_SOURCE_DIR}/examples/compiled compiled)

# Makes `target` a precompiled header of the library, of what candor_compiled holds, and of the
# further headers. One for optimised code serves at any level but -O0.
function(candor_add_precompiled target)
  file(CONFIGURE OUTPUT ${target}.cpp CONTENT "")
  add_library(${target} OBJECT EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/${target}.cpp)
  target_link_libraries(${target} PRIVATE candor_own)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/examples)
  target_precompile_headers(${target} PRIVATE <compiled/instances.hpp> ${ARGN})
  set_target_properties(${target} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endfunction()

# The targets link candor_compiled, and start from the `precompiled` header.
function(candor_use_compiled precompiled)
  foreach(target ${ARGN})
    target_link_libraries(${target} PRIVATE candor_compiled)
    target_precompile_headers(${target} REUSE_FROM ${precompiled})
  endforeach()
endfunction()

# The same without a precompiled header, for a target whose flags are another library's or -O0.
function(candor_link_compiled target)
  target_link_libraries(${target} PRIVATE candor_compiled)
  if(NOT MSVC)
    target_compile_options(${target} PRIVATE "SHELL:-include compiled/instances.hpp")
  endif()
endfunction()

candor_add_precompiled(candor_precompiled <filesystem> <fstream> <iomanip> <iostream>)

# Most of a file's compile time goes into Eigen, xsimd and Catch2, so a target's files are compiled
# `size` at a time. -DCMAKE_UNITY_BUILD=OFF keeps them apart, which is faster while editing one.
function(candor_compile_together target size)
  if(NOT DEFINED CMAKE_UNITY_BUILD)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE ${size})
  endif()
endfunction()
