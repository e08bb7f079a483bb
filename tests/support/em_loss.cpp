#include "support/evaluate_any.hpp"

namespace test {

template <class T>
candor::LossResult<candor::EmTerms> evaluate_em(const AnyExecutor& executor,
                                                candor::EmObjectiveOptions objective,
                                                candor::Heads<T> logits,
                                                const EmSupervision<T>& supervision,
                                                candor::Heads<T> gradient,
                                                const candor::EvaluateOptions<T>& options) {
  return evaluate_any(executor, candor::EmObjective{objective}, logits, supervision, gradient,
                      options);
}

template candor::LossResult<candor::EmTerms> evaluate_em(
    const AnyExecutor&, candor::EmObjectiveOptions, candor::Heads<float>,
    const EmSupervision<float>&, candor::Heads<float>, const candor::EvaluateOptions<float>&);
template candor::LossResult<candor::EmTerms> evaluate_em(
    const AnyExecutor&, candor::EmObjectiveOptions, candor::Heads<double>,
    const EmSupervision<double>&, candor::Heads<double>, const candor::EvaluateOptions<double>&);

}  // namespace test
