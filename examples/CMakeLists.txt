candor_need_cli11()
candor_need_json()
candor_need_zlib()
find_package(Iconv REQUIRED)

add_library(
  candor_readers STATIC
  trainer/dataset.cpp
  trainer/input/answers.cpp
  trainer/input/array.cpp
  trainer/input/cell.cpp
  trainer/input/idx.cpp
  trainer/input/input_file.cpp
  trainer/input/label_cells.cpp
  trainer/input/labels.cpp
  trainer/input/layout.cpp
  trainer/input/mat.cpp
  trainer/input/npy.cpp
  trainer/input/pictures.cpp
  trainer/input/records.cpp
  trainer/input/row_names.cpp
  trainer/input/scaling.cpp
  trainer/input/table.cpp
  trainer/input/text_file.cpp
  trainer/input/text_table.cpp
  trainer/input/vote_layout.cpp
  trainer/input/votes.cpp)
candor_compile_together(candor_readers 20)
target_include_directories(candor_readers PUBLIC .)
target_link_libraries(candor_readers PUBLIC candor_own ZLIB::ZLIB PRIVATE Iconv::Iconv)
target_compile_options(candor_readers PRIVATE $<$<CONFIG:Release>:-O2>)

# A prefix such as conda's brings an iconv.h of its own, which the C library's functions do not fit.
find_library(CANDOR_ICONV_LIBRARY iconv)
if(CANDOR_ICONV_LIBRARY)
  target_link_libraries(candor_readers PRIVATE ${CANDOR_ICONV_LIBRARY})
endif()

find_path(CANDOR_MATIO_HEADERS matio.h)
find_library(CANDOR_MATIO_LIBRARY matio)
if(CANDOR_MATIO_HEADERS AND CANDOR_MATIO_LIBRARY)
  target_include_directories(candor_readers SYSTEM PUBLIC ${CANDOR_MATIO_HEADERS})
  target_link_libraries(candor_readers PUBLIC ${CANDOR_MATIO_LIBRARY})
  target_compile_definitions(candor_readers PUBLIC CANDOR_HAS_MATIO)
else()
  message(STATUS "Candor: matio was not found, so the trainer will not read .mat files")
endif()

add_library(
  candor_trainer STATIC
  trainer/checkpoint_file.cpp
  trainer/consensus.cpp
  trainer/em.cpp
  trainer/method.cpp
  trainer/methods.cpp
  trainer/network.cpp
  trainer/optimizer.cpp
  trainer/pals.cpp
  trainer/prediction.cpp
  trainer/several_networks.cpp
  trainer/training.cpp
  trainer/transition_head.cpp)
candor_compile_together(candor_trainer 6)
target_link_libraries(candor_trainer PUBLIC candor_readers)

add_library(
  candor_results STATIC
  trainer/findings.cpp
  trainer/model.cpp
  trainer/output/charts.cpp
  trainer/output/csv.cpp
  trainer/output/folder.cpp
  trainer/output/png.cpp
  trainer/output/report.cpp
  trainer/output/review_files.cpp
  trainer/output/summary.cpp)
candor_compile_together(candor_results 9)
target_link_libraries(candor_results PUBLIC candor_trainer PRIVATE nlohmann_json::nlohmann_json)

add_executable(candor-train trainer/main.cpp)
target_link_libraries(candor-train PRIVATE candor_results CLI11::CLI11)

add_executable(candor-demo demo.cpp)
target_link_libraries(candor-demo PRIVATE candor_trainer CLI11::CLI11)

add_executable(candor-experiments experiments/accuracy.cpp experiments/lab.cpp experiments/main.cpp
                                  experiments/robustness.cpp)
candor_compile_together(candor-experiments 4)
target_link_libraries(candor-experiments PRIVATE candor_trainer CLI11::CLI11 nlohmann_json::nlohmann_json)

add_executable(candor-minimal minimal.cpp)
target_link_libraries(candor-minimal PRIVATE candor_own)

# Their time is spent in candor_trainer, and CLI11 is slow to optimise.
foreach(program candor_results candor-train candor-demo candor-experiments)
  target_compile_options(${program} PRIVATE $<$<CONFIG:Release>:-O1>)
endforeach()

candor_use_compiled(candor_precompiled candor_readers candor_trainer candor_results candor-train candor-demo
                    candor-experiments candor-minimal)

if(CANDOR_HAS_NVCC)
  add_executable(candor-on-gpu on_gpu.cu)
  candor_use_nvcc(candor-on-gpu)
endif()

add_subdirectory(interop)
