#include <oneapi/tbb/global_control.h>

#include <candor/loss/em_objective.hpp>
#include <candor/loss/evaluate.hpp>

#include "support/random_batch.hpp"
#include "support/run_loss.hpp"

namespace test {
namespace {

using candor::Direction;
using candor::EmObjectiveOptions;
using candor::Heads;
using candor::Proxy;

template <class T>
struct EmCase : RandomBatch<T> {
  Matrix<T> noisy;
  std::vector<T> totals;
  std::vector<T> scale;
  double mu = 1;

  EmCase(Index rows, Index classes)
      : RandomBatch<T>{rows, classes}, noisy{RandomBatch<T>{rows, classes, 1}.logits} {
    for (Index j = 0; j < classes; ++j) totals.push_back(static_cast<T>(1 + j % 3));
    scale.assign(this->labels.size(), 1);
  }

  [[nodiscard]] auto supervision() const {
    return candor::Supervision{candor::Labels{this->labels}, candor::Prior{this->targets},
                               candor::Weights{this->weights}, candor::ClassTotals{totals},
                               candor::Mixup{this->partners, mu}};
  }
};

template <class T>
struct Outcome : candor::LossResult<candor::EmTerms> {
  Matrix<T> clean;
  Matrix<T> noisy;
  std::vector<T> rows;
};

template <class T>
Outcome<T> run_em(const EmCase<T>& data, EmObjectiveOptions options = {},
                  const AnyExecutor& executor = candor::seq) {
  Outcome<T> out{{}, data.logits, data.noisy, data.scale};
  // The gradients overwrite the logits.
  const Heads both{out.clean, out.noisy};
  static_cast<candor::LossResult<candor::EmTerms>&>(out) =
      evaluate_em<T>(executor, options, both, data.supervision(), both,
                     {.gradient_scale = data.scale, .row_values = out.rows});
  return out;
}

using Row = std::vector<long double>;

Row normalised(Row row) {
  const long double total = std::accumulate(row.begin(), row.end(), 0.0L);
  for (long double& x : row) x /= total;
  return row;
}

Row softmax(VectorView<const double> logits) {
  Row row;
  for (const double z : flat(logits)) row.push_back(std::exp(static_cast<long double>(z)));
  return normalised(row);
}

long double divergence(const Row& a, const Row& b) {
  long double total = 0;
  for (std::size_t j = 0; j < a.size(); ++j) total += a[j] > 0 ? a[j] * std::log(a[j] / b[j]) : 0;
  return total;
}

/// The objective straight from its definition, with the rows' scales. The E-step's q is `held`'s.
double reference(const EmCase<double>& data, const Matrix<double>& held,
                 EmObjectiveOptions options) {
  struct Side {
    Index row;
    Index supervisor;
    double weight;
  };
  std::vector<Side> sides;
  for (Index i = 0; i < held.rows(); ++i) {
    const Index partner = VectorView{data.partners}[i];
    sides.push_back({i, i, data.mu * VectorView{data.weights}[i]});
    sides.push_back({i, partner, (1 - data.mu) * VectorView{data.weights}[partner]});
  }
  std::erase_if(sides, [](Side side) { return side.weight == 0; });
  Row totals(data.totals.size());
  long double weight = 0;
  for (const Side side : sides) {
    const Row q = softmax(data.logits.row(side.row));
    for (std::size_t j = 0; j < q.size(); ++j) totals[j] += side.weight * q[j];
    weight += side.weight;
  }
  if (options.proxy == Proxy::data_set) totals.assign(data.totals.begin(), data.totals.end());

  long double value = 0;
  for (const Side side : sides) {
    const Row q = softmax(data.logits.row(side.row));
    const Row r = softmax(data.noisy.row(side.row));
    const std::vector<double> prior = flat(data.targets.row(side.supervisor));
    Row a = q;
    Row b = r;
    for (std::size_t j = 0; j < q.size(); ++j) {
      if (q[j] > 0) a[j] *= std::max(prior[j], 1e-9) / totals[j];
      if (options.direction == Direction::y_to_x) b[j] *= std::max(prior[j], 1e-9);
    }
    a = normalised(a);
    const long double own = -std::log(VectorView{r}[VectorView{data.labels}[side.supervisor]]) +
                            (options.reverse_prior_term ? divergence(q, a) : divergence(a, q)) +
                            divergence(softmax(held.row(side.row)), normalised(b));
    value += VectorView{data.scale}[side.row] * side.weight * own / weight;
  }
  return static_cast<double>(value);
}

/// Compares each head's gradient with finite differences along a few random directions.
void check_gradients(const EmCase<double>& data, EmObjectiveOptions options) {
  const auto result = run_em(data, options);
  for (const int trial : {0, 1, 2, 3}) {
    CAPTURE(trial);
    const auto direction = flat(RandomBatch<double>{data.logits.rows(), data.logits.columns(),
                                                    5U + static_cast<unsigned>(trial)}
                                    .logits);
    const auto moved = [&](double by) {
      EmCase<double> other = data;
      double* logit = (trial % 2 == 0 ? other.logits : other.noisy).data();
      for (const double along : direction) *logit++ += by * along;
      return reference(other, data.logits, options);
    };
    const auto gradient = flat(trial % 2 == 0 ? result.clean : result.noisy);
    check_within({std::inner_product(gradient.begin(), gradient.end(), direction.begin(), 0.0)},
                 {(moved(1e-5) - moved(-1e-5)) / 2e-5}, 1e-6, 1e-8);
  }
}

template <class Body>
void for_every_variant(Body body) {
  for (const int bits : {0, 1, 2, 3, 4, 5, 6, 7}) {
    CAPTURE(bits);
    body(EmObjectiveOptions{(bits & 1) != 0 ? Direction::x_to_y : Direction::y_to_x,
                            (bits & 2) != 0, (bits & 4) != 0 ? Proxy::data_set : Proxy::batch});
  }
}

TEST_CASE("the EM objective follows its definition, with weights, mixup and masks", "[em]") {
  const Index classes = GENERATE(2, 3, 8, 17, 401);
  const bool masked = GENERATE(false, true);
  CAPTURE(classes, masked);
  EmCase<double> data{classes > 100 ? 13 : 37, classes};
  data.mu = masked ? 1 : 0.7;
  data.weights[3] = 0;
  if (masked) data.mask_some();
  EmCase<float> single{data.logits.rows(), classes};
  single.mu = data.mu;
  single.weights[3] = 0;
  if (masked) single.mask_some();
  for_every_variant([&](EmObjectiveOptions options) {
    const auto result = run_em(data, options);
    check_close<double>(result.value, reference(data, data.logits, options));
    check_close<double>(
        result.terms.cross_entropy + result.terms.prior_term + result.terms.e_step_term,
        result.value);
    const auto rounded = run_em(single, options);
    check_close<float>(rounded.value, result.value);
    check_close<float>(rounded.clean, result.clean);
    check_close<float>(rounded.noisy, result.noisy);

    EmCase<double> scaled = data;
    for (std::size_t i = 0; i < scaled.scale.size(); ++i) {
      scaled.scale[i] = static_cast<double>(i % 3);
    }
    check_gradients(scaled, options);
  });
}

TEST_CASE("a class that is unlikely or masked in every row keeps its part in the proxy", "[em]") {
  const Index classes = GENERATE(5, 400);
  EmCase<double> data{20, classes};
  for (Index i = 0; i < 20; ++i) {
    data.logits(i, 1) -= 900;
    data.logits(i, 2) = -inf;
  }
  for_every_variant([&](EmObjectiveOptions options) {
    check_close<double>(run_em(data, options).value, reference(data, data.logits, options));
    check_gradients(data, options);
  });
}

TEST_CASE("in the EM objective an ignored or overflowed row harms no other", "[em]") {
  EmCase<float> data{21, GENERATE(6, 400)};
  data.weights[20] = 0;
  const auto without = run_em(data);
  data.logits(20, 1) = data.noisy(20, 0) = data.targets(20, 0) = static_cast<float>(nan);
  data.labels[20] = -7;
  const auto ignored = run_em(data);
  CHECK(ignored.value == without.value);
  CHECK(ignored.clean == without.clean);
  CHECK(ignored.noisy == without.noisy);
  CHECK(candor::detail::all_zero(ignored.clean.row(20)));

  data.weights[20] = 1e-9F;
  data.targets(20, 0) = 0;
  data.labels[20] = 0;
  const auto overflowed = run_em(data);
  CHECK(overflowed.first_non_finite_row == 20);
  CHECK(overflowed.non_finite_rows == 1);
  CHECK(std::isnan(overflowed.value));
  CHECK(std::isnan(overflowed.clean(20, 0)));
  CHECK(std::isnan(overflowed.noisy(20, 0)));
  check_close<float>(overflowed.clean.view().slice(0, 20), without.clean.view().slice(0, 20));
}

TEST_CASE("the EM objective of no rows, or of no weight, is 0", "[em]") {
  EmCase<float> data{GENERATE(0, 3), 4};
  std::ranges::fill(data.weights, 0.0F);
  for_every_variant([&](EmObjectiveOptions options) {
    const auto result = run_em(data, options);
    CHECK(result.value == 0);
    CHECK(result.count == 0);
    CHECK(result.clean == Matrix<float>(data.logits.rows(), 4));
  });
}

TEST_CASE("the EM objective has the same bits on any number of threads", "[em][cpu]") {
  const Index classes = GENERATE(10, 400);
  const EmCase<float> data{60'001 / classes, classes};
  const auto alone = run_em(data);
  const tbb::global_control allow{tbb::global_control::max_allowed_parallelism, 8};
  tbb::task_arena arena{GENERATE(2, 8)};
  const auto shared = run_em(data, {}, candor::Parallel{arena});
  CHECK(shared.value == alone.value);
  CHECK(shared.clean == alone.clean);
  check_close<float>(alone.clean, run_em(EmCase<double>{data.logits.rows(), classes}).clean);
  check_close<float>(alone.value, reference(EmCase<double>{data.logits.rows(), classes},
                                            Matrix<double>{data.logits}, {}));
}

TEST_CASE("the EM objective takes column-major heads, and weighs classes by the label",
          "[em][cpu]") {
  EmCase<float> data{19, GENERATE(19, 400)};
  const Matrix<float> stored{data.logits.view().transposed()};
  Matrix<float> of_clean = stored;
  Matrix<float> of_noisy = data.noisy;
  const auto supervision = data.supervision().with(candor::Targets{data.targets});
  const Heads logits{stored.view().transposed(), data.noisy};
  const auto result = candor::evaluate(candor::seq, candor::EmObjective{}, logits, supervision,
                                       Heads{of_clean.view().transposed(), of_noisy},
                                       {.class_weights = data.totals});
  CHECK(candor::evaluate(candor::seq, candor::EmObjective{}, logits, supervision,
                         candor::no_gradient, {.class_weights = data.totals})
            .value == result.value);
  for (std::size_t i = 0; i < 19; ++i) data.weights[i] *= VectorView{data.totals}[data.labels[i]];
  const auto expected = run_em(data);
  check_close<float>(result.value, expected.value);
  check_close<float>(of_clean.view().transposed(), expected.clean);
}

TEST_CASE("the EM objective refuses what it cannot use", "[em][cpu]") {
  EmCase<float> data{3, 2};
  Matrix<float> a(3, 2);
  Matrix<float> b(3, 2);
  const auto call = [&](const auto& supervision, Matrix<float>& of_noisy) {
    return candor::evaluate(candor::seq, candor::EmObjective{{.proxy = Proxy::data_set}},
                            Heads{data.logits, data.noisy}, supervision, Heads{a, of_noisy});
  };
  const candor::Supervision bare{candor::Labels{data.labels}, candor::Prior{data.targets}};
  check_refused([&] { return call(bare, b); }, "needs `class_totals`");
  check_refused([&] { return call(data.supervision(), a); },
                "one head's gradient cannot overwrite the other's");
  check_refused([&] { return call(data.supervision(), data.targets); },
                "under mixup the gradient cannot overwrite the prior");
  data.totals = {0, 0};
  check_refused([&] { return call(data.supervision(), b); }, "class_totals are all 0");
  data.totals = {1};
  check_refused([&] { return call(data.supervision(), b); }, "class_totals has 1 entries");
  data.targets(1, 0) = -1;
  check_refused([&] { candor::em_posterior(candor::seq, data.noisy, data.targets, a); },
                "em_posterior: prior[1][0] is -1");
  CHECK(a == Matrix<float>(3, 2));
}

}  // namespace
}  // namespace test
