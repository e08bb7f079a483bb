#include "module.hpp"

#include <map>
#include <mutex>

#include "arguments.hpp"
#include "gpu.hpp"
#include "host.hpp"
#include "watch.hpp"

namespace binding {

tbb::task_arena& arena_of(int threads) {
  static std::mutex turn;
  // Never destroyed, since a stopped call may still be running when Python exits.
  static auto& arenas = *new std::map<int, tbb::task_arena>;
  const std::scoped_lock lock{turn};
  return arenas.try_emplace(threads, threads).first->second;
}

}  // namespace binding

// NOLINTNEXTLINE: the macro is nanobind's.
NB_MODULE(CANDOR_MODULE, module) {
  using namespace binding;  // NOLINT(google-build-using-namespace)
  // Python need not free every object at its exit, and a user can do nothing about that.
  nb::set_leak_warnings(false);
  const nb::exception<candor::CheckpointError> error{module, "CheckpointError", PyExc_RuntimeError};
  error.attr("__module__") = "candor";
  module.attr("has_cuda") = find_gpu() != nullptr;
  module.attr("instruction_set") = candor::Parallel::instruction_set();
  nb::class_<Place>(module, "Place")
      .def(nb::init<int, int, std::optional<std::uintptr_t>>(), nb::arg("threads") = 1,
           nb::arg("device") = -1, nb::arg("stream") = nb::none());
  nb::class_<Watch>(module, "Watch")
      .def(nb::init<>())
      .def("take_line", &Watch::take_line)
      .def("stop", &Watch::stop);
  bind_losses(module);
  bind_methods(module);
  bind_estimation(module);
  bind_pipeline(module);
}
