candor_need_cli11()
candor_need_json()
candor_need_zlib()

add_library(
  candor_trainer STATIC
  trainer/array.cpp
  trainer/checkpoint_file.cpp
  trainer/dataset.cpp
  trainer/em.cpp
  trainer/idx.cpp
  trainer/input_file.cpp
  trainer/method.cpp
  trainer/methods.cpp
  trainer/network.cpp
  trainer/npy.cpp
  trainer/optimizer.cpp
  trainer/output.cpp
  trainer/pals.cpp
  trainer/prediction.cpp
  trainer/several_networks.cpp
  trainer/training.cpp
  trainer/transition_head.cpp)
candor_compile_together(candor_trainer 9)
target_include_directories(candor_trainer PUBLIC .)
target_link_libraries(candor_trainer PUBLIC candor_own ZLIB::ZLIB PRIVATE nlohmann_json::nlohmann_json)

add_executable(candor-train trainer/main.cpp)
target_link_libraries(candor-train PRIVATE candor_trainer CLI11::CLI11)

add_executable(candor-demo demo.cpp)
target_link_libraries(candor-demo PRIVATE candor_trainer CLI11::CLI11)

add_executable(candor-experiments experiments/accuracy.cpp experiments/lab.cpp experiments/main.cpp
                                  experiments/robustness.cpp)
candor_compile_together(candor-experiments 4)
target_link_libraries(candor-experiments PRIVATE candor_trainer CLI11::CLI11 nlohmann_json::nlohmann_json)

add_executable(candor-minimal minimal.cpp)
target_link_libraries(candor-minimal PRIVATE candor_own)

# Their time is spent in candor_trainer, and CLI11 is slow to optimise.
foreach(program candor-train candor-demo candor-experiments)
  target_compile_options(${program} PRIVATE $<$<CONFIG:Release>:-O1>)
endforeach()

if(CANDOR_HAS_NVCC)
  add_executable(candor-on-gpu on_gpu.cu)
  candor_use_nvcc(candor-on-gpu)
endif()

add_subdirectory(interop)
