#include <candor/interop/torch.hpp>

#include <ATen/DLConvertor.h>
#include <torch/csrc/autograd/autograd.h>

#include <candor/interop/dlpack.hpp>

#include "interop/edge_cases.hpp"
#include "interop/tensors.hpp"
#include "manual/torch.hpp"

namespace test {
namespace {

using at::Tensor;
using candor::par;
using candor::Reduction;
using Floats = libtorch::Dtypes<float>;

struct Torch {
  template <class Policy>
  static Outcome run(Policy& policy, const Call& call) {
    const auto optional = [](VectorView<const float> view) {
      return view.empty() ? Tensor{} : libtorch::to_tensor(view);
    };
    const Tensor upstream = optional(call.options.gradient_scale);
    const libtorch::Options options{upstream.defined() ? Reduction::none : call.options.reduction,
                                    call.options.divisor, call.options.ignore_label,
                                    optional(call.options.class_weights)};
    const Tensor logits = libtorch::to_tensor(call.logits).requires_grad_();
    const Tensor keys = libtorch::to_tensor(call.keys);
    Tensor value;
    if constexpr (OnTwoHeads<Policy>) {
      const auto heads = logits.chunk(2, 1);
      value =
          libtorch::step<Floats>(par, policy, keys, libtorch::Heads{heads[0], heads[1]}, options)
              .value;
    } else if constexpr (IsMethod<Policy>) {
      value = libtorch::step<Floats>(par, policy, keys, logits, options).value;
    } else {
      value = libtorch::evaluate<Floats>(par, policy, logits, keys, options).value;
    }
    value.backward(upstream);
    return {value.sum().item<double>(), entries(logits.grad())};
  }
};

TEST_CASE("LibTorch: the edge cases") { check_edge_cases<Torch>(); }

TEST_CASE("LibTorch: each method's loss is its formula in tensor operations") {
  const TensorBatch batch{at::kFloat};
  const Tensor& z = batch.logits;
  const Tensor log_s = (z / (0.5 * z.norm(2, {1}, true))).log_softmax(1);
  batch.check_same(
      libtorch::evaluate<Floats>(par, candor::Sparse{candor::CrossEntropy{}}, z, batch.labels)
          .value,
      at::nll_loss(log_s, batch.labels) + 1.2 * log_s.exp().pow(0.1).sum(1).mean());

  const Tensor alpha = at::softplus(z) + 1;
  const Tensor strength = alpha.sum(1, true);
  const Tensor p = alpha / strength;
  const Tensor a = alpha.masked_fill(batch.candidates, 1);
  const Tensor kl = a.sum(1).lgamma() - std::log(24.0) - a.lgamma().sum(1) +
                    ((a - 1) * (a.digamma() - a.sum(1, true).digamma())).sum(1);
  const Tensor fit = ((batch.targets - p).square() + p * (1 - p) / (strength + 1)).sum(1);
  batch.check_same(
      libtorch::evaluate<Floats>(par, candor::Evidential{{.kl_weight = 0.5}}, z,
                                 {.targets = batch.targets, .candidates = batch.candidates})
          .value,
      (fit + 0.5 * kl).mean());

  const auto with_labels = [&](const Tensor& targets) {
    return libtorch::evaluate<Floats>(
               par, candor::Evidential{{.kl_weight = 0.5}}, z,
               {.labels = batch.labels, .targets = targets, .candidates = batch.candidates},
               {.ignore_label = batch.labels[0].item<Index>()})
        .value;
  };
  batch.check_same(with_labels(batch.targets),
                   (fit + 0.5 * kl).masked_select(batch.labels != batch.labels[0]).mean());
  batch.check_same(with_labels({}), with_labels(at::one_hot(batch.labels, TensorBatch::classes)));

  const Tensor log_q = z.log_softmax(1);
  const Tensor log_r = batch.noisy.log_softmax(1);
  const Tensor log_prior = batch.targets.clamp_min(1e-9).log();
  const Tensor log_a = (log_prior + log_q - log_q.logsumexp(0)).log_softmax(1);
  const Tensor e_step =
      log_q.detach().exp() * (log_q.detach() - (log_r + log_prior).log_softmax(1));
  const Tensor rows = at::nll_loss(log_r, batch.labels, {}, at::Reduction::None) +
                      (log_a.exp() * (log_a - log_q) + e_step).sum(1);
  const Tensor prior = batch.targets.clone();
  const auto em = [&](Reduction reduction) {
    return libtorch::evaluate<Floats>(par, candor::EmObjective{}, libtorch::Heads{z, batch.noisy},
                                      {.labels = batch.labels, .prior = prior}, {reduction})
        .value;
  };
  batch.check_same(em(Reduction::mean), rows.mean());
  // Its rows depend on each other, so that this backward pass evaluates it again.
  const Tensor apart = em(Reduction::none);
  prior.fill_(1);
  batch.check_same(apart, rows);
}

TEST_CASE("LibTorch: every type, stride and reduction") {
  const candor::CrossEntropy loss{{.smoothing = 0.1}};
  for (const auto type : {at::kFloat, at::kDouble, at::kHalf, at::kBFloat16}) {
    const TensorBatch batch{type};
    const Tensor& z = batch.logits;
    for (const Tensor& logits : {z, z.t().contiguous().t(),
                                 z.repeat_interleave(2, 1).slice(1, 0, 10, 2), z[0].expand_as(z)}) {
      CAPTURE(type, logits.strides());
      for (const auto& [ours, theirs] : {std::pair{Reduction::mean, at::Reduction::Mean},
                                         {Reduction::sum, at::Reduction::Sum},
                                         {Reduction::none, at::Reduction::None}}) {
        batch.check_same(
            libtorch::evaluate(par, loss, logits, batch.labels, {ours}).value,
            at::cross_entropy_loss(logits.to(at::kDouble), batch.labels, {}, theirs, -100, 0.1),
            {logits});
      }
    }
  }
}

TEST_CASE("LibTorch: many rows of halves keep their value, and their gradient under a loss scale") {
  const Tensor logits = at::zeros({100'000, 2}, at::kHalf).requires_grad_();
  const Tensor value = libtorch::evaluate(par, candor::CrossEntropy{}, logits,
                                          at::zeros({100'000}, at::kInt), {.divisor = 1e9})
                           .value;
  (value * 1e9).backward();
  check_close<float>(value.item<double>() * 1e4, std::numbers::ln2);
  CHECK(entries(logits.grad()[99'999]) == std::vector{-0.5, 0.5});
}

TEST_CASE("LibTorch: targets, weights and mixup") {
  const TensorBatch batch{at::kFloat};
  const Tensor log_p = batch.logits.log_softmax(1);
  const Tensor weights = at::rand({TensorBatch::rows}, at::kDouble);
  batch.check_same(libtorch::evaluate<Floats>(par, candor::CrossEntropy{}, batch.logits,
                                              {.targets = batch.targets, .weights = weights})
                       .value,
                   -((batch.targets * log_p).sum(1) * weights).sum() / weights.sum());
  const libtorch::Mixup mixup = libtorch::draw_mixup(batch.logits, {.seed = 3});
  REQUIRE(mixup.mu < 0.99);
  batch.check_same(libtorch::evaluate<Floats>(par, candor::CrossEntropy{}, batch.logits,
                                              batch.targets, {.mixup = mixup})
                       .value,
                   -(libtorch::mix(mixup, batch.targets) * log_p).sum(1).mean());
  check_close<float>(
      entries(libtorch::probabilities<Floats>(par, candor::CrossEntropy{}, batch.logits)),
      entries(log_p.exp()));
}

TEST_CASE("LibTorch: the backward pass goes by the labels of the forward pass") {
  const TensorBatch batch{at::kFloat};
  const Tensor ids = at::arange(TensorBatch::rows);
  auto method = candor::proden(libtorch::matrix_view<const std::uint8_t>(batch.candidates));
  const auto expected = [&] {
    return -(libtorch::to_tensor(method.updater().label_weights()) * batch.logits.log_softmax(1))
                .sum(1)
                .mean();
  };
  const Tensor first = expected();
  const Tensor value = libtorch::step<Floats>(par, method, ids, batch.logits).value;
  libtorch::update<Floats>(par, method, ids, batch.noisy);
  batch.check_same(value, first);
  decltype(method)::Buffer buffer;
  batch.check_same(libtorch::evaluate<Floats>(par, method, ids, batch.logits, buffer).value,
                   expected());
  CHECK(!expected().allclose(first));

  auto em = candor::direction_agnostic_em(
      {libtorch::vector_view<const Index>(batch.labels), TensorBatch::classes});
  auto twin = em;
  const libtorch::Heads heads{batch.logits, batch.noisy};
  const Tensor rows = libtorch::step<Floats>(par, em, ids, heads, {Reduction::none}).value;
  libtorch::step<Floats>(par, em, ids, heads);
  batch.check_same(rows.mean(), libtorch::step<Floats>(par, twin, ids, heads).value);
}

TEST_CASE("LibTorch: what cannot be done is refused") {
  const TensorBatch batch{at::kFloat};
  const auto evaluate = [](const Tensor& logits, const Tensor& truth) {
    return libtorch::evaluate<Floats>(par, candor::CrossEntropy{}, logits, truth).value;
  };
  const auto refused = [&](const Tensor& logits, const Tensor& truth, std::string_view words) {
    check_refused([&] { return evaluate(logits, truth); }, words);
  };
  check_refused<std::exception>(
      [&] {
        return torch::autograd::grad({evaluate(batch.logits, batch.labels)}, {batch.logits}, {},
                                     true, true);
      },
      "no second derivative");
  refused({}, batch.labels, "logits is not given");
  refused(batch.logits[0], batch.labels, "logits has 1 axes");
  refused(batch.logits.to(at::kLong), batch.labels,
          "logits holds Long, but must hold one of: Float");
  refused(batch.logits.to(at::kMeta), batch.labels, "logits lies on meta");
  refused(batch.logits.to_sparse(), batch.labels, "plain, dense tensor");
  refused(batch.logits, batch.labels + 0.5, "labels holds Float, but must hold integers");
  refused(batch.logits, batch.labels.slice(0, 1), "labels has 6");
  refused(batch.logits, batch.candidates, "targets: a matrix of floating-point numbers");
  refused(batch.logits, batch.noisy.softmax(1), "targets requires a gradient");
  const at::NoGradGuard no_gradients;
  CHECK(!evaluate(batch.logits, batch.noisy.softmax(1)).requires_grad());
}

TEST_CASE("LibTorch: views and DLPack share a tensor's memory") {
  const Tensor tensor = at::rand({3, 8}).slice(1, 1, 8, 3).t();
  DLManagedTensor* exported = at::toDLPack(tensor);
  for (const auto& view :
       {libtorch::matrix_view<float>(tensor), candor::dlpack::matrix_view<float>(*exported)}) {
    CHECK(view.data() == tensor.data_ptr());
    CHECK(flat(view) == entries(tensor));
  }
  exported->deleter(exported);
}

}  // namespace
}  // namespace test
