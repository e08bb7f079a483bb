# candor_libraries: what the pipeline needs beside the core.
candor_need_json()
candor_need_utf8proc()
candor_need_zlib()

# XGBoost is that of its own wheel, which pip installs for the build alone. The package keeps a copy under
# another name, so its results do not depend on an XGBoost that the user has.
execute_process(
  COMMAND ${Python_EXECUTABLE} -c "from importlib.metadata import files
print(*(file.locate() for file in files('xgboost-cpu') if '.so' in file.suffixes), sep=';', end='')"
  OUTPUT_VARIABLE xgboost_needs COMMAND_ERROR_IS_FATAL ANY)
set(xgboost_original ${xgboost_needs})
list(FILTER xgboost_original INCLUDE REGEX "/libxgboost[.]so$")
list(REMOVE_ITEM xgboost_needs ${xgboost_original})

find_program(CANDOR_PATCHELF patchelf REQUIRED NO_CACHE)
set(xgboost ${CMAKE_CURRENT_BINARY_DIR}/libcandor_xgboost.so)
file(COPY_FILE ${xgboost_original} ${xgboost})
file(COPY ${xgboost_needs} DESTINATION ${CMAKE_CURRENT_BINARY_DIR})
execute_process(COMMAND ${CANDOR_PATCHELF} --set-soname libcandor_xgboost.so --set-rpath $ORIGIN ${xgboost}
                COMMAND_ERROR_IS_FATAL ANY)
install(FILES ${xgboost} ${xgboost_needs} DESTINATION candor)

add_library(candor_libraries INTERFACE)
target_link_libraries(candor_libraries INTERFACE ${xgboost} candor_utf8proc nlohmann_json::nlohmann_json ZLIB::ZLIB)
