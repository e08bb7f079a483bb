#include <map>

#include <ATen/Parallel.h>

#include "binding.hpp"

namespace binding {

candor::Parallel executor() {
  // Python's lock guards it.
  static std::map<int, tbb::task_arena> arenas;
  const int threads = at::get_num_threads();
  return candor::Parallel{arenas.try_emplace(threads, threads).first->second};
}

}  // namespace binding

PYBIND11_MODULE(_core, module) {  // NOLINT
  using namespace binding;        // NOLINT(google-build-using-namespace)
  py::register_local_exception<candor::CheckpointError>(module, "CheckpointError",
                                                        PyExc_RuntimeError);
  bind_audit(module);
  bind_losses(module);
  bind_methods(module);
  module.def("draw_mixup",
             [](const Tensor& inputs, double alpha, Index views, std::uint64_t seed, Index step) {
               const auto [partners, mu] = libtorch::draw_mixup(inputs, {alpha, views, seed, step});
               return std::pair{partners, mu};
             });
  module.def("bytes_of", [](const Tensor& tensor) {
    const Tensor adjacent = tensor.contiguous();
    const auto bytes = libtorch::vector_view<const std::uint8_t>(adjacent);
    return py::bytes{reinterpret_cast<const char*>(bytes.data()), bytes.size()};
  });
  module.def("mix", [](const Tensor& partners, double mu, const Tensor& inputs) {
    return libtorch::mix({partners, mu}, inputs);
  });
}
