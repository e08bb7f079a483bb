# For tests/run-fuzzers, whose preset instruments every file.

function(candor_add_fuzzer parser source)
  add_executable(candor_fuzz_${parser} ${source})
  target_include_directories(candor_fuzz_${parser} PRIVATE .. ${CMAKE_CURRENT_BINARY_DIR}/..)
  target_link_options(candor_fuzz_${parser} PRIVATE -fsanitize=fuzzer)
  target_link_libraries(candor_fuzz_${parser} PRIVATE ${ARGN})
endfunction()

foreach(parser npy idx csv votes answers)
  candor_add_fuzzer(${parser} tables.cpp candor_readers)
  target_compile_definitions(candor_fuzz_${parser} PRIVATE CANDOR_PARSER="${parser}")
endforeach()
candor_add_fuzzer(cells cells.cpp candor_data)
candor_add_fuzzer(model models.cpp candor_pipeline candor_readers)
candor_add_fuzzer(changes changes.cpp candor_own Catch2::Catch2)
candor_add_fuzzer(checkpoint checkpoints.cpp candor_own Catch2::Catch2)
