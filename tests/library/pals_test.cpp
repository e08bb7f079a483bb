// The steps of PALS, one by one and as a method.

#include <candor/candor.hpp>

#include "support/linear_problem.hpp"
#include "support/neighbours.hpp"

namespace test {
namespace {

using candor::CandidateSets;
using candor::seq;
using candor::WeightedSets;
using Labels = std::vector<Index>;

const NeighbourGraph triangle{{{1, 2}, {0, 2}, {0, 1}}, {{1, 1}, {-1, -1}, {0.5, 0.5}}};

TEST_CASE("weighted sets are a sparse table", "[pals]") {
  const Matrix<double> table{{0, 2, 2}, {1, 0, 3}};
  const WeightedSets weights{table};
  CHECK(weights.matrix() == table);
  CHECK(weights(0, 0) == 0);
  CHECK(weights(1, 2) == 3);
  CHECK(Labels{weights.top(0), weights.top(1)} == Labels{1, 2});
  check_refused([&] { return WeightedSets{weights.support(), {1, 2}}; },
                "weights has 2 entries, but must have 4");
  check_refused([&] { return WeightedSets{weights.support(), {1, 2, -3, 4}}; }, "weights[2] is -3");
}

TEST_CASE("a sure prediction joins its set", "[pals]") {
  const CandidateSets sets{std::array{0, 0, 2}, 3};
  const std::array predicted{1, 1, 2};
  CHECK(augment_candidates(seq, sets, predicted, std::array{0.6, 0.5, 0.9}, {0.5}).mask() ==
        Matrix<std::uint8_t>{{1, 1, 0}, {1, 0, 0}, {0, 0, 1}});
  check_refused([&] { return augment_candidates(seq, sets, predicted, std::array{0.6, 2.0, 0.9}); },
                "confidence[1] is 2");
}

TEST_CASE("the first vote counts candidates, or shares of a crowd", "[pals]") {
  const Matrix<int> votes{{1, 0, 9}, {10, 30, 0}, {0, 1, 0}};
  // Row 0 weighs all three voters alike: as sets 2 : 2 : 1, and as shares 0.35 : 1.75 : 0.9.
  CHECK(candidate_vote(seq, triangle, CandidateSets{votes}) == Labels{0, 0, 1});
  CHECK(candidate_vote(seq, triangle, WeightedSets{votes}) == Labels{1, 1, 1});
}

TEST_CASE("the second vote is a distribution at any temperature", "[pals]") {
  const std::array labels{0, 2, 2};
  const auto posterior = [&](candor::VoteOptions options) {
    return label_vote(seq, triangle, labels, 4, options).matrix();
  };
  const double far = std::exp(-2);
  check_close<double>(posterior({1}).row(1),
                      {far / (1 + 2 * far), 0, (1 + far) / (1 + 2 * far), 0});
  check_close<double>(posterior({1e-300}), {1.0 / 3, 0, 2.0 / 3, 0, 0, 0, 1, 0, 0, 0, 1, 0});
  check_close<double>(posterior({1e-3, -5}).row(2), {0.5, 0, 0.5, 0});

  NeighbourGraph bad = triangle;
  bad.neighbours(2, 1) = -1;
  check_refused([&] { return label_vote(seq, bad, labels, 4); }, "neighbours[2][1] is -1");
  check_refused([&] { return label_vote(seq, triangle, std::array{0, 1}, 4); },
                "neighbours is 3 x 2, but must be 2 x 2");
  check_refused([&] { return label_vote(seq, triangle, labels, 2); }, "labels[1] is 2");
  check_refused([&] { return posterior({0}); }, "temperature is 0");
}

TEST_CASE("quotas leave out empty classes, or follow each class", "[pals]") {
  Labels labels(17, 4);
  labels[0] = 0;
  std::fill_n(labels.begin() + 1, 5, 2);
  const CandidateSets sets{labels, 6};
  const WeightedSets posterior{sets.mask()};
  // The counts are 1, 0, 5, 0, 11 and 0.
  for (const auto& [delta, quota] : {std::pair{0.0, 1}, {0.25, 3}, {0.5, 5}, {0.7, 7}, {1.0, 11}}) {
    CHECK(class_quotas(seq, posterior, sets, {.delta = delta}) == Labels(6, quota));
  }
  const auto own = select_rows(seq, posterior, sets, {.quota = candor::Quota::own_count});
  CHECK(own == candor::Selection{labels, {1, 0, 5, 0, 11, 0}, 17});
  CHECK(select_rows(seq, posterior, sets).selected == 7);
  check_refused([&] { return select_rows(seq, posterior, sets, {.delta = 25}); }, "delta is 25");
  check_refused([&] { return select_rows(seq, posterior, CandidateSets{labels, 5}); },
                "the posterior is 17 x 6");
}

TEST_CASE("an epoch's ids are drawn evenly from the selected rows", "[pals]") {
  candor::Selection selection{Labels(9000, -1), {}, 0};
  Labels all = sample_selected(seq, selection);
  CHECK(!std::ranges::is_sorted(all));
  std::ranges::sort(all);
  CHECK((std::ranges::adjacent_find(all) == all.end() && all.back() == 8999));

  selection.labels[5] = selection.labels[77] = selection.labels[8999] = 1;
  const Labels ids = sample_selected(seq, selection, {.seed = 1, .step = 2});
  const auto count = [&](Index id) { return static_cast<double>(std::ranges::count(ids, id)); };
  CHECK(count(5) + count(77) + count(8999) == 9000);
  check_within({count(5), count(77), count(8999)}, {3000, 3000, 3000}, 0.05, 0);
  CHECK((ids != sample_selected(seq, selection, {.seed = 1, .step = 3})));
}

TEST_CASE("embeddings alone clean labels in one call", "[pals]") {
  const LinearProblem problem{GENERATE(2, 10)};
  const Labels noisy = candor::symmetric_noise(seq, problem.truth, problem.classes, {.rate = 0.25});
  const auto clean =
      candor::knn_pseudo_labels(candor::par, problem.features, {noisy, problem.classes});
  Index wrong_selected = 0;
  Index wrong_guesses = 0;
  for (Index i = 0; i < 600; ++i) {
    const Index label = VectorView{clean.labels}[i];
    wrong_selected += label != -1 && label != i % problem.classes ? 1 : 0;
    wrong_guesses += clean.posterior.top(i) != i % problem.classes ? 1 : 0;
  }
  CHECK(clean.selected > 380);
  CHECK(wrong_selected < 10);
  CHECK(wrong_guesses < 10);
  const WeightedSets single_votes{CandidateSets{noisy, problem.classes}.mask()};
  CHECK((knn_pseudo_labels(seq, problem.features, single_votes, {.delta = 0.25}) == clean));
}

struct FourRows {
  Matrix<float> features{{1, 0}, {1, 0.1F}, {0, 1}, {0.1F, 1}};
  std::array<int, 4> ids{0, 1, 2, 3};
  candor::SupervisionBuffer<> buffer;
};

TEST_CASE_METHOD(FourRows, "augmentation starts late, has a falling threshold and does not add up",
                 "[pals]") {
  const auto [classes, lift] = GENERATE(table<Index, double>({{30, 0}, {10, 0}, {4, 0.075}}));
  auto method = candor::pals({std::array{0, 0, 1, 1}, classes}, {.k = 1});
  Matrix<double> logits(4, classes);
  const auto augmented = [&](Index epoch, double probability) {
    logits(3, 2) =
        std::log(static_cast<double>(logits.columns() - 1) * probability / (1 - probability));
    method.observe(seq, ids, features, logits);
    method.begin_epoch(seq, {epoch, 10});
    return method.updater().augmented();
  };
  CHECK(augmented(0, 0.9) == 0);
  CHECK(augmented(1, 0.9) == 1);
  CHECK(augmented(2, 0.42 + lift) == 0);
  CHECK(augmented(4, 0.42 + lift) == 1);
  CHECK(method.updater().pseudo_labels().quotas[0] == 2);
}

TEST_CASE_METHOD(FourRows, "a selected row is one-hot, and any other has no weight", "[pals]") {
  auto method = candor::pals(Matrix<int>{{1, 1, 0}, {1, 0, 1}, {0, 1, 0}, {0, 1, 0}},
                             {.k = 1, .quota = candor::Quota::own_count});
  method.observe(seq, ids, features, Matrix<float>(4, 3));
  method.begin_epoch(seq, {});
  const auto batch = method.read(seq, std::array{1, 2}, buffer);
  CHECK(Matrix<int>{batch.targets} == Matrix<int>{{1, 0, 0}, {0, 1, 0}});
  CHECK(Matrix<int>{batch.candidates} == Matrix<int>{batch.targets});

  auto strict = candor::pals({std::array{0, 1, 1, 1}, 2}, {.k = 0, .delta = 0});
  strict.observe(seq, ids, features, Matrix<float>(4, 2));
  strict.begin_epoch(seq, {});
  CHECK(flat(strict.read(seq, ids, buffer).weights) == std::vector<double>{1, 1, 0, 0});
  CHECK(std::ranges::max(strict.training_ids()) <= 1);
}

TEST_CASE_METHOD(FourRows, "with a quota of 0 an epoch trains on uniform targets", "[pals]") {
  // Row 0 follows row 1 in the second vote and so on round, each to a class that is not its own.
  struct Ring {
    static void build_graph(candor::Sequential /*executor*/, MatrixView<const float> /*features*/,
                            Index /*k*/, NeighbourGraph& graph) {
      graph = {{{1}, {2}, {3}, {0}}, {{2}, {2}, {2}, {2}}};
    }
  };
  const Matrix<int> sets{{1, 0, 0, 0, 1}, {0, 1, 0, 0, 0}, {0, 0, 1, 0, 0}, {0, 0, 0, 1, 0}};
  auto method = candor::pals(sets, {.temperature = 0.1, .own_similarity = 1}, Ring{});
  method.observe(seq, ids, features, Matrix<float>(4, 5));
  method.begin_epoch(seq, {});
  CHECK(method.updater().pseudo_labels().quotas == Labels(5, 0));
  CHECK(std::ranges::is_permutation(method.training_ids(), Labels{0, 1, 2, 3}));
  const auto batch = method.read(seq, ids, buffer);
  check_close<float>(batch.targets.row(0), {0.5, 0, 0, 0, 0.5});
  CHECK(flat(batch.weights) == std::vector<double>(4, 1));
}

TEST_CASE_METHOD(FourRows, "PALS says what it lacks, and skips rows that are not finite",
                 "[pals]") {
  auto method = candor::pals({std::array{0, 0, 1, 1}, 3}, {.k = 1});
  Matrix<float> logits(4, 3);
  check_refused([&] { return method.read(seq, ids, buffer); }, "before the first begin_epoch");
  check_refused([&] { return method.training_ids(); }, "before the first begin_epoch");
  logits(2, 0) = static_cast<float>(inf);
  method.observe(seq, ids, features, logits);
  check_refused([&] { method.begin_epoch(seq, {}); },
                "sample 2 has no finite features and logits yet");
  check_refused([&] { method.observe(seq, ids, Matrix<float>(4, 5), logits); },
                "features is 4 x 5, but must be 4 x 2");

  method.observe(seq, ids, features, Matrix<float>(4, 3));
  method.begin_epoch(seq, {});
  const NeighbourGraph before = method.updater().graph();
  features(0, 1) = static_cast<float>(nan);
  features(2, 0) = 100;
  method.observe(seq, ids, features, logits);
  method.begin_epoch(seq, {});
  CHECK(method.updater().graph() == before);
  check_refused([] { return candor::pals(Matrix<int>(2, 2, 1), {.threshold = 45}); },
                "threshold is 45");
  check_refused([] { return candor::pals(Matrix<int>(2, 2, 1), {.k = -1}); }, "k is -1");
}

struct FixedGraph {
  candor::NeighbourGraph found;

  void build_graph(const auto& /*executor*/, auto /*features*/, Index /*k*/,
                   candor::NeighbourGraph& graph) const {
    graph = found;
  }
};

TEST_CASE("the graph of a user's index is checked before it is used", "[pals]") {
  const Matrix<float> features{{1}, {2}, {3}};
  const CandidateSets sets{std::vector<std::vector<int>>{{0}, {1, 0}, {1}}, 2};
  const auto refused = [&](const candor::NeighbourGraph& graph, std::string_view words) {
    const FixedGraph index{graph};
    check_refused([&] { return knn_pseudo_labels(seq, features, sets, {}, index); }, words);
    check_refused([&] { return held_out_probabilities(seq, features, sets, {}, index); }, words);
  };
  refused({}, "left the graph empty");
  refused({{{1}, {3}, {0}}, Matrix<float>(3, 1)}, "neighbours[1][0] is 3");
  refused({{{1}, {1}, {0}}, Matrix<float>(3, 1)}, "row 1 is its own neighbour");
  refused({{{1, 2}, {0, 2}, {0, 1}}, {{0, 0}, {0, 0}, {1, 2}}}, "row 2 rise");

  const FixedGraph distances{{{{1}, {2}, {0}}, Matrix<float>(3, 1, -7)}};
  check_refused([&] { return knn_pseudo_labels(seq, features, sets, {}, distances); },
                "no cosines");
  const auto clean =
      knn_pseudo_labels(seq, features, sets, {.temperature = 7, .own_similarity = 0}, distances);
  check_close<float>(clean.posterior(2, 0), {1 / (1 + std::numbers::e)});
}

TEST_CASE("unset options of PALS follow the metric and the kind of labels", "[pals]") {
  const LinearProblem problem{2};
  const CandidateSets noisy{candor::symmetric_noise(seq, problem.truth, 2, {.rate = 0.1}), 2};
  const auto clean = [&](candor::Metric metric, const candor::PseudoLabelOptions& options = {}) {
    return candor::knn_pseudo_labels(seq, problem.features, noisy, options,
                                     candor::ExactIndex{{metric}});
  };
  CHECK(clean(candor::Metric::euclidean, {.temperature = 1}) ==
        clean(candor::Metric::euclidean, {.temperature = 1, .own_similarity = 0}));
  CHECK(clean(candor::Metric::cosine) ==
        clean(candor::Metric::cosine, {.temperature = 0.1, .own_similarity = 1}));
  check_refused([&] { return clean(candor::Metric::euclidean); }, "temperature must be set");
  check_refused([&] { return clean(candor::Metric::inner_product); }, "own_similarity must be set");

  const candor::WeightedSets votes{Matrix<int>{{2, 1}}};
  CHECK(candor::pals(votes, {.seed = 1}).updater().delta() == 0.75);
  CHECK(candor::pals(votes, {.delta = 0.5}).updater().delta() == 0.5);
  auto method = candor::pals(votes.support());
  CHECK(method.updater().delta() == 0.25);
  check_refused([&] { method.observe(seq, std::array{0}, Matrix<float>(1, 2)); }, "needs features");
}

TEST_CASE("PALS learns from sets that may miss the truth, with any loss", "[pals]") {
  const Index classes = GENERATE(2, 100);
  CAPTURE(classes);
  const LinearProblem problem{classes};
  const CandidateSets sets =
      candor::candidate_noise(seq, problem.truth, classes, {.q = 0.05, .eta = 0.3});
  auto plain = candor::pals(sets, {.k = 10});
  CHECK(problem.accuracy_after_training(plain, 12) > 0.97);

  // Sparse's own softmax stays below 0.07 at 100 classes, far under the threshold.
  candor::Supervisor sparse{candor::Sparse{candor::Focal{}, candor::sparse_presets::cifar100()},
                            candor::KnnPseudoLabeller{sets, {.k = 10}}};
  CHECK(problem.accuracy_after_training(sparse) > 0.97);
  Index missing = 0;
  for (Index i = 0; i < sets.samples(); ++i) missing += sets.contains(i, i % classes) ? 0 : 1;
  CHECK(sparse.updater().augmented() > missing * 3 / 4);
}

}  // namespace
}  // namespace test
