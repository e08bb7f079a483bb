// PALS behind a C interface, for any framework that exports DLPack tensors. dlpack_numpy.py uses
// it.

#include <cstdint>
#include <exception>
#include <optional>
#include <string>

#include <candor/cpu/parallel.hpp>
#include <candor/interop/dlpack.hpp>
#include <candor/method/pals.hpp>

namespace {

namespace dlpack = candor::dlpack;
using candor::Index;
using candor::par;

std::optional<candor::Supervisor<candor::CrossEntropy, candor::KnnPseudoLabeller<>>> method;

/// No exception may cross a C interface, so each function returns a message, or null.
template <class Work>
const char* guarded(Work work) {
  static std::string message;
  try {
    work();
    return nullptr;
  } catch (const std::exception& error) {
    return (message = error.what()).c_str();
  }
}

}  // namespace

// NOLINTBEGIN(*-optional-access): `guarded` reports a call before pals_create.
extern "C" {

const char* pals_create(const DLTensor* labels, int classes) {
  return guarded(
      [&] { method = candor::pals({dlpack::vector_view<const Index>(*labels), classes}); });
}

/// Takes all samples, and overwrites `ids` with those to train on.
const char* pals_begin_epoch(const DLTensor* ids, const DLTensor* features, const DLTensor* logits,
                             int epoch, int epochs) {
  return guarded([&] {
    const auto samples = dlpack::vector_view<Index>(*ids);
    method.value().observe(par, samples, dlpack::matrix_view<const float>(*features),
                           dlpack::matrix_view<const float>(*logits));
    method->begin_epoch(par, {epoch, epochs});
    const candor::VectorView chosen{method->training_ids()};
    for (Index i = 0; i < std::min(samples.size(), chosen.size()); ++i) samples[i] = chosen[i];
  });
}

const char* pals_step(const DLTensor* ids, const DLTensor* logits, const DLTensor* gradient) {
  return guarded([&] {
    method.value().step(par, dlpack::vector_view<const Index>(*ids),
                        dlpack::matrix_view<const float>(*logits),
                        dlpack::matrix_view<float>(*gradient));
  });
}
}
// NOLINTEND(*-optional-access)
