#include "trainer/method.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <stdexcept>

#include <candor/core/random.hpp>
#include <candor/label/transition.hpp>

#include "trainer/prediction.hpp"
#include "trainer/progress.hpp"

namespace trainer {

std::vector<Index> MethodSetup::plain_labels() const {
  std::vector<Index> result;
  for (Index i = 0; i < labels.sets.samples(); ++i) {
    if (labels.sets[i].size() > 1) {
      throw std::runtime_error{
          "this method takes one label a row, but row " + std::to_string(i) + " has " +
          std::to_string(labels.sets[i].size()) +
          " candidates; auto, pals, proden and robust-pll take sets and unlabelled rows"};
    }
    result.push_back(labels.sets[i].front());
  }
  return result;
}

Method::Method(const MethodSetup& setup, std::uint64_t networks) : setup_{setup} {
  for (std::uint64_t n = 0; n < networks; ++n) {
    // The high bits keep the further networks of one seed apart from the first of the next.
    learners_.emplace_back(setup.features.columns(), setup.classes(), setup.recipe.optimizer,
                           setup.seed ^ (n << 56U));
  }
}

double Method::train_epoch(Index epoch) {
  const candor::Progress progress{.epoch = epoch, .epochs = setup_.recipe.epochs};
  epoch_ = epoch;
  for (Learner& learner : learners_) learner.begin_epoch(progress);
  return run_epoch(progress);
}

void Method::keep(const State& state) {
  const auto flag = [](std::optional<double> value) {
    std::array<char, 32> digits{};
    return value
               ? std::string{digits.data(), std::to_chars(digits.begin(), digits.end(), *value).ptr}
               : "not given";
  };
  state.setting("--seed", setup_.seed);
  state.setting("--epochs", setup_.recipe.epochs);
  state.setting("--delta", flag(setup_.options.delta));
  state.setting("--noise-rate", flag(setup_.options.noise_rate));
  state.setting("--direction", setup_.options.direction.value_or("not given"));
  state.setting("--rows", setup_.features.rows());
  state.data("--features", setup_.features);
  std::vector<Index> answers;
  for (const auto& [row, label] : setup_.labels.verified)
    answers.insert(answers.end(), {row, label});
  state.optional_data("--verified", answers);
  state.optional_data("--group-column", setup_.table.groups);
  state.data("--labels", setup_.labels.sets);
  for (std::size_t n = 0; n < learners_.size(); ++n) {
    learners_[n].keep(state.part("networks").part(std::to_string(n)));
  }
  keep_own(state);
}

std::vector<Index> Method::shuffled_rows() const {
  std::vector<Index> order = all_rows(setup_.features);
  candor::Random{setup_.seed, 1, epoch_}.shuffle(order);
  return order;
}

double Method::train_on(Ids order, const Step& step) {
  if (std::ssize(order) % setup_.recipe.batch_size == 1) order = order.first(order.size() - 1);
  double total = 0;
  for_each_batch(setup_.features, order, setup_.recipe.batch_size,
                 [&](Ids ids, const Inputs& inputs) {
                   allow_stop(*setup_.log);
                   total += step(ids, inputs) * static_cast<double>(ids.size());
                   if (!std::isfinite(total) || !learner().network().finite()) overflowed();
                 });
  return total / static_cast<double>(order.size());
}

NoiseEstimate Method::noise_in_labels() {
  const std::vector<Index> labels = setup_.plain_labels();
  const Scores scores = score(classifier(), setup_.features);
  return {
      candor::TransitionNoise{candor::transition_matrix(candor::par, scores.probabilities, labels)},
      1 - accuracy(scores.predictions, setup_.labels.sets)};
}

void Method::overflowed() const {
  throw std::runtime_error{"training overflowed in epoch " + std::to_string(epoch_ + 1)};
}

}  // namespace trainer
