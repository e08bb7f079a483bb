# Programs written against a release, which every later version must compile and run unchanged.
add_custom_target(candor_clients)

function(candor_add_clients release)
  foreach(client ${ARGN})
    add_executable(candor_client_${client} ${release}/${client}.cpp)
    target_link_libraries(candor_client_${client} PRIVATE candor_own)
    target_compile_options(candor_client_${client} PRIVATE -O0)
    set_source_files_properties(${release}/${client}.cpp PROPERTIES COMPILE_OPTIONS -Wno-shadow)
    add_dependencies(candor_clients candor_client_${client})
    add_test(NAME "a client of ${release} runs: ${client}" COMMAND candor_client_${client})
  endforeach()
  set(folder ${CMAKE_CURRENT_SOURCE_DIR}/${release})
  if(CANDOR_BUILD_EXAMPLES)
    add_test(NAME "a client of ${release} runs: trainer" COMMAND sh ${folder}/trainer.sh $<TARGET_FILE:candor-train>)
  endif()
  add_test(NAME "the clients of ${release} are unchanged" COMMAND sha256sum --check --strict ${folder}.sha256
           WORKING_DIRECTORY ${folder})
endfunction()

candor_add_clients(1.0 own_policies training losses_and_measures)
candor_add_clients(1.1 evidence)
set_property(DIRECTORY PROPERTY LABELS clients)
