# The extension module of the Python package. pip runs this.
cmake_minimum_required(VERSION 3.22)
project(candor_torch LANGUAGES CXX)

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -c "import torch; print(torch.__path__[0], torch.__version__, sep=';', end='')"
                OUTPUT_VARIABLE torch COMMAND_ERROR_IS_FATAL ANY)
list(GET torch 0 torch_folder)
list(GET torch 1 torch_version)
list(PREPEND CMAKE_PREFIX_PATH ${torch_folder})
find_library(CANDOR_TORCH_PYTHON_LIBRARY torch_python REQUIRED)

option(CANDOR_NATIVE "Compile for this CPU" ON)
set(CANDOR_ADAPTERS torch CACHE STRING "")
add_subdirectory(../.. candor EXCLUDE_FROM_ALL)
add_subdirectory(../compiled compiled)

Python_add_library(_core MODULE WITH_SOABI binding/audit.cpp binding/losses.cpp binding/methods.cpp
                   binding/module.cpp)
target_link_libraries(_core PRIVATE candor::torch candor_compiled  ${CANDOR_TORCH_PYTHON_LIBRARY})
target_compile_options(_core PRIVATE $<$<BOOL:${CANDOR_NATIVE}>:-march=native>)
# PyTorch's libraries are loaded by the time that this one is.
set_target_properties(_core PROPERTIES CXX_VISIBILITY_PRESET hidden CXX_SCAN_FOR_MODULES OFF)
install(TARGETS _core DESTINATION candor)

file(WRITE ${PROJECT_BINARY_DIR}/torch_version.txt ${torch_version})
install(FILES ${PROJECT_BINARY_DIR}/torch_version.txt DESTINATION candor)
