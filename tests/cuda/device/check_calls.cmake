# Fails if the PTX in FILE, which `nvcc -G -ptx` has made, has an indirect call or a function of the
# host's standard library that is not known to be safe in a kernel. nvcc drops a call that it cannot
# make on the device without a warning, and only this PTX still shows it, as an indirect one.
cmake_minimum_required(VERSION 3.22)

# These only compute or move values, and have no branch for the host alone.
set(safe
    abs exp isfinite isnan sqrt
    bit_cast clamp exchange __exchange forward lerp __lerp max min move swap
    array __array_traits data get numeric_limits size
    __get_helper _Head_base _Tuple_impl
    optional _Optional_base_impl _Optional_payload_base)

file(STRINGS ${FILE} lines REGEX "\\.(entry|func) |\\.callprototype")
set(kernels 0)
foreach(line IN LISTS lines)
  if(line MATCHES "callprototype")
    message(SEND_ERROR "An indirect or dropped call in ${function}")
  elseif(line MATCHES "([A-Za-z0-9_]+)\\($")
    set(function ${CMAKE_MATCH_1})
    if(line MATCHES "\\.entry ")
      math(EXPR kernels "${kernels} + 1")
    elseif(function MATCHES "^_ZZ?N?K?R?([0-9]+_INTERNAL_[0-9a-f]+_[0-9]+_[a-z_]+_cu_[0-9a-f]+)?(St|9__gnu_cxx)([0-9]*)(.*)")
      string(SUBSTRING "${CMAKE_MATCH_4}" 0 "0${CMAKE_MATCH_3}" name)
      if(NOT name IN_LIST safe)
        message(SEND_ERROR "Device code calls the host's standard library: ${function}")
      endif()
    endif()
  endif()
endforeach()
if(kernels EQUAL 0)
  message(FATAL_ERROR "There is no kernel in ${FILE}")
endif()
message(STATUS "The calls of ${kernels} kernels are checked")
