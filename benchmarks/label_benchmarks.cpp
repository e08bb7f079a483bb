// Label updates and predictions, alone and as whole steps.

#include <numeric>
#include <vector>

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

/// A data set of eight batches, whose samples have five candidates each or one label.
struct Samples {
  std::vector<Index> labels;
  candor::CandidateSets sets;

  explicit Samples(const Batch& batch) : sets{batch.logits.columns()} {
    candor::Random random{2};
    for (Index i = 0; i < 8 * batch.logits.rows(); ++i) {
      const auto draw = [&] { return random.below(sets.classes()); };
      labels.push_back(draw());
      sets.push_back({labels.back(), draw(), draw(), draw(), draw()});
    }
  }
};

/// Each step is on another random batch of the samples, as in training.
template <class Make>
void add_shuffled_step(const std::string& name, Make make) {
  add("step/" + name, [=](const auto& executor, Batch& batch) {
    auto made = make(Samples{batch}, batch);
    made.set_checks({.begin_epoch = false});
    std::vector<Index> order(8 * batch.ids.size());
    std::iota(order.begin(), order.end(), 0);
    candor::Random{3}.shuffle(order);
    return [=, &batch, method = std::move(made), turn = Index{0}]() mutable {
      const Index rows = batch.logits.rows();
      const auto ids = candor::VectorView{order}.slice(turn++ % 8 * rows, rows);
      method.step(executor, ids, batch.logits, batch.output);
    };
  });
}

void add_sparse_steps() {
  add_shuffled_step("proden-5", [](const Samples& all, auto&) { return candor::proden(all.sets); });
  add_shuffled_step("redistribution-5", [](const Samples& all, auto&) {
    return candor::Supervisor{candor::CrossEntropy{}, candor::Redistribution{all.sets}};
  });
  add_shuffled_step("robust-pll-5",
                    [](const Samples& all, auto&) { return candor::robust_pll(all.sets); });
  add_shuffled_step("pals", [](const Samples& all, const Batch& batch) {
    auto method = candor::pals(all.sets);
    std::vector<Index> ids = batch.ids;
    for (; ids.back() < all.sets.samples(); std::iota(ids.begin(), ids.end(), ids.back() + 1)) {
      method.observe(candor::par, ids, candor::detail::left_columns(batch.noisy.view(), 2),
                     batch.logits);
    }
    method.begin_epoch(candor::par, {});
    return method;
  });
  add_shuffled_step("consensus", [](const Samples& all, const Batch& batch) {
    const Index rows = batch.logits.rows();
    Matrix<float> held_out(all.sets.samples(), all.sets.classes());
    for (Index first = 0; first < held_out.rows(); first += rows) {
      candor::probabilities(candor::par, candor::CrossEntropy{}, batch.noisy,
                            held_out.view().slice(first, rows));
    }
    candor::Supervisor method{candor::CrossEntropy{},
                              candor::Consensus{{all.labels, held_out.columns()}, held_out}};
    method.begin_epoch(candor::par, {.epoch = 0, .epochs = 2});
    return method;
  });
}

bool add_updates() {
  add_sparse_steps();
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
