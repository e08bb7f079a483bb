#include <candor/interop/mlpack.hpp>
#include <mlpack/methods/ann/ffn.hpp>

#include "interop/edge_cases.hpp"
#include "manual/mlpack.hpp"

namespace test {
namespace {

using candor::MlpackLoss;

struct Mlpack {
  template <class Policy>
  static Outcome run(Policy& policy, const Call& call) {
    const auto samples = static_cast<arma::uword>(call.logits.rows());
    const arma::fmat prediction(call.logits.data(), static_cast<arma::uword>(call.logits.columns()),
                                samples);
    arma::fmat responses(1, samples);
    std::ranges::transform(call.keys, responses.begin(),
                           [](Index key) { return static_cast<float>(key); });
    const MlpackLoss<std::remove_const_t<Policy>, arma::fmat> layer{candor::par, policy,
                                                                    call.options};
    const float value = layer.Forward(prediction, responses);
    arma::fmat gradient;
    layer.Backward(prediction, responses, gradient);
    return {value, flat(candor::armadillo::matrix_view(gradient))};
  }
};

TEST_CASE("mlpack: the edge cases") { check_edge_cases<Mlpack>(); }

TEST_CASE("mlpack: responses") {
  const MlpackLoss<candor::CrossEntropy, arma::fmat> layer;
  const arma::fmat logits{{1, 0}, {2, 5}, {0, 3}};
  const auto value = [&](const arma::fmat& responses) { return layer.Forward(logits, responses); };
  check_close<float>(value({{0, 0}, {0, 1}, {1, 0}}), value(arma::frowvec{2, 1}));
  check_refused([&] { return value(arma::frowvec{0, 1.5F}); }, "labels[1] is 1.5");
  check_refused([&] { return value(arma::frowvec{0, 1, 2}); }, "labels has 3");

  using Method = decltype(candor::proden(candor::CandidateSets{3}));
  check_refused(
      [&] { return MlpackLoss<Method, arma::fmat>{}.Forward(logits, arma::frowvec{0, 1}); },
      "construct it from");
  Method method = candor::proden(Matrix<int>{{1, 1, 1}, {1, 1, 1}});
  check_refused(
      [&] { return MlpackLoss<Method, arma::fmat>{candor::par, method}.Forward(logits, logits); },
      "one, of sample ids");
}

TEST_CASE(
    "mlpack: a network trains as with mlpack's own cross-entropy, and its ids survive the "
    "shuffle") {
  constexpr Index samples = 12;
  constexpr Index epochs = 5;
  arma::fmat inputs(4, samples);
  arma::fmat labels(1, samples);
  candor::Random random{1};
  inputs.imbue([&] { return static_cast<float>(random.normal()); });
  labels.imbue([&] { return static_cast<float>(random.below(3)); });
  candor::CandidateSets sets{3};
  for (const float label : labels) sets.push_back({static_cast<Index>(label)});
  auto method = candor::proden(sets);

  const auto trained = [&]<class Loss>(const Loss& loss, bool with_softmax,
                                       const arma::fmat& responses, auto&&... callbacks) {
    mlpack::FFN<Loss, mlpack::ConstInitialization, arma::fmat> network{loss};
    network.template Add<mlpack::Linear<arma::fmat>>(3U);
    if (with_softmax) network.template Add<mlpack::LogSoftMax<arma::fmat>>();
    ens::StandardSGD optimizer{0.1, 4, (sizeof...(callbacks) > 0 ? 100 : 1) * epochs * samples, -1};
    mlpack::RandomSeed(1);
    network.Train(inputs, responses, optimizer, callbacks...);
    return flat(candor::armadillo::matrix_view(network.Parameters()));
  };
  std::vector<Index> begun;
  candor::EnsmallenEpochs callback{
      epochs, [&](candor::Progress progress) { begun.push_back(progress.epoch); }};
  const auto ours = trained(MlpackLoss<decltype(method), arma::fmat>{candor::par, method}, false,
                            arma::regspace<arma::frowvec>(0, samples - 1), callback);
  CHECK(begun == std::vector<Index>{0, 1, 2, 3, 4});
  CHECK(std::ranges::max(ours) > 0.1);
  check_close<float>(ours, trained(mlpack::NegativeLogLikelihoodType<arma::fmat>{}, true, labels));
}

}  // namespace
}  // namespace test
