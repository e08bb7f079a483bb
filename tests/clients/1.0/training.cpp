// The library's methods in a loop of one's own, with mixup, an audit and checkpoints.

#include <sstream>

#include "problem.hpp"

namespace {

void train_the_default(const Clouds& data) {
  auto method =
      candor::consensus(par, data.x, {data.labels, classes}, {.momentum = 0.8, .seed = 1});
  candor::SupervisionBuffer<float> buffer;
  std::vector<Index> partners(batch);
  Matrix<float> mixed(batch, dimensions);
  Matrix<float> gradient(batch, classes);
  Linear model;
  for (Index epoch = 0, step = 0; epoch < epochs; ++epoch) {
    if (epoch > 0) method.observe(par, data.ids, model.forward(data.x));
    method.begin_epoch(par, {epoch, epochs});
    each_batch(data, data.ids, [&](auto ids, const Matrix<float>& inputs) {
      const auto mixup = candor::draw_mixup(partners, {.alpha = 1, .seed = 1, .step = step++});
      candor::mix(par, mixup, inputs, mixed);
      method.evaluate(par, model.forward(mixed), method.read(par, ids, buffer).with(mixup),
                      gradient);
      model.backward(mixed, gradient);
    });
  }
  check_finds_classes(method.updater().posterior(), "the posterior");

  Matrix<float> trained(rows, classes);
  candor::probabilities(par, method.loss(), model.forward(data.x), trained);
  const auto held_out =
      candor::held_out_probabilities(par, data.x, {data.labels, classes}, {.k = 20, .rounds = 8});
  for (const candor::LabelAudit& audit :
       {candor::audit_labels(par, method),
        candor::audit_labels(par, held_out, {data.labels, classes}),
        candor::audit_labels(par, held_out, trained, {data.labels, classes})}) {
    const auto first = static_cast<std::size_t>(audit.suspects().front());
    const candor::Verdict verdict = audit.rows[first];
    check(verdict.score > 0.9 && verdict.suggested == data.truth[first] &&
              verdict.suggested != data.labels[first],
          "the first suspect is wrong");
    check(audit.noise_rate > 0.1 && std::abs(audit.disagreement - 0.3) < 0.1 &&
              audit.transition(0, 0) > 0.5 && audit.warnings.empty(),
          "the noise is found");
  }
}

void train_two_networks(const Clouds& data) {
  auto em = candor::direction_agnostic_em({data.labels, classes},
                                          {.direction = candor::Direction::y_to_x},
                                          {.warm_up_epochs = 2, .mixture = {.per_class = true}});
  candor::CoTeaching peers{
      candor::Supervisor{candor::CrossEntropy{}, candor::FixedLabels{data.labels, classes}},
      {.noise_rate = 0.3, .ramp_epochs = 2}};
  Linear clean;
  Linear noisy;
  Linear first;
  Linear second;
  Matrix<float> one(batch, classes);
  Matrix<float> other(batch, classes);
  for (Index epoch = 0; epoch < epochs; ++epoch) {
    em.observe(par, data.ids, clean.forward(data.x));
    em.begin_epoch(par, {epoch, epochs});
    peers.begin_epoch(par, {epoch, epochs});
    each_batch(data, data.ids, [&](auto ids, const Matrix<float>& inputs) {
      const Matrix<float> q = clean.forward(inputs);
      const Matrix<float> r = noisy.forward(inputs);
      const auto result = em.step(par, ids, candor::Heads{q, r}, candor::Heads{one, other});
      const candor::EmTerms& terms = result.terms;
      check_near(terms.cross_entropy + terms.prior_term + terms.e_step_term, result.value,
                 "the terms' sum");
      clean.backward(inputs, one);
      noisy.backward(inputs, other);
      peers.step(par, ids, first.forward(inputs), second.forward(inputs), one, other);
      first.backward(inputs, one);
      second.backward(inputs, other);
    });
  }
  check_finds_classes(clean.forward(data.x), "direction-agnostic EM");
  check_finds_classes(first.forward(data.x), "co-teaching");
}

struct Run {
  candor::Supervisor<candor::CrossEntropy, candor::KnnPseudoLabeller<>> method;
  Linear model;

  void save(const auto& executor, candor::CheckpointWriter& out) const {
    out.save(executor, "method", method);
    out.write("weights", model.weights);
  }

  void load(const auto& executor, candor::CheckpointReader& in) {
    in.load(executor, "method", method);
    in.restore("weights", model.weights);
  }
};

void resume_pals(const Clouds& data) {
  Run unbroken{candor::pals({data.labels, classes},
                            {.k = 15, .quota = candor::Quota::quantile, .delta = 0.25},
                            candor::AutoIndex{{.metric = candor::Metric::cosine, .recall = 0.98}}),
               {}};
  Run resumed = unbroken;
  train_epoch(data, unbroken.method, unbroken.model, 0);
  std::stringstream file;
  candor::save_checkpoint(par, unbroken, file);
  candor::load_checkpoint(par, resumed, file);
  for (Run* each : {&unbroken, &resumed}) train_epoch(data, each->method, each->model, 1);
  check(resumed.model.weights == unbroken.model.weights, "a resumed run is the unbroken one");
  check_finds_classes(resumed.method.updater().pseudo_labels().posterior, "PALS");
  try {
    candor::load_checkpoint(par, resumed, file);
  } catch (const candor::CheckpointError&) {
    return;
  }
  check(false, "an empty stream is refused");
}

void share_changes(const Clouds& data, const candor::CandidateSets& sets) {
  auto one = candor::proden(sets);
  one.track_changes();
  auto other = one;
  one.update(par, data.ids, train(data, candor::proden(sets), "PRODEN").forward(data.x));
  const std::vector exported{candor::export_changes(par, one), candor::export_changes(par, other)};
  candor::merge_changes(par, other, exported);
  check(other.updater().label_weights() == one.updater().label_weights(), "copies stay alike");
}

}  // namespace

int main() {
  return run([] {
    const Clouds data;
    const auto sets = candor::candidate_noise(par, data.truth, classes, {.q = 0.4, .eta = 0});
    train_the_default(data);
    train_two_networks(data);
    resume_pals(data);
    share_changes(data, sets);
    train(data, candor::robust_pll(sets, {.activation = candor::Activation::softplus}),
          "RobustPLL");
    train(data, candor::transition_em({data.labels, classes}, {.warm_up_epochs = 2}),
          "transition EM");
    train(data, candor::Nlnl{{data.labels, classes}, {.threshold = 0.5}}, "NLNL");
    train(data, candor::Supervisor{candor::ClassifierConsistent{}, candor::FixedCandidates{sets}},
          "CC");
  });
}
