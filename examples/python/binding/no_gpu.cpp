#include "gpu.hpp"

namespace binding {

const Gpu* find_gpu() { return nullptr; }

}  // namespace binding
