#include <numeric>

#include <candor/analysis/label_noise.hpp>
#include <candor/method/em.hpp>

#include "support/executors.hpp"
#include "support/linear_problem.hpp"

namespace test {
namespace {

using candor::PlsPrior;
using candor::seq;

std::vector<Index> first_ids(Index count) {
  std::vector<Index> ids(static_cast<std::size_t>(count));
  std::iota(ids.begin(), ids.end(), 0);
  return ids;
}

/// The logarithms of one row of probabilities, `rows` times.
Matrix<float> repeated_log(const std::vector<double>& row, Index rows) {
  Matrix<float> result(rows, std::ssize(row));
  for (Index at = 0; at < rows * result.columns(); ++at) {
    result.data()[at] = static_cast<float>(std::log(VectorView{row}[at % result.columns()]));
  }
  return result;
}

/// For each class, the share of the sets that hold it.
std::vector<double> class_shares(const candor::CandidateSets& sets) {
  std::vector<double> shares(static_cast<std::size_t>(sets.classes()));
  for (Index i = 0; i < sets.samples(); ++i) {
    for (const Index j : sets[i]) VectorView{shares}[j] += 1 / static_cast<double>(sets.samples());
  }
  return shares;
}

Matrix<float> whole_memory(const PlsPrior& prior) {
  Matrix<float> memory(prior.samples(), prior.classes());
  for (Index i = 0; i < prior.samples(); ++i) std::ranges::copy(prior.memory(i), &memory(i, 0));
  return memory;
}

TEST_CASE("the PLS memory is a moving average of clamped probabilities", "[pls]") {
  PlsPrior prior{{std::array{0, 1, 0}, 2}};
  const auto log = [](float p) { return std::log(p); };
  const auto bad = static_cast<float>(nan);
  prior.update(seq, std::array<Index, 4>{2, 2, 0, 2},
               Matrix<float>{{log(0.9F), log(0.1F)}, {log(0.2F), log(0.8F)}, {0, -90}, {bad, bad}});
  check_within(flat(whole_memory(prior)), {0.54999, 0.45001, 0.5, 0.5, 0.47, 0.53}, 0, 2e-7);
  check_refused([&] { prior.update(seq, std::array<Index, 1>{3}, Matrix<float>(1, 2)); },
                "ids[0] is 3");
}

TEST_CASE("a compact memory keeps the likeliest classes, and spreads the rest", "[pls]") {
  PlsPrior prior{{std::array{0, 1}, 5}, {.momentum = 0.5, .kept_classes = 2}};
  check_close<float>(prior.memory(1), std::vector(5, 0.2));
  prior.update(seq, std::array<Index, 1>{1}, repeated_log({0.1, 0.04, 0.3, 0.06, 0.5}, 1));
  prior.update(seq, std::array<Index, 1>{1}, Matrix<float>(1, 5, static_cast<float>(nan)));
  check_close<float>(prior.memory(1), {0.4 / 3, 0.4 / 3, 0.25, 0.4 / 3, 0.35});
  prior.update(seq, std::array<Index, 1>{1}, repeated_log({0.05, 0.8, 0.05, 0.05, 0.05}, 1));
  check_close<float>(prior.memory(1), {1 / 9.0, 1.4 / 3, 1 / 9.0, 1 / 9.0, 0.2});
  check_close<float>(prior.memory(0), std::vector(5, 0.2));
  check_refused([&] { return prior.memory(2); }, "sample is 2");
  check_refused([] { return PlsPrior{{std::array{0}, 5}, {.kept_classes = 0}}; },
                "kept_classes is 0");
}

TEST_CASE("the classes for uncertainty are uniform among those left", "[pls]") {
  constexpr Index rows = 20'000;
  const int label = GENERATE(0, 3, 6);
  const Index cover = GENERATE(0, 2, 6);
  CAPTURE(label, cover);
  PlsPrior prior{{std::vector<int>(rows, label), 7}, {.momentum = 0, .temperature = 0.1}};
  std::vector probabilities(7, 0.01);
  VectorView{probabilities}[cover] = 0.94;
  prior.update(seq, first_ids(rows), repeated_log(probabilities, rows));
  // The warm-up draws 0 to 4 of them.
  std::vector expected(7, label == cover ? 2 / 6.0 : 2 / 5.0);
  VectorView{expected}[label] = VectorView{expected}[cover] = 1;
  check_within(class_shares(prior.candidates(seq)), expected, 0, 0.012);
}

TEST_CASE("both EM methods learn with a compact table", "[pls]") {
  const LinearProblem problem{10};
  const auto noisy = candor::symmetric_noise(seq, problem.truth, 10, {.rate = 0.3});
  auto method = candor::direction_agnostic_em({noisy, 10}, {}, {.kept_classes = 3});
  CHECK(problem.accuracy_after_training(method) > 0.97);
  auto classic = candor::transition_em({noisy, 10}, {.kept_classes = 3});
  CHECK(problem.accuracy_after_training(classic) > 0.97);
  check_within({classic.updater().transition()(4, 4)}, {0.7}, 0, 0.15);
}

TEST_CASE("a compact table of q keeps the given label's entry, however small", "[pls]") {
  std::vector q(20, 0.01);
  q[4] = 0.5;
  q[5] = 0.28;
  q[6] = 0.05;
  const auto targets_with = [&](std::optional<Index> kept) {
    candor::TransitionEm updater{{std::array{6, 19}, 20}, {.temperature = 1, .kept_classes = kept}};
    updater.update(seq, first_ids(2), repeated_log(q, 2));
    updater.begin_epoch(seq, {5, 9});
    candor::SupervisionBuffer buffer;
    return flat(updater.read(seq, first_ids(1), buffer).targets);
  };
  check_close<float>(targets_with({})[6], 0.05);
  // The first row is kept as it is. In the second, 17 classes share 0.21, class 6 among them.
  const auto product = [](double first) { return first * first / (first + 0.21 / 17); };
  check_close<float>(targets_with(2)[6],
                     product(0.05) / (product(0.05) + 16 * product(0.01) + 0.79 / 2));
}

TEST_CASE("the covering class follows the sharpened memory", "[pls]") {
  constexpr Index rows = 20'000;
  const double temperature = GENERATE(0.5, 1.0);
  PlsPrior prior{{std::vector<int>(rows, 0), 4},
                 {.momentum = 0, .temperature = temperature, .uncertainty = false}};
  prior.update(seq, first_ids(rows), repeated_log({0.1, 0.2, 0.3, 0.4}, rows));
  const auto expected = temperature == 1 ? std::vector{1.0, 0.2, 0.3, 0.4}
                                         : std::vector{1.0, 4 / 30.0, 9 / 30.0, 16 / 30.0};
  check_within(class_shares(prior.candidates(seq)), expected, 0, 0.012);
  const auto statistics = prior.statistics(seq);
  check_within({statistics.set_size, statistics.coverage},
               {1 + expected[1] + expected[2] + expected[3],
                0.1 + 0.2 * expected[1] + 0.3 * expected[2] + 0.4 * expected[3]},
               0, 0.012);
}

TEST_CASE("in the warm-up a set gets 0 to K - 3 further classes, uniformly", "[pls]") {
  constexpr Index rows = 20'000;
  const auto sets = PlsPrior{{std::vector<int>(rows, 2), 6}, {.coverage = false}}.candidates(seq);
  std::vector<double> sizes(7);
  for (Index i = 0; i < rows; ++i) sizes[sets[i].size()] += 1.0 / rows;
  check_within(sizes, {0, 0.25, 0.25, 0.25, 0.25, 0, 0}, 0, 0.012);
  check_within(class_shares(sets), {0.3, 0.3, 1, 0.3, 0.3, 0.3}, 0, 0.012);
  CHECK(PlsPrior{{std::vector<int>(50, 1), 2}, {.coverage = false}}.statistics(seq).set_size == 1);
}

TEST_CASE("past the warm-up a set grows with the chance that its label is wrong", "[pls]") {
  candor::Supervisor method{
      candor::CrossEntropy{},
      PlsPrior{{std::array{0, 0, 0, 0}, 6}, {.warm_up_epochs = 1, .coverage = false}}};
  Matrix<float> logits(4, 6);
  logits(0, 0) = logits(1, 0) = logits(2, 0) = logits(3, 5) = 30;
  method.begin_epoch(seq, {0, 3});
  method.observe(seq, std::array{0, 1, 2}, logits.view().slice(0, 3));
  check_refused([&] { method.begin_epoch(seq, {1, 3}); }, "sample 3 has no finite logits yet");
  method.observe(seq, std::array{3}, logits.view().slice(3, 1));
  method.observe(seq, std::array{3}, Matrix<float>(1, 6, static_cast<float>(nan)));
  PlsPrior direct{{std::array{0}, 2}, {.warm_up_epochs = 0}};
  direct.observe(seq, first_ids(1), 0, Matrix<float>{{-1, static_cast<float>(nan)}});
  check_refused([&] { direct.begin_epoch(seq, {}); }, "sample 0 has no finite logits yet");
  method.begin_epoch(seq, {1, 3});
  check_close<double>(method.updater().mixture().chance_wrong, {0, 0, 0, 1});
  CHECK(method.updater().statistics(seq).noise_rate == 0.25);

  candor::SupervisionBuffer buffer;
  const auto batch = method.read(seq, std::array{0, 3}, buffer);
  check_close<float>(batch.prior.row(0), {1, 0, 0, 0, 0, 0});
  CHECK(std::ranges::count(flat(batch.prior.row(1)), 0.2F) == 5);
  CHECK(flat(batch.targets) == flat(batch.prior));
  check_close<float>(batch.class_totals, {3, 0, 0, 0, 0, 1});
}

TEST_CASE("with many classes, a wrong label's set leaves out just one", "[pls]") {
  PlsPrior prior{{std::array{0, 0, 0}, 30}, {.warm_up_epochs = 0, .coverage = false}};
  std::vector<double> p(30, 0.01);
  p[0] = 0.71;
  prior.observe(seq, first_ids(3), 0, repeated_log(p, 3));
  std::swap(p[0], p[1]);
  prior.observe(seq, first_ids(1), 0, repeated_log(p, 1));
  prior.begin_epoch(seq, {});
  CHECK(prior.candidates(seq)[0].size() == 29);
  candor::SupervisionBuffer buffer;
  check_close<float>(prior.read(seq, first_ids(1), buffer).class_totals.slice(0, 3),
                     {2.14, 0.74, 0.04});
}

TEST_CASE("a masked label has the worst loss, and an overflow in either head changes nothing",
          "[pls]") {
  auto method = candor::direction_agnostic_em({std::array{0, 0, 0}, 2}, {}, {.warm_up_epochs = 0});
  const Matrix<float> clean{{9, 0}, {0, 9}, {static_cast<float>(-inf), 0}};
  method.observe(seq, first_ids(3), clean);
  method.begin_epoch(seq, {0, 1});
  check_close<double>(method.updater().mixture().chance_wrong, {0, 1, 1});

  Matrix<float> noisy(3, 2);
  noisy(1, 1) = static_cast<float>(GENERATE(inf, nan));
  CHECK(method.step(seq, first_ids(3), candor::Heads{clean, noisy}, candor::no_gradient)
            .first_non_finite_row == 1);
  check_close<float>(whole_memory(method.updater()).view().column(0), {0.55, 0.5, 0.45});
}

TEST_CASE("a sample's set is its own, and new after each update and epoch", "[pls]") {
  constexpr Index rows = 3000;
  PlsPrior prior{{std::vector<int>(rows, 1), 40}};
  const auto first = prior.candidates(seq);
  candor::SupervisionBuffer buffer;
  on_every_executor([&](const auto& executor) {
    CHECK(Matrix<std::uint8_t>{prior.read(executor, first_ids(rows), buffer).candidates} ==
          first.mask());
  });
  CHECK(flat(prior.read(seq, std::array<Index, 1>{7}, buffer).candidates) ==
        flat(first.mask().row(7)));

  prior.update(seq, std::array<Index, 1>{7}, repeated_log(std::vector(40, 0.025), 1));
  const auto second = prior.candidates(seq);
  CHECK(!std::ranges::equal(second[7], first[7]));
  CHECK(std::ranges::equal(second[8], first[8]));
  prior.begin_epoch(seq, {1, 2});
  CHECK(!std::ranges::equal(prior.candidates(seq)[8], first[8]));
  CHECK(PlsPrior{{std::vector<int>(rows, 1), 40}, {.seed = 1}}.candidates(seq) != first);
}

TEST_CASE("direction-agnostic EM learns, and finds the noise rate, be it 0", "[pls]") {
  const LinearProblem problem{GENERATE(2, 10)};
  const double rate = GENERATE(0.0, 0.3);
  const auto options = GENERATE(candor::EmObjectiveOptions{},
                                candor::EmObjectiveOptions{.direction = candor::Direction::x_to_y},
                                candor::EmObjectiveOptions{.proxy = candor::Proxy::data_set});
  CAPTURE(problem.classes, rate, options.direction, options.proxy);
  const auto noisy = candor::symmetric_noise(seq, problem.truth, problem.classes, {.rate = rate});
  auto method = candor::direction_agnostic_em({noisy, problem.classes}, options);
  CHECK(problem.accuracy_after_training(method) > 0.97);
  check_within({method.updater().statistics(seq).noise_rate}, {rate}, 0, rate > 0 ? 0.05 : 0.005);
}

TEST_CASE("PLS stays finite with a class that no row has, or with one class", "[pls]") {
  const Index classes = GENERATE(1, 3);
  auto method =
      candor::direction_agnostic_em({std::array<Index, 4>{0, 0, classes / 2, classes / 2}, classes},
                                    {}, {.warm_up_epochs = 1, .mixture = {.per_class = true}});
  const Matrix<float> logits(4, classes);
  for (const Index epoch : {0, 1}) {
    method.observe(seq, first_ids(4), logits);
    method.begin_epoch(seq, {epoch, 2});
    CHECK(method.step(seq, first_ids(4), candor::Heads{logits, logits}, candor::no_gradient)
              .finite());
  }
}

}  // namespace
}  // namespace test
