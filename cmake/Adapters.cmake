# The targets of the headers in interop/, in Candor's own build and in the installed package.
set(candor_known_adapters dlib dlpack faiss mlpack mpi torch torch_cuda)

# Each candor_find_<adapter> sets `found`, and the `headers` and `libraries` to use.

macro(candor_find_dlib)
  find_package(dlib QUIET)
  set(found ${dlib_FOUND})
  set(libraries dlib::dlib)
endmacro()

macro(candor_find_dlpack)
  find_path(CANDOR_DLPACK_HEADERS dlpack/dlpack.h)
  set(found ${CANDOR_DLPACK_HEADERS})
  set(headers ${CANDOR_DLPACK_HEADERS})
endmacro()

macro(candor_find_faiss)
  # FAISS's package links to OpenMP without looking for it.
  find_package(OpenMP QUIET)
  if(OpenMP_CXX_FOUND)
    find_package(faiss QUIET)
  endif()
  set(found ${faiss_FOUND})
  set(libraries faiss)
endmacro()

macro(candor_find_mlpack)
  find_package(Armadillo QUIET)
  find_path(CANDOR_MLPACK_HEADERS mlpack/base.hpp)
  find_path(CANDOR_ENSMALLEN_HEADERS ensmallen.hpp)
  find_path(CANDOR_CEREAL_HEADERS cereal/cereal.hpp)
  if(ARMADILLO_FOUND AND CANDOR_MLPACK_HEADERS AND CANDOR_ENSMALLEN_HEADERS AND CANDOR_CEREAL_HEADERS)
    set(found TRUE)
  endif()
  set(headers ${CANDOR_MLPACK_HEADERS} ${CANDOR_ENSMALLEN_HEADERS} ${CANDOR_CEREAL_HEADERS} ${ARMADILLO_INCLUDE_DIRS})
  set(libraries ${ARMADILLO_LIBRARIES})
endmacro()

macro(candor_find_mpi)
  find_package(MPI QUIET COMPONENTS CXX)
  set(found ${MPI_CXX_FOUND})
  set(libraries MPI::MPI_CXX)
endmacro()

# A project that has called find_package(Torch) keeps what that found. Candor does not call it, since
# that of PyPI's torch enables CUDA and changes the project's flags.
macro(candor_find_torch)
  if(TARGET torch)
    set(found TRUE)
    set(libraries torch)
  else()
    # The suffixes lead from torch.utils.cmake_prefix_path.
    find_path(CANDOR_TORCH_HEADERS ATen/core/TensorBase.h PATH_SUFFIXES ../../include)
    find_library(CANDOR_TORCH_LIBRARY torch_cpu HINTS ${CANDOR_TORCH_HEADERS}/../lib)
    find_library(CANDOR_C10_LIBRARY c10 HINTS ${CANDOR_TORCH_HEADERS}/../lib)
    if(CANDOR_TORCH_HEADERS AND CANDOR_TORCH_LIBRARY AND CANDOR_C10_LIBRARY)
      # Debian 12's LibTorch is too old to have it.
      file(STRINGS ${CANDOR_TORCH_HEADERS}/ATen/core/TensorBase.h recent REGEX const_data_ptr)
      string(LENGTH "${recent}" found)
    endif()
    set(headers ${CANDOR_TORCH_HEADERS} ${CANDOR_TORCH_HEADERS}/torch/csrc/api/include)
    set(libraries ${CANDOR_TORCH_LIBRARY} ${CANDOR_C10_LIBRARY})
  endif()
endmacro()

macro(candor_find_torch_cuda)
  candor_add_adapter(torch)
  set(libraries candor::torch candor::cuda)
  if(TARGET candor::cuda AND TARGET torch)
    if(TARGET torch_cuda)
      set(found TRUE)
    endif()
  elseif(TARGET candor::cuda AND TARGET candor::torch)
    find_library(CANDOR_TORCH_CUDA_LIBRARY torch_cuda HINTS ${CANDOR_TORCH_HEADERS}/../lib)
    find_library(CANDOR_C10_CUDA_LIBRARY c10_cuda HINTS ${CANDOR_TORCH_HEADERS}/../lib)
    set(found ${CANDOR_TORCH_CUDA_LIBRARY})
    # No symbol refers to the library that registers PyTorch's own kernels. And the linker may take the
    # system's NCCL for the one that this library brings along.
    list(APPEND libraries ${CANDOR_C10_CUDA_LIBRARY} "-Wl,--push-state,--no-as-needed,${found},--pop-state"
         -Wl,--allow-shlib-undefined)
  endif()
endmacro()

# Defines candor::<name> if its library is found.
function(candor_add_adapter name)
  if(TARGET candor::${name} OR NOT name IN_LIST candor_known_adapters)
    return()
  endif()
  set(found FALSE)
  set(headers "")
  set(libraries "")
  cmake_language(CALL candor_find_${name})
  if(found)
    add_library(candor::${name} INTERFACE IMPORTED GLOBAL)
    target_include_directories(candor::${name} INTERFACE ${headers})
    target_link_libraries(candor::${name} INTERFACE candor::candor ${libraries})
  endif()
endfunction()

function(candor_why_missing name result)
  if(name IN_LIST candor_known_adapters)
    set(reason "a library that it needs was not found, or is too old. Add its folder to CMAKE_PREFIX_PATH")
  else()
    list(JOIN candor_known_adapters ", " known)
    set(reason "the adapters are ${known}")
  endif()
  set(${result} "There is no candor::${name}: ${reason}." PARENT_SCOPE)
endfunction()
