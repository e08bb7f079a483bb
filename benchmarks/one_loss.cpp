// A file that uses one loss, whose compile time docs/reference/speed.md records.

#include <candor/cpu/parallel.hpp>
#include <candor/loss/cross_entropy.hpp>
#include <candor/loss/evaluate.hpp>

double cross_entropy(  // NOLINT(misc-use-internal-linkage): or nothing would be compiled.
    candor::MatrixView<const float> logits, candor::VectorView<const int> labels,
    candor::MatrixView<float> gradient) {
  return candor::evaluate(candor::par, candor::CrossEntropy{}, logits, labels, gradient).value;
}
