// A convolutional network in LibTorch learns Fashion-MNIST by each of the four methods, and
// plainly.

#include <cmath>
#include <functional>
#include <optional>
#include <set>
#include <string>

#include <candor/interop/torch.hpp>
#include <candor/policies.hpp>

#include "interop/task.hpp"
#include "interop/torch_network.hpp"
#include "trainer/command_line.hpp"

namespace example {
namespace {

namespace libtorch = candor::libtorch;
using candor::par;
using candor::Progress;
using Floats = libtorch::Dtypes<float>;

struct Settings {
  Index rows = 10'000;
  Index test_rows = 10'000;
  Index epochs = 50;
  double noise = 0.5;
  std::uint64_t seed = 0;
  bool published_sr = false;
  std::set<std::string> methods{"sr", "pals", "em", "robust-pll"};
};

/// Each public member trains a network, and returns its test accuracy.
class Trials {
 public:
  explicit Trials(const Settings& settings)
      : settings_{settings}, task_{settings.rows, settings.noise, settings.seed} {}

  /// Each wrong class joins the true one at the rate of the noise.
  [[nodiscard]] candor::CandidateSets candidates() const {
    return candor::candidate_noise(par, task_.truth(), Task::classes,
                                   {.q = settings_.noise, .seed = settings_.seed});
  }

  double plain(const Tensor& labels_or_targets) {
    return train([&](Learner& /*net*/, Progress /*now*/) { return shuffled(); },
                 [&](Learner& net, const Tensor& ids) {
                   return at::cross_entropy_loss(logits(net, ids),
                                                 labels_or_targets.index_select(0, ids));
                 });
  }

  double plain() { return plain(libtorch::to_tensor(task_.labels())); }

  double sparse() {
    // In a run of a few hundred steps, the published setting loses to cross-entropy.
    const double growth = std::pow(4, 1 / static_cast<double>(settings_.epochs));
    const candor::SparseOptions options =
        settings_.published_sr
            ? candor::sparse_presets::mnist()
            : candor::SparseOptions{
                  .tau = 0.5, .p = 0.1, .lambda = candor::Schedule::geometric(5, growth)};
    return by_steps(candor::Supervisor{candor::Sparse{candor::CrossEntropy{}, options},
                                       candor::FixedLabels{task_.labels(), Task::classes}});
  }

  double robust_pll() { return by_steps(candor::robust_pll(candidates())); }

  double pals() {
    auto method = candor::pals({task_.labels(), Task::classes}, {.seed = settings_.seed});
    decltype(method)::Buffer buffer;
    Index step = 0;
    return train(
        [&](Learner& net, Progress now) {
          observe_and_begin(method, net, now);
          return libtorch::to_tensor(method.training_ids());
        },
        [&](Learner& net, const Tensor& ids) {
          const Tensor batch = images_.index_select(0, ids);
          const Tensor views = at::cat({weak_view(batch), strong_view(batch)});
          const auto mixup =
              libtorch::draw_mixup(views, {.views = 2, .seed = settings_.seed, .step = step++});
          const Tensor mixed = net.logits(net.features(libtorch::mix(mixup, views)));
          return libtorch::evaluate<Floats>(par, method, ids.repeat(2), mixed, buffer,
                                            {.mixup = mixup})
              .value;
        });
  }

  double em() {
    auto method = candor::direction_agnostic_em(
        {task_.labels(), Task::classes}, {},
        {.warm_up_epochs = std::clamp<Index>(settings_.epochs / 5, 1, 10), .seed = settings_.seed});
    return train(
        [&](Learner& net, Progress now) {
          observe_and_begin(method, net, now);
          return shuffled();
        },
        [&](Learner& net, const Tensor& ids) {
          const Tensor features = net.features(images_.index_select(0, ids));
          const Tensor clean = net.logits(features);
          return libtorch::step<Floats>(par, method, ids,
                                        libtorch::Heads{clean, net.noisy_logits(features, clean)})
              .value;
        });
  }

 private:
  static Tensor as_images(const candor::Matrix<float>& rows) {
    return libtorch::to_tensor(rows).view({-1, 1, 28, 28});
  }

  [[nodiscard]] Tensor shuffled() const { return at::randperm(task_.rows()); }

  Tensor logits(Learner& net, const Tensor& ids) const {
    return net.logits(net.features(images_.index_select(0, ids)));
  }

  template <class Method>
  void observe_and_begin(Method& method, Learner& net, Progress now) const {
    const auto [features, outputs] = net.look_at(images_);
    libtorch::observe<Floats>(par, method, at::arange(task_.rows()), features, outputs);
    method.begin_epoch(par, now);
  }

  template <class Method>
  double by_steps(Method method) {
    return train(
        [&](Learner& /*net*/, Progress now) {
          method.begin_epoch(par, now);
          return shuffled();
        },
        [&](Learner& net, const Tensor& ids) {
          return libtorch::step<Floats>(par, method, ids, logits(net, ids)).value;
        });
  }

  /// `begin` returns an epoch's ids.
  double train(const std::function<Tensor(Learner&, Progress)>& begin,
               const std::function<Tensor(Learner&, const Tensor& ids)>& loss) {
    at::manual_seed(settings_.seed);
    Learner net{Task::classes, 0.01};
    for (Progress now{0, settings_.epochs}; now.epoch < now.epochs; ++now.epoch) {
      net.begin_epoch(now);
      for (const Tensor& ids : begin(net, now).split(128)) {
        // Batch normalisation needs two rows.
        if (ids.size(0) > 1) net.descend(loss(net, ids));
      }
    }
    const Tensor predicted =
        net.look_at(as_images(task_.test_images()).slice(0, 0, settings_.test_rows))
            .second.argmax(1);
    return task_.accuracy(libtorch::vector_view<const Index>(predicted));
  }

  Settings settings_;
  Task task_;
  Tensor images_ = as_images(task_.images());
};

void compare(Settings settings) {
  Trials trials{settings};
  if (settings.methods.erase("robust-pll") > 0) {
    const Tensor sets = libtorch::to_tensor(trials.candidates().mask()).to(at::kFloat);
    report("RobustPLL, both on candidate sets,", trials.robust_pll(),
           trials.plain(sets / sets.sum(1, true)));
  }
  if (settings.methods.empty()) return;
  const double plain = trials.plain();
  if (settings.methods.contains("sr")) report("SR", trials.sparse(), plain);
  if (settings.methods.contains("pals")) report("PALS", trials.pals(), plain);
  if (settings.methods.contains("em")) report("EM", trials.em(), plain);
}

}  // namespace
}  // namespace example

int main(int argc, char** argv) {
  return trainer::run_program(
      "candor-torch", "Compares the four methods with cross-entropy, in LibTorch.",
      [&](CLI::App& app) {
        example::Settings settings;
        app.add_option("--methods", settings.methods, "By default all")
            ->check(CLI::IsMember(settings.methods));
        app.add_option("--noise", settings.noise, "The share of wrong labels");
        app.add_flag("--published-sr", settings.published_sr, "SR as its paper sets it for MNIST");
        app.add_option("--rows", settings.rows)->transform(trainer::whole_number(2));
        app.add_option("--test-rows", settings.test_rows)->transform(trainer::whole_number(1));
        app.add_option("--epochs", settings.epochs)->transform(trainer::whole_number(1));
        app.add_option("--seed", settings.seed)->transform(trainer::whole_number(0));
        app.parse(argc, argv);
        example::compare(settings);
      });
}
