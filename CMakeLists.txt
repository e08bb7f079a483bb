cmake_minimum_required(VERSION 3.22)
project(
  candor
  VERSION 1.1.0
  DESCRIPTION "Training classifiers on noisy and partial labels"
  LANGUAGES CXX)

option(CANDOR_BUILD_EXAMPLES "Build the trainer and the examples" ${PROJECT_IS_TOP_LEVEL})
option(CANDOR_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(CANDOR_BUILD_BENCHMARKS "Build the benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(CANDOR_BUILD_CUDA "Build those for CUDA too, as far as there is a toolkit" ON)
option(CANDOR_INSTALL "Add install and package rules" ${PROJECT_IS_TOP_LEVEL})
option(CANDOR_FETCH "Download pinned versions of the dependencies that are not found" ON)
option(CANDOR_NATIVE "Compile Candor's own programs for this CPU" OFF)
option(CANDOR_WERROR "Treat warnings in Candor's own programs as errors" OFF)
set(CANDOR_ADAPTERS "" CACHE STRING "The adapters to define, build examples for and test, such as torch;mpi")

include(GNUInstallDirs)
include(cmake/Dependencies.cmake)

add_library(candor INTERFACE)
add_library(candor::candor ALIAS candor)
target_compile_features(candor INTERFACE cxx_std_20)
target_include_directories(candor INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                            $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
candor_link_core_dependencies(candor)

include(cmake/CudaTarget.cmake)
candor_add_cuda_target(${PROJECT_SOURCE_DIR}/include)

include(cmake/Adapters.cmake)
foreach(adapter ${CANDOR_ADAPTERS})
  candor_add_adapter(${adapter})
  if(NOT TARGET candor::${adapter})
    candor_why_missing(${adapter} problem)
    message(FATAL_ERROR ${problem})
  endif()
endforeach()

if(CANDOR_BUILD_EXAMPLES OR CANDOR_BUILD_TESTS OR CANDOR_BUILD_BENCHMARKS)
  include(cmake/OwnPrograms.cmake)
endif()
if(CANDOR_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(CANDOR_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(CANDOR_BUILD_BENCHMARKS)
  add_subdirectory(benchmarks)
endif()
if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Reference.cmake)
endif()
if(CANDOR_INSTALL)
  include(cmake/Install.cmake)
endif()
