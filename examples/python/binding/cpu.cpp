// A module for any CPU, which says which of the others can be loaded.

#include "cpu.hpp"

#include <nanobind/nanobind.h>
#include <nanobind/stl/string_view.h>

// NOLINTNEXTLINE: the macro is nanobind's.
NB_MODULE(_cpu, module) {
  module.def("supports", binding::supports);
  module.attr("links_cuda") = CANDOR_LINKS_CUDA != 0;
}
