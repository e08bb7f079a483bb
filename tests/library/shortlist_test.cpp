#include <numeric>

#include <candor/candor.hpp>

#include "support/many_classes.hpp"

// Audits of many classes and many rows: shortlists, the sparse transition matrix, and samples.
namespace test {
namespace {

using candor::CandidateSets;
using candor::LabelAudit;
using candor::par;
using candor::Verdict;

TEST_CASE("a row's likeliest classes are those that a stable sort finds", "[shortlists]") {
  candor::Random random{1};
  for (int trial = 0; trial < 600; ++trial) {
    const Index size = 3 + random.below(trial % 2 == 0 ? 100 : 700);
    const Index kept = 2 + random.below(std::min<Index>(size - 2, 50));
    const Index pinned = trial % 3 == 0 ? random.below(size) : -1;
    const Index levels = std::array{1, 3, 40, 100'000}.at(static_cast<std::size_t>(trial % 4));
    std::vector<float> row;
    for (Index j = 0; j < size; ++j) {
      const bool zero = trial % 5 == 0 && j % 64 > 7;
      row.push_back(zero ? -0.0F
                         : static_cast<float>(random.below(levels)) / static_cast<float>(levels));
    }
    std::vector<int> expected(row.size());
    std::iota(expected.begin(), expected.end(), 0);
    std::ranges::sort(expected, {}, [&](Index j) {
      return std::pair{j == pinned ? -2 : -VectorView{row}[j], j};
    });
    candor::detail::resize(expected, kept);

    std::vector<int> actual(expected.size());
    std::vector<float> values(expected.size());
    candor::detail::TopEntries<float, int>{values.data(), actual.data(), kept}.choose(
        VectorView<const float>{row}, pinned, candor::detail::OneThread{});
    CAPTURE(trial);
    REQUIRE(actual == expected);
    REQUIRE(values.back() == VectorView{row}[actual.back()]);
  }
}

TEST_CASE("suspects come by falling score, and equals in their own order", "[shortlists]") {
  candor::Random random{2};
  LabelAudit audit;
  for (int i = 0; i < 5000; ++i) {
    const std::array scores{0.0, 1.0, random.uniform(), 1 - 1e-12 * random.uniform()};
    audit.rows.push_back({VectorView{scores}[random.below(4)], 0, 0, 0});
  }
  std::vector<Index> expected(audit.rows.size());
  std::iota(expected.begin(), expected.end(), 0);
  std::ranges::sort(expected, {},
                    [&](Index i) { return std::pair{-VectorView{audit.rows}[i].score, i}; });
  CHECK(audit.suspects() == expected);
}

TEST_CASE("a table for shortlists stands for one whose other classes go by size", "[shortlists]") {
  namespace detail = candor::detail;
  const ManyClasses data{2000, 100, 0.7, 0.3, 0};
  candor::LabelShares given{data.given()};
  const Matrix<float> listed = detail::shortlist(par, given, data.chances.view(), 10);
  const detail::Columns columns = given.columns();
  const Matrix<float> dense = detail::ClassRows{listed, columns}.dense(par);
  check_close<float>(detail::column_means(par, listed, columns), detail::column_means(par, dense));
  check_close<float>(detail::at_columns(par, dense.view(), columns), listed);
  for (Index i = 0; i < data.rows; ++i) {
    const Index label = VectorView{data.labels}[i];
    REQUIRE(dense(i, label) == data.chances(i, label));
    REQUIRE(detail::top_class(dense.row(i)) == detail::top_class(data.chances.row(i)));
  }

  const auto pooled = [&](const Matrix<float>& table, detail::Columns of, double weight) {
    const std::vector sizes(100, 0.01);
    candor::Pool pool{{weight}, sizes};
    for (double& offset : pool.offsets) offset = std::log(offset);
    Matrix<float> scores = table;
    detail::write_log_ratios(par, table, sizes, 1e-12, scores, of);
    pool.probabilities(par, {scores}, scores, of);
    return scores;
  };
  // Under another weight than 1, a rest is only near that of the table which it came from.
  const auto mean_rest = [&](const Matrix<float>& table) {
    return detail::column_means(par, table).back();
  };
  for (const double weight : {0.5, 1.0, 2.0}) {
    const Matrix<float> exact = pooled(data.chances, {}, weight);
    check_within({mean_rest(pooled(listed, columns, weight))},
                 {mean_rest(detail::at_columns(par, exact.view(), columns))},
                 weight == 1 ? 1e-4 : 0.1, 0);
  }
}

TEST_CASE("an audit of many classes finds their noise, and its pairs", "[shortlists]") {
  const double paired = GENERATE(0.0, 0.8);
  const ManyClasses data{15'000, 300, 2, 0.25, paired};
  REQUIRE(candor::detail::are_many_classes(data.rows, data.classes));
  const LabelAudit audit = candor::audit_labels(par, data.chances, data.given());
  check_within({audit.noise_rate}, {0.25}, 0, 0.025);
  CHECK(data.accuracy(audit) > data.accuracy(data.chances) + 0.05);
  CHECK(candor::audit_labels(candor::seq, data.chances, data.given()).rows == audit.rows);

  const std::vector<Index> mistakes = audit.noise.commonest_mistakes();
  double next = 0;
  for (Index j = 0; j < data.classes; ++j) {
    const auto row = flat(audit.transition.row(j));
    check_close<float>(std::accumulate(row.begin(), row.end(), 0.0), 1);
    const Index k = VectorView{mistakes}[j];
    for (Index other = 0; other < data.classes; ++other)
      REQUIRE((other == j || audit.transition(j, other) <= audit.transition(j, k) + 1e-12));
    next += audit.noise(j, (j + 1) % data.classes) / 300;
  }
  check_within({next}, {0.25 * paired}, 0.25, 0.002);
}

TEST_CASE("a label that draws all mistakes keeps the rows of its own class", "[shortlists]") {
  ManyClasses data{15'000, 300, 2, 0, 0};
  for (Index i = 0; i < data.rows; i += 5) VectorView{data.labels}[i] = 0;
  const LabelAudit audit = candor::audit_labels(par, data.chances, data.given());
  check_within({audit.noise_rate}, {0.2}, 0, 0.02);
  double own = 0;
  for (Index i = 0; i < 50; ++i) own += VectorView{audit.rows}[i].score / 50;
  CHECK(own < 0.2);
}

TEST_CASE("the overlap of many classes is not taken for noise", "[shortlists]") {
  const ManyClasses data{15'000, 300, GENERATE(0.6, 1.0, 2.0), 0, 0};
  const LabelAudit audit = candor::audit_labels(par, data.chances, data.given());
  CHECK(audit.noise_rate < 0.02);
  CHECK(audit.wrong_share < 0.002);
}

TEST_CASE("among many classes, heavy noise is found under any power of the chances",
          "[shortlists]") {
  ManyClasses data{15'000, 300, 1.5, 0.7, 0};
  const float power = GENERATE(0.4F, 1.0F, 3.0F);
  std::for_each_n(data.chances.data(), data.rows * data.classes,
                  [=](float& p) { p = power * std::log(p); });
  candor::probabilities(par, candor::CrossEntropy{}, data.chances, data.chances);
  check_within({candor::audit_labels(par, data.chances, data.given()).noise_rate}, {0.7}, 0, 0.04);
}

/// Chances from independent normal scores, of which the true class's has this lead. Their tail is
/// much shorter than that of a few dimensions, and a long lead makes them 0 or 1.
ManyClasses with_lead(double lead, Index rows, Index classes, double rate) {
  ManyClasses data{rows, classes, 0, rate, 0};
  candor::Random random{5};
  for (Index i = 0; i < rows; ++i) {
    for (Index j = 0; j < classes; ++j) {
      const double mean = j == VectorView{data.truth}[i] ? lead : 0;
      data.chances(i, j) = static_cast<float>(lead * (mean + random.normal()));
    }
  }
  candor::probabilities(par, candor::CrossEntropy{}, data.chances, data.chances);
  return data;
}

TEST_CASE("heavy noise is found whatever the tail of a row's chances", "[shortlists]") {
  const ManyClasses data = with_lead(4, 45'000, 100, 0.85);
  check_within({candor::audit_labels(par, data.chances, data.given()).noise_rate}, {0.85}, 0, 0.02);

  candor::Consensus source{data.given(), data.chances};
  candor::Consensus target{data.given(), data.chances, {.kept_classes = data.classes}};
  pass_on(par, source, par, target);
  source.begin_epoch(par, {0, 10});
  target.begin_epoch(par, {0, 10});
  CHECK(data.accuracy(source.posterior()) > 0.9);
  CHECK(target.posterior() == source.posterior());
}

TEST_CASE("chances of 0 or 1 show any noise, with or without shortlists", "[shortlists]") {
  const auto [rows, classes] =
      GENERATE(std::array<Index, 2>{15'000, 300}, std::array<Index, 2>{20'000, 50});
  const double rate = GENERATE(0.1, 0.5);
  const ManyClasses data = with_lead(9, rows, classes, rate);
  const LabelAudit audit = candor::audit_labels(par, data.chances, data.given());
  check_within({audit.noise_rate}, {rate}, 0.15, 0);
  CHECK(data.accuracy(audit) > 0.99);
}

TEST_CASE("sharp chances of many classes that know nothing are weak evidence", "[shortlists]") {
  ManyClasses data = with_lead(2, 15'000, 300, 0);
  candor::Random random{6};
  for (Index& label : data.labels) label = random.below(data.classes);
  CHECK(candor::audit_labels(par, data.chances, data.given()).warnings ==
        std::vector<candor::AuditWarning>{{candor::AuditWarning::Kind::weak_evidence}});
}

TEST_CASE("a sum of listed rows is not negative", "[shortlists]") {
  namespace detail = candor::detail;
  const std::vector shares{0.3, 0.3, 0.4};
  const Matrix<std::int32_t> lists(1, 1, 0);
  Matrix<float> table(1, 2);
  candor::Random random{7};
  for (int trial = 0; trial < 100; ++trial) {
    table(0, 1) = static_cast<float>(random.uniform());
    const detail::ClassRows rows{table, {lists, shares}};
    std::array<float, 3> sums{};
    const float first = rows.add_named(0, 0.1F, sums.data());
    rows.add_shares(first + rows.add_named(0, 0.7F, sums.data()), sums.data());
    REQUIRE((sums[0] >= 0 && sums[0] < 1e-6F));
  }
}

TEST_CASE("chances that know only the sizes of many classes are weak evidence", "[shortlists]") {
  ManyClasses data{15'000, 300, 0, 0.2, 0};
  for (Index& label : data.labels) label = label * label / 300;
  CHECK(candor::audit_labels(par, data.chances, data.given()).warnings ==
        std::vector<candor::AuditWarning>{{candor::AuditWarning::Kind::weak_evidence}});
}

TEST_CASE("shortlists serve sets, unlabelled rows and any layout", "[shortlists]") {
  const ManyClasses data{15'000, 300, 2, 0.2, 0};
  CandidateSets given{data.classes};
  std::vector<Index> all(300);
  std::iota(all.begin(), all.end(), 0);
  candor::Random random{4};
  for (Index i = 0; i < data.rows; ++i) {
    const std::vector set{VectorView{data.labels}[i], random.below(300), random.below(300)};
    given.push_back(i % 50 == 0 ? all : set);
  }
  const LabelAudit audit = candor::audit_labels(par, data.chances, given);
  check_within({audit.noise_rate}, {0.2}, 0, 0.03);
  CHECK(data.accuracy(audit) > data.accuracy(data.chances) + 0.04);
  CHECK(audit.rows[50] == Verdict{0, candor::detail::top_class(data.chances.row(50)),
                                  audit.rows[50].probability, -1});

  const Matrix<double> turned{data.chances.view().transposed()};
  check_close<float>(candor::audit_labels(par, turned.view().transposed(), given).noise_rate,
                     audit.noise_rate);
}

TEST_CASE("a sample of many rows finds the noise that all of them do", "[shortlists]") {
  const ManyClasses data{120'000, 4, GENERATE(0.6, 2.0), GENERATE(0.0, 0.15), 0.5};
  const candor::LabelShares given{data.given()};
  REQUIRE(4 * candor::detail::rows_to_tell_noise(given) < data.rows);
  const auto whole = candor::detail::fit_noise(par, candor::detail::scores_of(par, data.chances),
                                               given, candor::TransitionNoise{data.classes});
  check_within(flat(candor::audit_labels(par, data.chances, data.given()).transition),
               flat(whole.noise.transition()), 0, 0.02);
}

}  // namespace
}  // namespace test
