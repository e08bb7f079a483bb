// Losses, a label updater and a feature index of one's own.

#include <algorithm>
#include <sstream>
#include <utility>

#include "problem.hpp"

namespace {

using candor::Field;

/// A whole `Loss`: smoothing that fades as training goes on.
struct FadingSmoothing {
  static constexpr Field needs = Field::targets;

  double smoothing = 0.5;

  static FadingSmoothing at(candor::Progress progress) {
    return {candor::Schedule::linear(0.5, 0).at(progress)};
  }

  [[nodiscard]] candor::LossResult<> evaluate(const auto& executor, auto logits,
                                              const auto& supervision, auto gradient,
                                              const auto& options) const {
    const candor::CrossEntropy loss{{.smoothing = smoothing}};
    if (gradient.data() == nullptr) {
      return candor::evaluate(executor, loss, logits, supervision, candor::no_gradient, options);
    }
    return candor::evaluate(executor, loss, logits, supervision, gradient, options);
  }
};

double squared_error(candor::VectorView<const double> logits,
                     candor::VectorView<const double> target, candor::VectorView<double> gradient) {
  double value = 0;
  for (Index j = 0; j < logits.size(); ++j) {
    gradient[j] = logits[j] - target[j];
    value += gradient[j] * gradient[j] / 2;
  }
  return value;
}

/// A `LabelUpdater`: the target is a moving average of the predictions.
class SelfAdaptive {
 public:
  static constexpr Field gives = Field::targets | Field::weights;

  explicit SelfAdaptive(const candor::CandidateSets& given) : targets_{given.mask()} {}

  [[nodiscard]] Index samples() const { return targets_.rows(); }
  [[nodiscard]] Index classes() const { return targets_.columns(); }
  [[nodiscard]] const Matrix<float>& targets() const { return targets_; }

  auto read(const auto& /*executor*/, candor::VectorView<const Index> ids,
            candor::SupervisionBuffer<float>& buffer) const {
    const auto targets = buffer.targets(ids.size(), classes());
    const auto weights = buffer.weights(ids.size());
    for (Index i = 0; i < ids.size(); ++i) {
      weights[i] = 0;
      for (Index j = 0; j < classes(); ++j) {
        targets(i, j) = targets_(ids[i], j);
        weights[i] = std::max(weights[i], targets(i, j));
      }
    }
    return candor::Supervision{candor::Targets{targets}, candor::Weights{weights}};
  }

  void begin_epoch(const auto& /*executor*/, candor::Progress progress) {
    adapting_ = progress.epoch >= 2;
  }

  void update(const auto& /*executor*/, candor::VectorView<const Index> ids,
              candor::MatrixView<const float> log_p) {
    for (Index i = 0; adapting_ && i < ids.size(); ++i) {
      for (Index j = 0; j < classes(); ++j) {
        targets_(ids[i], j) = std::lerp(std::exp(log_p(i, j)), targets_(ids[i], j), 0.5F);
      }
    }
  }

  void save(const auto& /*executor*/, candor::CheckpointWriter& out) const {
    out.write("targets", targets_);
    out.write("adapting", adapting_);
  }

  void load(const auto& /*executor*/, candor::CheckpointReader& in) {
    in.restore("targets", targets_, [](float x) { return x >= 0; });
    in.assign(adapting_, in.read<bool>("adapting"));
  }

 private:
  Matrix<float> targets_;
  bool adapting_ = false;
};

/// A `FeatureIndex`.
struct ManhattanIndex {
  void build_graph(const auto& executor, candor::MatrixView<const float> features, Index k,
                   candor::NeighbourGraph& graph) const {
    graph.resize(features.rows(), std::min(k, features.rows() - 1));
    const auto search = [&](Index i) {
      std::vector<std::pair<float, std::int32_t>> others;
      for (std::int32_t other = 0; other < features.rows(); ++other) {
        float distance = 0;
        for (Index j = 0; j < features.columns(); ++j)
          distance += std::abs(features(i, j) - features(other, j));
        if (other != i) others.emplace_back(distance, other);
      }
      std::sort(others.begin(), others.end());
      for (Index n = 0; n < graph.neighbours.columns(); ++n) {
        graph.neighbours(i, n) = others.begin()[n].second;
        graph.similarities(i, n) = -others.begin()[n].first;
      }
    };
    executor.for_each(features.rows(), search, features.rows() * features.columns());
  }
};

static_assert(candor::Loss<FadingSmoothing, candor::Parallel>);
static_assert(candor::LabelUpdater<SelfAdaptive, candor::Parallel>);
static_assert(candor::FeatureIndex<ManhattanIndex, candor::Sequential>);

}  // namespace

int main() {
  return run([] {
    const Clouds data;
    const candor::FixedLabels given{data.labels, classes};
    const candor::CandidateSets sets{data.labels, classes};
    const candor::Pointwise poly{[](auto p, auto log_p) {
      return candor::ValueAndSlope{candor::math::max(1 - p, 0) - log_p, -p - 1};
    }};
    train(data, candor::Supervisor{poly, given}, "a Pointwise loss");
    train(data, candor::Supervisor{candor::Rowwise{squared_error}, given}, "a Rowwise loss");

    candor::Supervisor method{FadingSmoothing{}, SelfAdaptive{sets}};
    auto resumed = method;
    train(data, method, "a loss and an updater");
    check_near(method.loss().smoothing, 0.0625, "the last smoothing");
    check_finds_classes(method.updater().targets(), "an updater");
    std::stringstream file;
    candor::save_checkpoint(par, method, file);
    candor::load_checkpoint(par, resumed, file);
    check(resumed.updater().targets() == method.updater().targets(), "an updater is restored");

    check_finds_classes(candor::held_out_probabilities(par, data.x, sets, {}, ManhattanIndex{}),
                        "an index");
    check_finds_classes(
        candor::knn_pseudo_labels(par, data.x, sets, {.temperature = 5, .own_similarity = 0},
                                  ManhattanIndex{})
            .posterior,
        "a vote");
  });
}
