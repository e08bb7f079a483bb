# The tests of CANDOR_ADAPTERS, each under its own label.

# Their data is tiny, so the optimiser would cost more time than it saves.
function(candor_add_adapter_tests adapter label)
  candor_add_tests(candor_${adapter}_tests "${label}" ${adapter}_test.cpp)
  target_link_libraries(candor_${adapter}_tests PRIVATE candor::${adapter})
  target_compile_options(candor_${adapter}_tests PRIVATE $<$<CONFIG:Release>:-O0>)
  candor_link_compiled(candor_${adapter}_tests)
endfunction()

# The arguments are the example's command.
function(candor_test_example adapter)
  if(CANDOR_BUILD_EXAMPLES)
    add_test(NAME "the ${adapter} example beats cross-entropy" COMMAND ${ARGN})
    set_tests_properties("the ${adapter} example beats cross-entropy" PROPERTIES LABELS ${adapter} PROCESSORS 2
                         PASS_REGULAR_EXPRESSION "gains" FAIL_REGULAR_EXPRESSION "gains (-|[0-4][.])|error")
  endif()
endfunction()

foreach(adapter dlib dlpack mlpack torch)
  if(TARGET candor::${adapter})
    candor_add_adapter_tests(${adapter} ${adapter})
  endif()
endforeach()

foreach(adapter dlib mlpack)
  if(TARGET candor::${adapter})
    candor_test_example(${adapter} candor-${adapter})
  endif()
endforeach()

if(TARGET candor::dlpack)
  find_package(Python 3.10 REQUIRED COMPONENTS Interpreter)
  candor_test_example(dlpack ${Python_EXECUTABLE} ${PROJECT_SOURCE_DIR}/examples/interop/dlpack_numpy.py
                      $<TARGET_FILE:candor-dlpack>)
endif()

if(TARGET candor::torch)
  candor_test_example(torch candor-torch --rows 2000 --test-rows 1000 --epochs 15)
  if(TARGET candor_emulator)
    candor_add_emulated(candor_torch_emulated_tests torch_device_test.cu)
    target_link_libraries(candor_torch_emulated_tests PRIVATE candor_test_main candor::torch)
    target_compile_options(candor_torch_emulated_tests PRIVATE $<$<CONFIG:Release>:-O0>)
    catch_discover_tests(candor_torch_emulated_tests TEST_PREFIX "emulated: " PROPERTIES LABELS torch)
  endif()
endif()

if(TARGET candor::torch_cuda AND CANDOR_HAS_NVCC)
  # A folder of its own, in which the same file is CUDA.
  add_subdirectory(device)
endif()

if(TARGET candor::mpi)
  candor_add_adapter_tests(mpi "")
  set(mpirun ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG})
  foreach(ranks 1 2 3)
    add_test(NAME "the tests on ${ranks} MPI ranks" COMMAND ${mpirun} ${ranks} $<TARGET_FILE:candor_mpi_tests>)
    list(APPEND on_ranks "the tests on ${ranks} MPI ranks")
  endforeach()
  if(CANDOR_BUILD_EXAMPLES)
    candor_test_example(mpi ${mpirun} 2 $<TARGET_FILE:candor-mpi>)
    list(APPEND on_ranks "the mpi example beats cross-entropy")
  endif()
  # Open MPI is to stay on this machine, to run in a container, and to take more ranks than cores.
  set(open_mpi OMPI_MCA_btl=self,vader OMPI_MCA_pml=ob1 OMPI_MCA_btl_vader_single_copy_mechanism=none
               OMPI_MCA_oob_tcp_if_include=lo OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
               OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_hwloc_base_binding_policy=none)
  set_tests_properties(${on_ranks} PROPERTIES LABELS mpi TIMEOUT 600 PROCESSORS 2 ENVIRONMENT "${open_mpi}")
endif()
