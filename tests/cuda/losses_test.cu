// What is special to losses on a device. The tests under library/ check their values here too.

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <numbers>

#include "cuda/rig.cuh"
#include "support/random_batch.hpp"

namespace test {
namespace {

using candor::CrossEntropy;
using candor::DeviceMatrix;
using candor::Heads;
using candor::Supervision;
using Options = candor::EvaluateOptions<float>;

TEST_CASE("a loss is one launch, two with weights, and the EM objective five") {
  const RandomBatch<float> data{40, GENERATE(10, 1000, 2500)};
  const auto logits = to_device(gpu(), data.logits);
  const auto labels = to_device(gpu(), data.labels);
  const auto targets = to_device(gpu(), data.targets);
  const auto sets = to_device(gpu(), data.candidates);
  const auto weights = to_device(gpu(), data.weights);
  DeviceMatrix<float> gradient{40, logits.columns()};
  DeviceMatrix<float> second{40, logits.columns()};
  const auto launches = [&](auto loss, auto outputs, auto supervision, auto gradients) {
    const auto queue = [&] {
      return candor::evaluate(gpu(), loss, outputs, supervision, gradients);
    };
    queue();
    return Captured{queue}.launches();
  };
  const Supervision plain{candor::Labels{labels}};
  CHECK(launches(CrossEntropy{}, logits.view(), plain, gradient.view()) == 1);
  CHECK(launches(candor::Sparse<CrossEntropy>{}, logits.view(), plain, gradient.view()) == 1);
  CHECK(launches(candor::Evidential{}, logits.view(),
                 Supervision{candor::Targets{targets}, candor::Candidates{sets}},
                 gradient.view()) == 1);
  CHECK(launches(CrossEntropy{}, logits.view(), plain.with(candor::Weights{weights}),
                 gradient.view()) == 2);
  CHECK(launches(candor::EmObjective{}, Heads{logits, logits}, plain.with(candor::Prior{targets}),
                 Heads{gradient, second}) == 5);
}

TEMPLATE_TEST_CASE("half precision is computed in float, and a loss scale saves small gradients",
                   "[sanitize]", __half, __nv_bfloat16) {
  using H = TestType;
  const RandomBatch<float> data{5, GENERATE(3, 16, 100, 1000, 2056)};
  const Matrix<H> logits{data.logits};
  Matrix<H> gradient = logits;
  Matrix<float> expected{logits};
  const Options scaled{.divisor = 1e9, .loss_scale = 0x1p30};
  const CrossEntropy loss{{.smoothing = 0.1}};
  const double value =
      evaluate_on_device(loss, expected, data.labels, expected, Options{.divisor = 1e9}).value;
  check_within({evaluate_on_device(loss, logits, data.labels, gradient, scaled).value}, {value},
               1e-6, 0);
  std::vector<double> wanted = flat(expected);
  for (double& x : wanted) x *= 0x1p30;
  const double rounding = std::is_same_v<H, __half> ? 0x1p-11 : 0x1p-8;
  check_within(flat(gradient), wanted, rounding + 1e-6, 0);
}

TEST_CASE("100,000 rows of halves are summed in a wider type") {
  const Matrix<__half> logits(100'000, 2, static_cast<__half>(0.0F));
  const std::vector<Index> labels(100'000, 1);
  const auto result = evaluate_on_device(CrossEntropy{}, logits, labels, candor::no_gradient);
  check_within({result.value}, {std::numbers::ln2}, 1e-7, 0);
  CHECK(result.count == 100'000);
}

TEST_CASE("a batch with more rows than the grid has teams gives the same bits each time") {
  // Each copy of the small batch has the same loss.
  const RandomBatch<float> small{7, 260};
  constexpr Index copies = 300;
  RandomBatch<float> large{7 * copies, 260};
  for (Index i = 0; i < 7 * copies; ++i) {
    std::copy_n(&small.logits(i % 7, 0), 260, &large.logits(i, 0));
    std::copy_n(&small.targets(i % 7, 0), 260, &large.targets(i, 0));
    VectorView{large.labels}[i] = VectorView{small.labels}[i % 7];
  }
  const auto run = [](const RandomBatch<float>& data) {
    Matrix<float> clean = data.logits;
    Matrix<float> noisy = data.logits;
    const Options total{.reduction = candor::Reduction::sum};
    const Supervision known{candor::Labels{data.labels}, candor::Prior{data.targets}};
    const double em = evaluate_on_device(candor::EmObjective{}, Heads{data.logits, data.logits},
                                         known, Heads{clean, noisy}, total)
                          .value;
    const double plain =
        evaluate_on_device(CrossEntropy{}, data.logits, data.labels, noisy, total).value;
    return std::pair{std::vector{em, plain}, flat(clean.view().slice(clean.rows() - 7, 7))};
  };
  const auto expected = run(small);
  const auto result = run(large);
  check_close<float>(result.first, {copies * expected.first[0], copies * expected.first[1]});
  check_close<float>(result.second, expected.second);
  CHECK(run(large) == result);
}

TEST_CASE("offsets on a device have 64 bits") {
  constexpr Index stride = Index{1} << 30;
  candor::DeviceVector<__half> memory{2 * stride + 2};
  const MatrixView<__half, Device> far{memory.data(), 3, 2, stride, 1};
  for (Index i = 0; i < 3; ++i) gpu().context().clear(memory.data() + i * stride, 2);
  const auto labels = to_device(gpu(), std::vector<Index>{0, 0, 1});
  candor::evaluate(gpu(), CrossEntropy{}, far, labels, far, {.reduction = candor::Reduction::sum});
  CHECK(flat(to_host(gpu(), far)) == std::vector{-0.5, 0.5, -0.5, 0.5, 0.5, -0.5});
}

TEST_CASE("the evidential loss with huge evidence, and with none") {
  const Matrix<std::uint8_t> sets{{1, 0}};
  const Matrix<float> targets{{1, 0}};
  const auto terms = [&](float first, float second) {
    const Matrix<float> logits{{first, second}};
    return evaluate_on_device(candor::Evidential{{.activation = candor::Activation::relu}}, logits,
                              Supervision{candor::Targets{targets}, candor::Candidates{sets}},
                              candor::no_gradient)
        .terms;
  };
  check_within({terms(0, 1e8F).kl, terms(0, 1e20F).kl}, {17.420681, 45.051702}, 1e-6, 0);
  CHECK(terms(5, 0).kl == 0);
  CHECK(terms(5, 0).rows_without_evidence == 0);
  CHECK(terms(-1, -2).rows_without_evidence == 1);
}

TEST_CASE("a bad label is no index: its row is ignored, and the next host read throws",
          "[sanitize]") {
  const RandomBatch<float> data{3, 4};
  const std::vector<float> class_weights(4, 1);
  for (const auto& bad :
       {std::pair{-1.0, "-1"}, {4, "4"}, {1.5, "1.5"}, {1e15, "1000000000000000"}, {nan, "nan"}}) {
    const std::vector labels{0.0, bad.first, 2.0};
    for (const Options& options : {Options{}, Options{.class_weights = class_weights}}) {
      Matrix<float> gradient = data.logits;
      check_refused(
          [&] {
            return evaluate_on_device(CrossEntropy{}, data.logits, labels, gradient, options);
          },
          std::string{"evaluate: labels[1] is "} + bad.second +
              ", but must be a whole number in [0, 4)");
      CHECK(flat(gradient.row(1)) == std::vector<double>(4, 0));
      CHECK(gradient(0, 0) < 0);
    }
  }
  // A fault is thrown once.
  CHECK_NOTHROW(gpu().synchronize());
}

TEST_CASE("other bad values are named as on the CPU", "[sanitize]") {
  const RandomBatch<float> good{9, GENERATE(5, 300)};
  RandomBatch<float> data = good;
  const auto refused = [&](auto loss, auto logits, auto supervision, const char* words,
                           Options options = {}) {
    check_refused(
        [&] { return evaluate_on_device(loss, logits, supervision, candor::no_gradient, options); },
        words);
    std::copy_n(good.targets.data(), 9 * good.targets.columns(), data.targets.data());
    std::ranges::copy(good.weights, data.weights.begin());
  };
  const auto z = data.logits.view();
  const Supervision labels{candor::Labels{data.labels}};
  const Supervision partial{candor::Targets{data.targets}, candor::Candidates{data.candidates}};
  const auto prior = labels.with(candor::Prior{data.targets});
  const auto weighted = labels.with(candor::Weights{data.weights});
  data.targets(7, 4) = -0.1F;
  refused(CrossEntropy{}, z, partial, "targets[7][4] is -0.1, but must be in [0, inf)");
  data.targets(2, 0) = static_cast<float>(nan);
  refused(candor::EmObjective{}, Heads{z, z}, prior, "prior[2][0] is nan");
  data.weights[8] = -2;
  refused(CrossEntropy{}, z, weighted, "weights[8] is -2, but must be in [0, inf)");
  data.weights[0] = data.weights[1] = 3e38F;
  refused(CrossEntropy{}, z, weighted, "the sum of the weights is");
  std::vector<float> by_class(static_cast<std::size_t>(z.columns()), 0);
  refused(candor::EmObjective{{.proxy = candor::Proxy::data_set}}, Heads{z, z},
          prior.with(candor::ClassTotals{by_class}), "class_totals are all 0");
  by_class[3] = -1;
  refused(CrossEntropy{}, z, labels, "class_weights[3] is -1", {.class_weights = by_class});
  data.partners[5] = 9;
  refused(CrossEntropy{}, z, labels.with(candor::Mixup{data.partners, 0.5}), "partners[5] is 9");
  std::fill_n(&data.candidates(6, 0), z.columns(), std::uint8_t{0});
  refused(candor::Evidential{}, z, partial, "candidates[6] is empty");
  data.logits(1, 2) = static_cast<float>(-inf);
  refused(candor::Sparse<CrossEntropy>{}, z, labels, "logits[1][2] is -inf, but must be finite");
  refused(CrossEntropy{}, z.slice(0, 8), labels, "labels has 9 entries, but must have 8");
}

TEST_CASE("results keep their values until they are read, and kernels can read them") {
  const auto logits = to_device(gpu(), Matrix<float>(1, 2));
  const auto labels = to_device(gpu(), std::vector<Index>{0});
  std::vector<candor::DeviceResult<candor::NoTerms>> results;
  for (int i = 1; i <= 1100; ++i) {
    results.push_back(candor::evaluate(gpu(), CrossEntropy{}, logits, labels, candor::no_gradient,
                                       {.divisor = i}));
  }
  check_close<float>(to_host(gpu(), results.front()).value, std::numbers::ln2);
  check_close<float>(
      to_host(gpu(), VectorView<const double, Device>{results.back().device_value(), 1}),
      std::numbers::ln2 / 1100);
}

TEST_CASE("a replay follows mu and the loss scale in device memory, and outlives a larger batch") {
  const auto logits = to_device(gpu(), Matrix<float>{{0, 0}, {4, 4}});
  const auto labels = to_device(gpu(), std::vector<Index>{0, 1});
  const auto partners = to_device(gpu(), std::vector<Index>{1, 0});
  auto mu = to_device(gpu(), std::array{1.0});
  auto scale = to_device(gpu(), std::array{2.0F});
  DeviceMatrix<float> mixed{2, 2};
  DeviceMatrix<float> gradient{2, 2};
  const auto queue = [&] {
    const candor::Mixup mixup{partners, 1, mu};
    candor::mix(gpu(), mixup, logits, mixed);
    candor::evaluate(gpu(), CrossEntropy{}, mixed, Supervision{candor::Labels{labels}, mixup},
                     gradient, {.gradient_scale = {scale.data(), 2, 0}});
  };
  queue();
  const Captured graph{queue};
  const RandomBatch<float> larger{3000, 3};
  evaluate_on_device(
      CrossEntropy{}, larger.logits,
      Supervision{candor::Labels{larger.labels}, candor::Mixup{larger.partners, 0.5}},
      candor::no_gradient);
  refill(mu, std::array{0.75});
  refill(scale, std::array{8.0F});
  graph.replay();
  check_close<float>(to_host(gpu(), mixed), {1, 1, 3, 3});
  check_close<float>(to_host(gpu(), gradient), {-1, 1, 1, -1});
}

TEST_CASE("a capture that would have to allocate says what to do") {
  const Cuda fresh{gpu().stream()};
  const auto logits = to_device(gpu(), Matrix<float>(1, 2));
  const auto labels = to_device(gpu(), std::vector<Index>{0});
  const auto queue = [&] {
    candor::evaluate(fresh, CrossEntropy{}, logits, labels, candor::no_gradient);
  };
  check_refused<candor::CudaError>([&] { return Captured{queue}.launches(); },
                                   "run one of the same size first");
}

TEST_CASE("memory that a device cannot have is refused") {
  check_refused([] { return DeviceMatrix<float>{Index{1} << 40, Index{1} << 40}; }, "cannot be");
  check_refused<candor::CudaError>(
      [] { return DeviceMatrix<float>{Index{1} << 20, Index{1} << 20}; },
      "cudaMalloc: out of memory");
}

}  // namespace
}  // namespace test
