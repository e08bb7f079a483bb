candor_need_benchmark()

add_library(candor_benchmark_data STATIC batch.cpp)
target_link_libraries(candor_benchmark_data PUBLIC candor_own benchmark::benchmark_main)

add_executable(candor_benchmarks audit_benchmarks.cpp knn_benchmarks.cpp label_benchmarks.cpp loss_benchmarks.cpp
                                 math_benchmarks.cpp pals_benchmarks.cpp scale_benchmarks.cpp)
candor_compile_together(candor_benchmarks 7)
target_link_libraries(candor_benchmarks PRIVATE candor_benchmark_data)
candor_use_compiled(candor_precompiled candor_benchmarks)

if(CANDOR_HAS_NVCC)
  # Of use only with a GPU: tests/run-on-gpu builds it.
  add_executable(candor_cuda_benchmarks EXCLUDE_FROM_ALL cuda_benchmarks.cu)
  candor_use_nvcc(candor_cuda_benchmarks)
  target_link_libraries(candor_cuda_benchmarks PRIVATE candor_benchmark_data)
endif()

if(CANDOR_BUILD_EXAMPLES)
  add_executable(candor_knn_data knn_data.cpp)
  target_link_libraries(candor_knn_data PRIVATE candor_trainer candor_readers)
  candor_use_compiled(candor_precompiled candor_knn_data)
endif()

if(CANDOR_BUILD_TESTS)
  add_test(NAME "the benchmarks run" COMMAND candor_benchmarks --benchmark_filter=256x10/ --benchmark_min_time=0.001)
  set_tests_properties("the benchmarks run" PROPERTIES PASS_REGULAR_EXPRESSION "loss/sr/256x10/par")
endif()
