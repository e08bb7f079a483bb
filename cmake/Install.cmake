include(CMakePackageConfigHelpers)

set(candor_package_dir ${CMAKE_INSTALL_DATADIR}/cmake/candor)
install(DIRECTORY include/candor TYPE INCLUDE)
install(FILES LICENSE README.md TYPE DOC)
install(TARGETS candor EXPORT candorTargets)
install(EXPORT candorTargets NAMESPACE candor:: DESTINATION ${candor_package_dir})

write_basic_package_version_file(${PROJECT_BINARY_DIR}/candorConfigVersion.cmake
                                 COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(FILES cmake/candorConfig.cmake cmake/Adapters.cmake cmake/CudaTarget.cmake
              ${PROJECT_BINARY_DIR}/candorConfigVersion.cmake DESTINATION ${candor_package_dir})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME candor-${PROJECT_VERSION})
  set(CPACK_SOURCE_IGNORE_FILES "/\\\\.git/" "^${PROJECT_SOURCE_DIR}/build/")
  include(CPack)
endif()
