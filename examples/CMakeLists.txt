candor_need_cli11()
candor_need_json()
candor_need_utf8proc()
candor_need_zlib()
find_package(Iconv REQUIRED)
candor_add_adapter(xgboost)
include(trainer/Sources.cmake)

# candor_pipeline goes from columns in memory to a model and a report, through candor_data and
# candor_trainer. candor_readers adds files.

add_library(candor_data STATIC ${candor_data_sources})
candor_compile_together(candor_data 30)
target_include_directories(candor_data PUBLIC .)
target_link_libraries(candor_data PUBLIC candor_own PRIVATE candor_utf8proc)

add_library(
  candor_readers STATIC
  trainer/input/array.cpp
  trainer/input/data_files.cpp
  trainer/input/idx.cpp
  trainer/input/input_file.cpp
  trainer/input/layout.cpp
  trainer/input/mat.cpp
  trainer/input/npy.cpp
  trainer/input/open_table.cpp
  trainer/input/records.cpp
  trainer/input/text_file.cpp
  trainer/input/text_table.cpp
  trainer/input/vote_layout.cpp)
candor_compile_together(candor_readers 20)
target_link_libraries(candor_readers PUBLIC candor_data ZLIB::ZLIB PRIVATE Iconv::Iconv)
foreach(target candor_data candor_readers)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O2>)
endforeach()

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

add_library(candor_trainer STATIC ${candor_trainer_sources})
candor_compile_together(candor_trainer 7)
target_link_libraries(candor_trainer PUBLIC candor_data)

# It stays an object of its own, so that a test can link the other in its place.
if(TARGET candor::xgboost)
  set(trees trainer/trees.cpp)
  target_link_libraries(candor_trainer PRIVATE candor::xgboost)
else()
  set(trees trainer/no_trees.cpp)
  message(STATUS "Candor: XGBoost was not found, so the trainer will go without boosted trees")
endif()
target_sources(candor_trainer PRIVATE ${trees})
set_source_files_properties(${trees} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_library(candor_pipeline STATIC ${candor_pipeline_sources})
candor_compile_together(candor_pipeline 20)
target_include_directories(candor_pipeline PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_link_libraries(candor_pipeline PUBLIC candor_trainer PRIVATE nlohmann_json::nlohmann_json ZLIB::ZLIB)

add_library(candor_folder STATIC trainer/output/folder.cpp trainer/output/review_files.cpp)
candor_compile_together(candor_folder 2)
target_link_libraries(candor_folder PUBLIC candor_pipeline candor_readers)

add_library(candor_main OBJECT trainer/main.cpp)
target_link_libraries(candor_main PUBLIC candor_folder PRIVATE CLI11::CLI11)

add_executable(candor-train)
target_link_libraries(candor-train PRIVATE candor_main)
if(CANDOR_INSTALL)
  # It is optional, so that the headers can be installed without a build.
  install(TARGETS candor-train OPTIONAL)
  set_target_properties(candor-train PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
endif()

add_executable(candor-demo demo.cpp)
target_link_libraries(candor-demo PRIVATE candor_trainer candor_readers CLI11::CLI11)

add_executable(candor-experiments experiments/accuracy.cpp experiments/lab.cpp experiments/main.cpp
                                  experiments/robustness.cpp)
candor_compile_together(candor-experiments 4)
target_link_libraries(candor-experiments PRIVATE candor_trainer candor_readers CLI11::CLI11 nlohmann_json::nlohmann_json)

add_executable(candor-minimal minimal.cpp)
target_link_libraries(candor-minimal PRIVATE candor_own)

# Their time is spent in candor_trainer, and CLI11 is slow to optimise.
foreach(program candor_pipeline candor_folder candor_main candor-demo candor-experiments)
  target_compile_options(${program} PRIVATE $<$<CONFIG:Release>:-O1>)
endforeach()

candor_use_compiled(candor_precompiled candor_data candor_readers candor_trainer candor_pipeline candor_folder
                    candor_main candor-demo candor-experiments candor-minimal)

if(CANDOR_HAS_NVCC)
  add_executable(candor-on-gpu on_gpu.cu)
  candor_use_nvcc(candor-on-gpu)
endif()

add_subdirectory(interop)
