// Audits with verified rows, votes, many classes and predictors of one's own.

#include <sstream>

#include "../1.0/problem.hpp"

namespace {

double share_right(const candor::LabelAudit& audit, const Clouds& data) {
  double right = 0;
  for (std::size_t i = 0; i < data.truth.size(); ++i)
    right += audit.rows[i].suggested == data.truth[i] ? 1 : 0;
  return right / rows;
}

void review(const Clouds& data) {
  const auto first = candor::fit_evidence(par, data.x, candor::Evidence{{data.labels, classes}},
                                          {.rounds = 1, .groups = data.ids, .centres = 20});
  std::vector<candor::VerifiedRow> verified;
  for (const Index i : first.to_review()) {
    if (verified.size() < 40) verified.push_back({i, data.truth[static_cast<std::size_t>(i)]});
  }
  const candor::Evidence evidence{{data.labels, classes}, verified};
  const auto audit =
      candor::audit_labels(par, candor::weigh_evidence(par, first.probabilities, evidence));
  check(audit.review.verified == 40 && audit.review.sampled == 40, "all answers count");
  check(audit.review.noise_rate_low.value_or(1) < audit.review.noise_rate_high.value_or(0),
        "the rate has an interval");
  check(share_right(audit, data) > 0.95, "the suggestions are right");
  const candor::Verdict& worst = audit.rows[static_cast<std::size_t>(audit.suspects().front())];
  check(worst.kind == candor::Verdict::Kind::wrong && worst.name() == "wrong", "one is wrong");
  check(audit.wrong_share > audit.doubtful_share, "few are doubtful");
  check(audit.noise(0, 0) == audit.transition(0, 0), "the matrix has two forms");
  check(audit.noise.commonest_mistakes().size() == classes, "each class has a mistake");

  std::stringstream file;
  candor::save_checkpoint(par, first.classifier, file);
  candor::PooledClassifier loaded;
  candor::load_checkpoint(par, loaded, file);
  check(loaded.probabilities(par, data.x)(1, 1) > 0.5, "the classifier predicts");
}

void annotators(const Clouds& data) {
  std::vector<candor::Vote> votes;
  for (std::size_t n = 0; const Index i : data.ids) {
    votes.insert(votes.end(), {{i, 0, data.truth[n]}, {i, 1, data.labels[n]}, {i, 2, i % 2}});
    ++n;
  }
  const candor::Evidence evidence{candor::Annotations{votes, rows, classes}};
  const candor::EvidenceFit fit = candor::fit_evidence(par, data.x, evidence, {.rounds = 1});
  const candor::AnnotatorQuality& worst = fit.annotators.at(2);
  check(worst.accuracy_high < fit.annotators.at(0).accuracy_low, "the spammer is found");
  check(worst.confused_class != worst.confused_with && worst.confusions > 1, "it has a mistake");

  candor::Supervisor method{candor::CrossEntropy{}, candor::Consensus{fit}};
  method.set_checks({.ids = false, .begin_epoch = false, .predictions = false});
  method.begin_epoch(par, {.epoch = 0, .epochs = epochs});
  check(!method.updater().validation_rows().empty(), "some rows are withheld");
  std::vector<Index> partners(rows);
  Matrix<float> gradient(rows, classes);
  const auto mixup = candor::draw_mixup(partners, {.step = 0});
  check(method.mixed_step(par, data.ids, mixup, Matrix<float>(rows, classes), gradient).value > 0,
        "a mixed step has a loss");
}

void shortlists(const Clouds& data) {
  constexpr Index many = 40;
  const auto fit = candor::fit_evidence(par, data.x, candor::Evidence{{data.labels, many}},
                                        {.rounds = 1, .kept_classes = 4});
  check(fit.shortlists.columns() < many, "rows have lists");
  check(fit.dense(par, fit.probabilities).columns() == many, "a table can be written out");
  check(candor::Consensus{fit}.has_shortlists(), "the updater keeps them");
}

struct Sign {
  const Matrix<float>* x;

  void score(const auto& /*executor*/, auto /*targets*/, auto scores) const {
    for (Index i = 0; i < rows; ++i) {
      for (Index j = 0; j < classes; ++j) scores(i, j) = (*x)(i, j) > 2.5F ? 1 : 0;
    }
  }
};

struct FixedNoise {
  void fit(const auto& /*executor*/, const auto& /*given*/, auto /*memberships*/) {}

  void likelihoods(const auto& /*executor*/, const candor::LabelShares& given, auto output) const {
    for (Index i = 0; i < rows; ++i) {
      for (Index j = 0; j < classes; ++j) output(i, j) = given.is_labelled(i) ? 0.15F : 1;
    }
    for (const Index i : given.labelled())
      given.each(i, [&](Index label, double /*share*/) { output(i, label) = 0.7F; });
  }
};

void own_models(const Clouds& data) {
  static_assert(candor::OutOfSamplePredictor<Sign, candor::Parallel>);
  static_assert(candor::NoiseModel<FixedNoise, candor::Parallel>);
  const candor::LabelShares given{{data.labels, classes}};
  const candor::PreparedPoints prepared = candor::prepare_points(par, data.x, given);
  candor::RidgePredictor ridge{par, prepared};
  const auto estimate = candor::estimate_classes(
      par, given, prepared.groups, FixedNoise{}, {.rounds = 1}, Sign{&data.x}, ridge,
      candor::KernelPredictor{par, prepared}, candor::NeighbourPredictor{par, prepared});
  check(share_right(candor::audit_labels(par, estimate.probabilities, given), data) > 0.95,
        "the pool is right");
  const auto scores =
      ridge.fit(par, given.targets()).scores(par, prepared.map.points(par, data.x.view()));
  check(scores(1, 1) > scores(1, 0), "a ridge model scores new rows");

  const auto fit = candor::fit_evidence(par, prepared, candor::Evidence{given}, {.rounds = 1}, {},
                                        candor::GivenProbabilities{estimate.probabilities});
  check(fit.classifier.further_weights().size() == 1, "a further predictor has a weight");
}

template <class MemorySpace = candor::Host>
struct LastPrediction : candor::Stateful<LastPrediction<MemorySpace>> {
  using Space = MemorySpace;
  using Ids = candor::VectorView<const Index, Space>;
  static constexpr std::string_view name = "LastPrediction";
  static constexpr candor::Field gives = candor::Field::targets;

  Matrix<float, Space> targets{rows, ::classes, 1.0F};
  Index epoch = 0;
  float scale = 1;

  static auto state(auto& self) {
    return std::tuple{candor::declare::constant(self.scale),
                      candor::declare::global("epoch", self.epoch),
                      candor::declare::per_sample("targets", self.targets)};
  }

  [[nodiscard]] Index samples() const { return targets.rows(); }
  [[nodiscard]] Index classes() const { return targets.columns(); }

  void begin_epoch(const auto& /*executor*/, candor::Progress now) { epoch = now.epoch; }

  auto read(const auto& executor, Ids ids, candor::SupervisionBuffer<float, Space>& buffer) const {
    const auto own = buffer.targets(ids.size(), classes());
    candor::gather(executor, targets, ids, own);
    return candor::Supervision{candor::Targets{own}};
  }

  template <class E>
  void update(const E& executor, Ids ids, candor::MatrixView<const float, Space> log_p) {
    const auto scratch = executor.template scratch<float>(ids.size(), classes());
    const auto p = scratch.matrix();
    executor.for_each(ids.size(), [=, factor = scale] CANDOR_KERNEL(Index i) {
      for (Index j = 0; j < p.columns(); ++j) p(i, j) = factor * std::exp(log_p(i, j));
    });
    candor::scatter(executor, p, ids, targets, this->changes());
  }
};

void declared_state(const Clouds& data) {
  candor::Supervisor method{candor::CrossEntropy{}, LastPrediction<>{}};
  auto resumed = method;
  method.begin_epoch(par, {.epoch = 2, .epochs = epochs});
  method.update(par, data.ids, Matrix<float>(rows, classes));
  std::stringstream file;
  candor::save_checkpoint(par, method, file);
  check(candor::open_checkpoint(file).has("updater/targets"), "the table is saved");
  candor::load_checkpoint(par, resumed, file.seekg(0));
  check(resumed.updater().epoch == 2, "the epoch is loaded");
  check_near(resumed.updater().targets(7, 1), 1.0 / classes, "a target");
}

}  // namespace

int main() {
  return run([] {
    static_assert(CANDOR_VERSION_MAJOR > 1 || CANDOR_VERSION_MINOR >= 1);
    const Clouds data;
    review(data);
    annotators(data);
    shortlists(data);
    own_models(data);
    declared_state(data);
  });
}
