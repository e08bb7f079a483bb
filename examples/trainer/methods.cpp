#include "trainer/methods.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <stdexcept>
#include <string>
#include <utility>

#include <candor/candor.hpp>

#include "compiled/any_loss.hpp"
#include "trainer/stepped_method.hpp"

namespace trainer {
namespace {

using AnyLoss = compiled::AnyLoss<candor::Field::targets | candor::Field::candidates>;

/// A loss on the labels as given. The target of a candidate set is uniform over it.
std::unique_ptr<Method> on_given_labels(const MethodSetup& setup, AnyLoss loss,
                                        Link link = Link::softmax) {
  return stepped(
      setup, candor::Supervisor{std::move(loss), candor::FixedCandidates{setup.labels.sets}}, link);
}

template <class Loss, Link ItsLink = Link::softmax>
std::unique_ptr<Method> plain(const MethodSetup& setup) {
  return on_given_labels(setup, Loss{}, ItsLink);
}

std::unique_ptr<Method> sparse(const MethodSetup& setup) {
  // Lambda grows 3% an epoch over 50 epochs, and 0.5% over 200. Other lengths grow as far as the
  // nearer.
  const double growth = setup.recipe.epochs <= 100 ? std::pow(1.03, 50) : std::pow(1.005, 200);
  const double ratio = std::pow(growth, 1 / static_cast<double>(setup.recipe.epochs));
  const auto lambda = candor::Schedule::geometric(5, ratio);
  return on_given_labels(
      setup, candor::Sparse{candor::CrossEntropy{}, {.tau = 0.5, .p = 0.1, .lambda = lambda}},
      Link::sparse);
}

std::unique_ptr<Method> robust_pll(const MethodSetup& setup) {
  return stepped(setup, candor::robust_pll(setup.labels.sets), Link::evidential);
}

std::unique_ptr<Method> proden(const MethodSetup& setup) {
  return stepped(setup, candor::proden(setup.labels.sets));
}

std::unique_ptr<Method> symmetric(const MethodSetup& setup) {
  return on_given_labels(setup, candor::symmetric_cross_entropy({.alpha = 0.1, .beta = 1}));
}

std::unique_ptr<Method> active_passive(const MethodSetup& setup) {
  return on_given_labels(setup, candor::active_passive_loss());
}

std::unique_ptr<Method> negative(const MethodSetup& setup) {
  return stepped(setup,
                 candor::Supervisor{candor::NegativeLearning{},
                                    candor::ComplementaryLabels{setup.labels.sets, {setup.seed}}});
}

std::unique_ptr<Method> nlnl(const MethodSetup& setup) {
  return stepped(setup,
                 candor::Nlnl{{setup.plain_labels(), setup.classes()}, {.seed = setup.seed}});
}

std::unique_ptr<Method> pals(const MethodSetup& setup) { return make_pals(setup, {}); }

Recipe sgd(Index rows) {
  return {.optimizer = {.rate = 0.01F, .weight_decay = 1e-3F, .max_gradient_norm = 5.0F},
          .batch_size = 128,
          .epochs = rows < 5000 ? 200 : 50};
}

/// A high learning rate and weight decay keep the network from memorising labels. Unclipped, they
/// diverge on features of low rank. Epochs are as many as show the network 500,000 rows, but 50 to
/// 200. On many rows they show it 5 million.
Recipe high_learning_rate(Index rows) {
  return {.optimizer = {.rate = 0.3F, .weight_decay = 2e-3F, .max_gradient_norm = 1.0F},
          .batch_size = 256,
          .epochs = rows > candor::detail::many_rows ? std::max<Index>(5'000'000 / rows, 4)
                                                     : std::clamp<Index>(500'000 / rows, 50, 200)};
}

Recipe fast_sgd(Index rows) {
  if (rows < 2000) return high_learning_rate(rows);
  return {.optimizer = {.rate = 0.1F, .weight_decay = 3e-3F, .max_gradient_norm = 2.0F},
          .batch_size = 256,
          .epochs = sgd(rows).epochs};
}

Recipe stepwise_sgd(Index rows) {
  return {
      .optimizer = {.decay = OptimizerOptions::Decay::step, .rate = 0.02F, .weight_decay = 5e-4F},
      .batch_size = 128,
      .epochs = sgd(rows).epochs};
}

Recipe adam(Index /*rows*/) {
  return {.optimizer = {.kind = OptimizerOptions::Kind::adam,
                        .decay = OptimizerOptions::Decay::none,
                        .rate = 1e-3F},
          .batch_size = 256,
          .epochs = 200};
}

constexpr auto methods = std::to_array<MethodEntry>({
    {"auto", "auto", high_learning_rate, make_auto, true},
    {"consensus", "consensus", high_learning_rate, make_consensus, true},
    {"ce", "cross-entropy", sgd, plain<candor::CrossEntropy>},
    {"sr", "sparse", sgd, sparse},
    {"robust-pll", "robustpll", adam, robust_pll},
    {"proden", "proden", adam, proden},
    {"pals", "pals", fast_sgd, pals},
    {"em", "direction-agnostic-em", stepwise_sgd, make_em},
    {"transition-em", "transition-em", sgd, make_transition_em},
    {"co-teaching", "coteaching", sgd, make_co_teaching},
    {"nlnl", "nlnl", sgd, nlnl},
    {"robust-pll-ensemble", "robustpll-ensemble", adam, make_robust_pll_ensemble},
    {"cc", "classifier-consistent", adam, plain<candor::ClassifierConsistent>},
    {"evidential", "evidential", adam, plain<candor::Evidential, Link::evidential>},
    {"focal", "focal", sgd, plain<candor::Focal>},
    {"gce", "generalized-cross-entropy", sgd, plain<candor::GeneralizedCrossEntropy>},
    {"rce", "reverse-cross-entropy", sgd, plain<candor::ReverseCrossEntropy>},
    {"mae", "mean-absolute-error", sgd, plain<candor::MeanAbsoluteError>},
    {"nce", "normalized-cross-entropy", sgd, plain<candor::NormalizedCrossEntropy>},
    {"nfl", "normalized-focal", sgd, plain<candor::NormalizedFocal>},
    {"phuber", "partially-huberized", sgd, plain<candor::PartiallyHuberized>},
    {"nl", "negative-learning", sgd, negative},
    {"sce", "symmetric-cross-entropy", sgd, symmetric},
    {"apl", "active-passive", sgd, active_passive},
});

}  // namespace

std::span<const MethodEntry> all_methods() { return methods; }

const MethodEntry& find_method(std::string_view name) {
  std::string wanted;
  for (const char c : name) {
    wanted += c == '_' ? '-' : static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  }
  std::string known;
  for (const MethodEntry& method : methods) {
    if (wanted == method.name || wanted == method.long_name) return method;
    known += (known.empty() ? "" : ", ") + std::string{method.name};
  }
  throw std::runtime_error{"there is no method '" + std::string{name} + "'; choose from " + known};
}

}  // namespace trainer
