include(CMakeFindDependencyMacro)

# No versions here: asking for "3.4" would skip Eigen 5, and "8.1" xsimd 14.
find_dependency(Eigen3)
find_dependency(xsimd)
find_dependency(TBB)
if(Eigen3_VERSION VERSION_LESS 3.4 OR xsimd_VERSION VERSION_LESS 8.1)
  set(candor_FOUND FALSE)
  set(candor_NOT_FOUND_MESSAGE
      "Candor needs Eigen 3.4 and xsimd 8.1 or newer, but found ${Eigen3_VERSION} and ${xsimd_VERSION}.")
  return()
endif()

if(NOT TARGET candor::candor)
  include(${CMAKE_CURRENT_LIST_DIR}/candorTargets.cmake)
  target_link_libraries(candor::candor INTERFACE Eigen3::Eigen TBB::tbb)
  # Debian's xsimd target links to an `xtl` that it neither needs nor installs: take only its headers.
  target_include_directories(candor::candor INTERFACE $<TARGET_PROPERTY:xsimd,INTERFACE_INCLUDE_DIRECTORIES>)
endif()

include(${CMAKE_CURRENT_LIST_DIR}/CudaTarget.cmake)
candor_add_cuda_target($<TARGET_PROPERTY:candor::candor,INTERFACE_INCLUDE_DIRECTORIES>)

include(${CMAKE_CURRENT_LIST_DIR}/Adapters.cmake)
foreach(candor_component ${candor_FIND_COMPONENTS})
  candor_add_adapter(${candor_component})
  if(TARGET candor::${candor_component})
    set(candor_${candor_component}_FOUND TRUE)
  elseif(candor_FIND_REQUIRED_${candor_component})
    set(candor_FOUND FALSE)
    if(candor_component STREQUAL "cuda")
      set(candor_NOT_FOUND_MESSAGE "candor::cuda needs the CUDA toolkit 12 or newer, with cuBLAS.")
    else()
      candor_why_missing(${candor_component} candor_NOT_FOUND_MESSAGE)
    endif()
  endif()
endforeach()
