// Label updates and predictions, alone and as whole steps.

#include "cases.hpp"

namespace bench {
namespace {

template <class Make>
void add_step(const std::string& name, Make make) {
  add("step/" + name, [=](const auto& executor, Batch& batch) {
    auto made = make(batch);
    // The same step is timed again and again.
    made.set_checks({.begin_epoch = false});
    return [=, &batch, method = std::move(made)]() mutable {
      method.step(executor, batch.ids, batch.logits, batch.output);
    };
  });
}

bool add_updates() {
  add_call("probabilities", [](const auto& executor, Batch& batch) {
    candor::probabilities(executor, candor::CrossEntropy{}, batch.logits, batch.output);
  });
  add_call("opinions", [](const auto& executor, Batch& batch) {
    candor::opinions(executor, candor::Evidential{}, batch.logits, {.belief = batch.output});
  });
  add_call("candidate_softmax", [](const auto& executor, Batch& batch) {
    candor::candidate_softmax(executor, batch.logits, batch.candidates, batch.output);
  });
  add("redistribute", [](const auto& executor, Batch& batch) {
    candor::log_probabilities(executor, candor::CrossEntropy{}, batch.logits, batch.logits);
    return [=, &batch] {
      candor::redistribute(executor, batch.logits, batch.candidates, batch.output);
    };
  });
  add_call("mix", [](const auto& executor, Batch& batch) {
    candor::mix(executor, candor::draw_mixup(batch.ids), batch.logits, batch.output);
  });
  add_step("proden", [](const Batch& batch) { return candor::proden(batch.candidates); });
  add_step("robust-pll", [](const Batch& batch) { return candor::robust_pll(batch.candidates); });
  add_step("pls", [](const Batch& batch) {
    return candor::Supervisor{candor::CrossEntropy{},
                              candor::PlsPrior{{batch.labels, batch.logits.columns()}}};
  });
  add_step("transition-em", [](const Batch& batch) {
    auto method = candor::transition_em({batch.labels, batch.logits.columns()});
    method.update(candor::par, batch.ids, batch.logits);
    method.begin_epoch(candor::par, {.epoch = 10, .epochs = 20});
    return method;
  });
  add_call("em_posterior", [](const auto& executor, Batch& batch) {
    candor::em_posterior(executor, batch.logits, batch.targets, batch.output);
  });
  add_call("fit_loss_mixture", [](const auto& executor, Batch& batch) {
    const Index count = batch.logits.rows() * batch.logits.columns();
    benchmark::DoNotOptimize(
        candor::fit_loss_mixture(executor, candor::VectorView{batch.logits.data(), count}));
  });
  return true;
}

const bool updates_added = add_updates();

}  // namespace
}  // namespace bench
