#include <numeric>

#include <candor/candor.hpp>

#include "support/many_classes.hpp"

// Shortlists in the held-out probabilities and in the default method.
namespace test {
namespace {

using candor::LabelAudit;
using candor::par;
using candor::Verdict;

TEST_CASE("held-out probabilities lose next to nothing by shortlists", "[shortlists][slow]") {
  const ManyClasses data{1500, 50, 1.5, 0.3, 0.5};
  const auto audit_of = [&](const candor::HeldOutOptions& options) {
    const auto fit =
        candor::fit_evidence(par, data.points, candor::Evidence{data.given()}, options);
    CHECK(fit.shortlists.columns() == (options.kept_classes ? 11 : 0));
    return std::array{data.accuracy(fit.dense(par, fit.probabilities)),
                      data.accuracy(fit.classifier.probabilities(par, data.points)),
                      data.accuracy(candor::audit_labels(par, fit))};
  };
  const Index rounds = GENERATE(1, 2);
  const auto dense = audit_of({.rounds = rounds, .centres = 200});
  const auto listed = audit_of({.rounds = rounds, .centres = 200, .kept_classes = 10});
  for (std::size_t n = 0; n < dense.size(); ++n) CHECK(listed.at(n) > dense.at(n) - 0.02);
}

TEST_CASE("among overlapping classes, an audit with shortlists is within a point of a dense one",
          "[shortlists][slow]") {
  const ManyClasses data{6000, 100, 1.3, 0.2, 0};
  const auto audit_with = [&](Index kept) {
    return candor::audit_labels(
        par, candor::fit_evidence(par, data.points, candor::Evidence{data.given()},
                                  {.rounds = 1, .centres = 200, .kept_classes = kept}));
  };
  CHECK(data.accuracy(audit_with(30)) > data.accuracy(audit_with(100)) - 0.01);
}

TEST_CASE("a label on its row's list does not vouch for itself or its group",
          "[shortlists][slow]") {
  const ManyClasses data{1200, 40, 0, 0, 0};
  // Each group has its own place and one label, which no other row can tell.
  const Index size = GENERATE(1, 4, 30);
  const std::uint64_t seed = GENERATE(9U, 10U, 11U);
  CAPTURE(size, seed);
  candor::HeldOutOptions options{.rounds = 1, .centres = 20, .kept_classes = 5};
  Matrix<float> points = data.points;
  for (Index i = 0; i < data.rows; ++i) {
    options.groups.push_back(i / size);
    for (Index d = 0; d < points.columns(); ++d)
      points(i, d) += 3 * data.points(i / size * size, d);
  }
  std::vector<Index> labels = options.groups;
  for (Index& label : labels) label = candor::Random{seed, label}.below(40);
  const auto held_out = candor::held_out_probabilities(par, points, {labels, 40}, options);
  CHECK(data.share([&](Index i, Index /*own*/) {
    return held_out(i, VectorView{labels}[i]) > 0.2F;
  }) < 0.02);
}

struct ListedClassroom : ManyClasses {
  std::vector<Index> ids = std::vector<Index>(2000);

  ListedClassroom() : ManyClasses{2000, 40, 0.7, 0.3, 0} { std::iota(ids.begin(), ids.end(), 0); }

  /// Some epochs of a network that knows the truth.
  void teach(candor::Consensus& updater, Index epochs) const {
    Matrix<float> log_p(rows, classes, std::log(0.1F / 39));
    for (const Index i : ids) log_p(i, VectorView{truth}[i]) = std::log(0.9F);
    for (Index epoch = 0; epoch < epochs; ++epoch) {
      updater.begin_epoch(par, {epoch, 10});
      updater.update(par, ids, log_p);
    }
  }
};

TEST_CASE_METHOD(ListedClassroom, "a network brings its classes onto the lists", "[shortlists]") {
  candor::Consensus updater{given(), chances, {.kept_classes = 3}};
  REQUIRE(updater.has_shortlists());
  teach(updater, 1);
  const MatrixView<const float> posterior = updater.posterior();
  CHECK(accuracy(updater.posterior()) < 0.85);
  teach(updater, 6);
  CHECK(updater.trust() > 0.9);
  CHECK(std::abs(updater.memorisation()) < 0.05);
  CHECK(accuracy(Matrix<float>{posterior}) > 0.96);
  CHECK(updater.transition().rows() == classes);
  check_refused([&] { return candor::Consensus{given(), chances, {.kept_classes = 1}}; },
                "kept_classes is 1");
}

TEST_CASE_METHOD(ListedClassroom, "a checkpoint keeps its form in an updater of the other",
                 "[shortlists]") {
  std::array updaters{candor::Consensus{given(), chances},
                      candor::Consensus{given(), chances, {.kept_classes = 5}}};
  if (GENERATE(false, true)) std::ranges::reverse(updaters);
  auto& [source, target] = updaters;
  teach(source, 3);
  pass_on(par, source, par, target);
  CHECK(target.has_shortlists() == source.has_shortlists());
  teach(source, 2);
  teach(target, 2);
  CHECK((target.posterior() == source.posterior() && target.held_out() == source.held_out()));
}

TEST_CASE_METHOD(ListedClassroom, "with shortlists, verified rows get their labels",
                 "[shortlists]") {
  std::vector<candor::VerifiedRow> verified;
  for (Index i = 0; i < rows; i += 40) verified.push_back({i, VectorView{truth}[i]});
  auto fit = candor::fit_evidence(par, points, candor::Evidence{given(), verified},
                                  {.rounds = 1, .centres = 50, .kept_classes = 3});
  candor::Consensus updater{fit};
  teach(updater, 2);
  for (const LabelAudit& audit :
       {candor::audit_labels(par, fit), candor::audit_labels(par, updater)}) {
    CHECK(audit.review.verified == 50);
    for (const auto& [row, label] : verified) {
      const Verdict& verdict = VectorView{audit.rows}[row];
      REQUIRE((verdict.suggested == label && updater.posterior()(row, label) == 1));
      REQUIRE(verdict.name() == (label == VectorView{labels}[row] ? "fine" : "wrong"));
    }
  }
  check_close<float>(updater.weights_beside(par, fit.classifier_probabilities, fit.shortlists),
                     updater.weights_beside(par, fit.dense(par, fit.classifier_probabilities)));
  CHECK(!candor::Consensus{fit, {.kept_classes = classes}}.has_shortlists());
  fit.shortlists(7, 0) = fit.shortlists(7, 1);
  check_refused([&] { return candor::Consensus{fit}; }, "the same class twice");
}

}  // namespace
}  // namespace test
