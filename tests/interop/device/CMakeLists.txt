# Without a device it compiles, links and skips. Its host code needs no optimiser.
set(CMAKE_CUDA_FLAGS_RELEASE -DNDEBUG)
add_executable(candor_torch_device_tests ../torch_device_test.cu ${PROJECT_SOURCE_DIR}/tests/cuda/device/skip.cu)
candor_use_nvcc(candor_torch_device_tests)
target_link_libraries(candor_torch_device_tests PRIVATE candor_test_main candor::torch_cuda)
add_test(NAME "LibTorch on a CUDA device" COMMAND candor_torch_device_tests)
set_tests_properties("LibTorch on a CUDA device" PROPERTIES SKIP_RETURN_CODE 77 LABELS torch)
