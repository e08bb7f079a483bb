# Defines candor::cuda if there is a CUDA toolkit, in Candor's own build and in the installed package.
# It needs none of the CPU's libraries.
function(candor_add_cuda_target headers)
  find_package(CUDAToolkit 12 QUIET)
  if(TARGET candor::cuda OR NOT TARGET CUDA::cublas)
    return()
  endif()
  add_library(candor::cuda INTERFACE IMPORTED GLOBAL)
  target_include_directories(candor::cuda INTERFACE ${headers})
  target_compile_features(candor::cuda INTERFACE cxx_std_20)
  if(CMAKE_VERSION VERSION_LESS 3.25.2)
    # It knows no C++20 for nvcc, and would silently add -std=c++17 after any flag of ours. Once it is
    # taught, CUDA follows the standard of C++.
    set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20 CACHE INTERNAL "")
    set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20 CACHE INTERNAL "")
  else()
    target_compile_features(candor::cuda INTERFACE cuda_std_20)
  endif()
  target_compile_options(candor::cuda INTERFACE $<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr --extended-lambda>)
  target_link_libraries(candor::cuda INTERFACE CUDA::cublas)
endfunction()
