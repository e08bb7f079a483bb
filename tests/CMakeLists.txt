candor_need_catch2()
candor_need_json()

# The joined sources lie in the build tree, where clang-tidy then looks for its settings.
configure_file(.clang-tidy .clang-tidy COPYONLY)

add_library(candor_test_main OBJECT support/main.cpp)
target_include_directories(candor_test_main PUBLIC . ${CMAKE_CURRENT_BINARY_DIR})
target_compile_options(candor_test_main PRIVATE $<$<CONFIG:Release>:-O0>)
target_link_libraries(candor_test_main PUBLIC candor_own Catch2::Catch2 nlohmann_json::nlohmann_json)

# For the optimised tests, and for those whose data is so tiny that the optimiser would cost more time
# than it saves.
foreach(level O1 O0)
  candor_add_precompiled(candor_tests_${level} <nlohmann/json.hpp> support/catch.hpp)
  target_link_libraries(candor_tests_${level} PRIVATE Catch2::Catch2 nlohmann_json::nlohmann_json)
  target_compile_options(candor_tests_${level} PRIVATE $<$<CONFIG:Release>:-${level}>)
endforeach()

include(CheckCXXSourceRuns)
function(candor_check_sanitizer names result)
  set(CMAKE_REQUIRED_FLAGS -fsanitize=${names})
  set(CMAKE_REQUIRED_LINK_OPTIONS -fsanitize=${names})
  check_cxx_source_runs("int main() {}" ${result})
endfunction()

# What tests/run builds.
add_custom_target(candor_main_tests)

function(candor_add_tests target label)
  add_executable(${target} ${ARGN})
  target_link_libraries(${target} PRIVATE candor_test_main)
  # The tests' own loops need no optimiser, and compile much faster without most of it.
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
  if(label MATCHES "^(library|conformance|checkpoint)$")
    add_dependencies(candor_main_tests ${target})
  endif()
  if(label)
    catch_discover_tests(${target} PROPERTIES LABELS ${label})
  endif()
endfunction()

# The losses that only tests have, and the references.
add_library(candor_references STATIC support/neighbours.cpp support/reference.cpp)
add_library(candor_test_support STATIC support/combined_losses.cpp support/em_loss.cpp support/linear_problem.cpp
                                       support/simple_losses.cpp)
target_link_libraries(candor_test_support PUBLIC candor_references candor_compiled)
target_compile_options(candor_test_support PRIVATE $<$<CONFIG:Release>:-O2>)
target_link_libraries(candor_references PUBLIC candor_own Catch2::Catch2 nlohmann_json::nlohmann_json)
target_include_directories(candor_references PUBLIC .)

# These also run on a device, but for the cases tagged [cpu].
add_library(candor_loss_tests OBJECT library/batch_test.cpp library/em_objective_test.cpp library/formula_test.cpp
                                     library/loss_values_test.cpp)
candor_compile_together(candor_loss_tests 4)
add_library(candor_conformance_cases OBJECT library/conformance_test.cpp)
target_compile_definitions(candor_conformance_cases PUBLIC CANDOR_OWN_VECTORS="${CMAKE_CURRENT_SOURCE_DIR}/vectors")
foreach(target candor_loss_tests candor_conformance_cases)
  target_link_libraries(${target} PRIVATE candor_test_main)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
endforeach()

candor_add_tests(
  candor_tests library
  library/annotator_test.cpp
  library/approximate_index_test.cpp
  library/audit_test.cpp
  library/co_teaching_test.cpp
  library/consensus_test.cpp
  library/core_test.cpp
  library/evidential_test.cpp
  library/exact_index_test.cpp
  library/held_out_test.cpp
  library/label_test.cpp
  library/loop_checks_test.cpp
  library/math_test.cpp
  library/measures_test.cpp
  library/mixture_test.cpp
  library/mixup_test.cpp
  library/nlnl_test.cpp
  library/noise_model_test.cpp
  library/noise_test.cpp
  library/ordinary_data_test.cpp
  library/pairs_test.cpp
  library/pals_test.cpp
  library/pls_prior_test.cpp
  library/predictor_test.cpp
  library/refusal_test.cpp
  library/rowwise_test.cpp
  library/shortlist_test.cpp
  library/shortlist_training_test.cpp
  library/sparse_step_test.cpp
  library/supervisor_test.cpp
  library/transition_test.cpp
  library/verified_test.cpp)
candor_compile_together(candor_tests 14)
target_link_libraries(candor_tests PRIVATE candor_loss_tests candor_test_support)
target_compile_definitions(candor_tests PRIVATE CANDOR_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

candor_add_tests(candor_conformance_tests conformance)
target_link_libraries(candor_conformance_tests PRIVATE candor_conformance_cases candor_test_support)

candor_use_compiled(candor_tests_O1 candor_references candor_test_support candor_loss_tests candor_conformance_cases
                    candor_tests)

add_library(candor_training_on_cpu OBJECT support/training_on_cpu.cpp)
target_link_libraries(candor_training_on_cpu PRIVATE candor_test_main)
candor_add_tests(candor_checkpoint_tests checkpoint checkpoint/changes_test.cpp checkpoint/checkpoint_test.cpp)
candor_compile_together(candor_checkpoint_tests 2)
target_link_libraries(candor_checkpoint_tests PRIVATE candor_training_on_cpu)
target_compile_definitions(candor_checkpoint_tests PRIVATE CANDOR_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
foreach(target candor_training_on_cpu candor_checkpoint_tests)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O0>)
  candor_use_compiled(candor_tests_O0 ${target})
endforeach()

# The tests that reach each SIMD primitive for the least compile time, for `tests/run-on --quick`.
if(NOT CANDOR_NATIVE)
  candor_add_tests(candor_quick_tests "" library/approximate_index_test.cpp library/em_objective_test.cpp
                   library/math_test.cpp support/em_loss.cpp support/neighbours.cpp support/reference.cpp)
  candor_compile_together(candor_quick_tests 6)
  set_target_properties(candor_quick_tests PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

candor_add_adapter(faiss)
if(TARGET candor::faiss)
  candor_add_tests(candor_faiss_tests faiss library/faiss_test.cpp)
  target_link_libraries(candor_faiss_tests PRIVATE candor_test_support candor::faiss)
  candor_link_compiled(candor_faiss_tests)
else()
  message(STATUS "Candor: FAISS was not found, so its adapter is not tested")
endif()

candor_add_adapter(xgboost)
if(TARGET candor::xgboost)
  candor_add_tests(candor_xgboost_tests xgboost library/xgboost_test.cpp)
  target_link_libraries(candor_xgboost_tests PRIVATE candor::xgboost)
  target_compile_options(candor_xgboost_tests PRIVATE $<$<CONFIG:Release>:-O0>)
  candor_use_compiled(candor_tests_O0 candor_xgboost_tests)
endif()

if(CANDOR_BUILD_EXAMPLES)
  candor_add_tests(
    candor_trainer_tests ""
    trainer/array_test.cpp
    trainer/cleaned_test.cpp
    trainer/columns_test.cpp
    trainer/command_test.cpp
    trainer/dataset_test.cpp
    trainer/join_test.cpp
    trainer/mat_test.cpp
    trainer/network_test.cpp
    trainer/results_test.cpp
    trainer/resume_test.cpp
    trainer/review_test.cpp
    trainer/text_test.cpp
    trainer/votes_test.cpp)
  catch_discover_tests(candor_trainer_tests TEST_SPEC "~[checkpoint]~[examples]" PROPERTIES LABELS trainer)
  catch_discover_tests(candor_trainer_tests TEST_SPEC "[examples]" PROPERTIES LABELS examples)
  catch_discover_tests(candor_trainer_tests TEST_SPEC "[checkpoint]" PROPERTIES LABELS checkpoint)
  candor_compile_together(candor_trainer_tests 13)
  target_link_libraries(candor_trainer_tests PRIVATE candor_folder)
  candor_use_compiled(candor_tests_O1 candor_trainer_tests)
  add_dependencies(candor_trainer_tests candor-train)
  add_dependencies(candor_main_tests candor_trainer_tests)
  target_compile_definitions(
    candor_trainer_tests
    PRIVATE CANDOR_TRAIN="$<TARGET_FILE:candor-train>" CANDOR_DEMO="$<TARGET_FILE:candor-demo>"
            CANDOR_EXPERIMENTS="$<TARGET_FILE:candor-experiments>"
            CANDOR_MINIMAL="$<TARGET_FILE:candor-minimal>" CANDOR_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  if(TARGET candor::xgboost)
    add_executable(candor_train_without_trees ${PROJECT_SOURCE_DIR}/examples/trainer/no_trees.cpp)
    target_link_libraries(candor_train_without_trees PRIVATE candor_main)
    candor_use_compiled(candor_precompiled candor_train_without_trees)
    add_dependencies(candor_trainer_tests candor_train_without_trees)
    target_compile_definitions(candor_trainer_tests
                               PRIVATE CANDOR_TRAIN_WITHOUT_TREES="$<TARGET_FILE:candor_train_without_trees>")
  endif()
  add_subdirectory(browser)
endif()

add_subdirectory(clients)
add_subdirectory(headers)
add_subdirectory(manual)
add_subdirectory(programs)
if(CANDOR_BUILD_FUZZERS)
  add_subdirectory(fuzz)
endif()
if(CANDOR_BUILD_CUDA)
  add_subdirectory(cuda)
endif()
add_subdirectory(interop)
include(package/Tests.cmake)
