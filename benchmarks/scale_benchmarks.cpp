// An epoch of each label updater at ImageNet's size: 1,000 classes, and 128,000 or 1,280,000
// samples. Run each case alone, or memory that another has freed will hide its own.

#include <numeric>
#include <optional>
#include <string>
#include <vector>

#include "cases.hpp"
#include "memory.hpp"

namespace bench {
namespace {

/// A class is a cloud in 12 of 128 dimensions. A set has its row's class and four others.
class LargeData {
 public:
  static constexpr Index classes = 1000;
  static constexpr Index batch = 1000;

  explicit LargeData(Index samples) : outputs_{batch, classes}, features_(batch, 128) {
    candor::log_probabilities(candor::par, candor::CrossEntropy{}, outputs_.logits,
                              outputs_.output);
    candor::Random random{1};
    for (Index i = 0; i < samples; ++i) labels_.push_back(random.below(classes));
  }

  [[nodiscard]] const std::vector<Index>& labels() const { return labels_; }

  [[nodiscard]] candor::CandidateSets sets() const {
    candor::Random random{2};
    const auto any = [&] { return random.below(classes); };
    candor::CandidateSets sets{classes};
    for (const Index label : labels_) sets.push_back({label, any(), any(), any(), any()});
    return sets;
  }

  /// All that an updater does in an epoch past its warm-up. The network's outputs are made up.
  template <class Updater>
  void run_epoch(Updater& updater, benchmark::State& state) {
    const auto& executor = candor::par;
    const candor::MatrixView<const float> log_p = outputs_.output;
    const auto each_batch = [&](auto visit) {
      for (Index first = 0; first < updater.samples(); first += batch) {
        std::iota(outputs_.ids.begin(), outputs_.ids.end(), first);
        visit(candor::VectorView<const Index>{outputs_.ids});
      }
    };
    if constexpr (requires { updater.observe(executor, outputs_.ids, log_p, log_p); }) {
      each_batch([&](auto ids) {
        state.PauseTiming();
        if constexpr (requires { updater.graph(); }) draw_features(ids);
        state.ResumeTiming();
        updater.observe(executor, ids, candor::MatrixView<const float>{features_}, log_p);
      });
    }
    if constexpr (requires { updater.transition(); }) {
      // It estimates nothing before its first update.
      updater.update(executor, outputs_.ids, log_p);
    }
    if constexpr (requires { updater.begin_epoch(executor, {}); }) {
      updater.begin_epoch(executor, {20, 50});
    }
    candor::SupervisionBuffer buffer;
    each_batch([&](auto ids) {
      benchmark::DoNotOptimize(updater.read(executor, ids, buffer));
      if constexpr (requires { updater.update(executor, ids, log_p); }) {
        updater.update(executor, ids, log_p);
      }
    });
  }

 private:
  void draw_features(candor::VectorView<const Index> ids) {
    for (Index i = 0; i < batch; ++i) {
      candor::Random of_class{3, candor::VectorView{labels_}[ids[i]]};
      candor::Random own{4, ids[i]};
      for (Index j = 0; j < 128; ++j) {
        features_(i, j) = static_cast<float>(of_class.uniform() - 0.5);
      }
      for (int axis = 0; axis < 12; ++axis) {
        features_(i, of_class.below(128)) += static_cast<float>(own.normal());
      }
    }
  }

  Batch outputs_;
  Matrix<float> features_;
  std::vector<Index> labels_;
};

template <class Make>
void add_updater(const std::string& name, Make make) {
  const auto run = [make](benchmark::State& state) {
    LargeData data{state.range()};
    const MemoryMeter memory;
    auto updater = make(data);
    for ([[maybe_unused]] auto iteration : state) data.run_epoch(updater, state);
    state.counters["peak_bytes"] = memory.peak_bytes();
  };
  benchmark::RegisterBenchmark(("scale/" + name).c_str(), run)
      ->Arg(128'000)
      ->Arg(1'280'000)
      ->Iterations(1)
      ->UseRealTime()
      ->Unit(benchmark::kSecond);
}

bool add_updaters() {
  using Data = const LargeData&;
  constexpr Index classes = LargeData::classes;
  add_updater("FixedLabels", [](Data data) { return candor::FixedLabels{data.labels(), classes}; });
  add_updater("FixedCandidates", [](Data data) { return candor::FixedCandidates{data.sets()}; });
  add_updater("Proden", [](Data data) { return candor::Proden{data.sets()}; });
  add_updater("Redistribution", [](Data data) { return candor::Redistribution{data.sets()}; });
  add_updater("KnnPseudoLabeller",
              [](Data data) { return candor::KnnPseudoLabeller{data.sets()}; });
  for (const auto kept : {std::optional<Index>{}, std::optional<Index>{16}}) {
    const std::string form = kept ? "-compact" : "";
    add_updater("PlsPrior" + form, [=](Data data) {
      return candor::PlsPrior{{data.labels(), classes}, {.kept_classes = kept}};
    });
    add_updater("TransitionEm" + form, [=](Data data) {
      return candor::TransitionEm{{data.labels(), classes}, {.kept_classes = kept}};
    });
  }
  add_updater("ComplementaryLabels",
              [](Data data) { return candor::ComplementaryLabels{data.sets()}; });
  return true;
}

const bool updaters_added = add_updaters();

}  // namespace
}  // namespace bench
