// The vectors that library/conformance_test.cpp checks on the CPU alone.

#include "cuda/rig.cuh"
#include "support/any_loss.hpp"
#include "support/vectors.hpp"

namespace test {
namespace {

namespace detail = candor::detail;

TEST_CASE("the vectors of the label updates, on a device", "[conformance]") {
  for_each_case("label_updates", [](const Spec& options, const Spec& inputs, const Spec& expected) {
    const auto logits = to_device(gpu(), matrix_of<float>(inputs.at("logits")));
    const auto sets = matrix_of<std::uint8_t>(inputs.at("candidates"));
    const auto candidates = to_device(gpu(), sets);
    const candor::Evidential loss{{.activation = activation_of(options)}};
    candor::DeviceMatrix<float> out{logits.rows(), logits.columns()};
    const auto check = [&](const char* name) {
      CAPTURE(name);
      check_close<float>(to_host(gpu(), out), matrix_of<double>(expected.at(name)));
    };
    candor::DeviceVector<float> uncertainty{logits.rows()};
    candor::opinions(gpu(), loss, logits, {.probabilities = out, .uncertainty = uncertainty});
    check("probabilities");
    check_close<float>(to_host(gpu(), uncertainty), vector_of<double>(expected.at("uncertainty")));
    candor::candidate_softmax(gpu(), logits, candidates, out);
    check("proden");
    candor::probabilities(gpu(), loss, logits, out);
    check("probabilities");
    candor::redistribute(gpu(), out, candidates, out);
    check_refused([] { gpu().synchronize(); }, "but must be at most 0");
    candor::log_probabilities(gpu(), loss, logits, out);
    candor::redistribute(gpu(), out, candidates, out);
    check("redistributed");

    std::vector<int> ids(static_cast<std::size_t>(logits.rows()));
    std::iota(ids.begin(), ids.end(), 0);
    auto method = to_device(gpu(), candor::robust_pll(sets, loss.options()));
    method.update(gpu(), to_device(gpu(), ids), logits);
    check_close<float>(to_host(gpu(), method).updater().label_weights(),
                       matrix_of<double>(expected.at("redistributed")));
  });
}

TEST_CASE("the vectors of the neighbours' votes, on a device", "[conformance]") {
  for_each_case("knn_vote", [](const Spec& options, const Spec& inputs, const Spec& expected) {
    const auto features = to_device(gpu(), matrix_of<float>(inputs.at("features")));
    const candor::CandidateSets sets{matrix_of<int>(inputs.at("candidates"))};
    std::vector<int> ids(static_cast<std::size_t>(sets.samples()));
    std::iota(ids.begin(), ids.end(), 0);
    auto method = to_device(
        gpu(), candor::pals(sets, {options.at("k"), options.at("temperature").get<double>()}));
    method.observe(gpu(), to_device(gpu(), ids), features,
                   to_device(gpu(), Matrix<float>(sets.samples(), sets.classes())));
    method.begin_epoch(gpu(), {});
    const auto state = to_host(gpu(), method.updater());
    CHECK(state.graph().neighbours == matrix_of<std::int32_t>(expected.at("neighbours")));
    check_close<float>(state.graph().similarities, matrix_of<double>(expected.at("similarities")));
    check_close<float>(state.pseudo_labels().posterior.matrix(),
                       matrix_of<double>(expected.at("posterior")));
  });
}

TEST_CASE("the vectors of the selection, on a device", "[conformance]") {
  for_each_case("selection", [](const Spec& options, const Spec& inputs, const Spec& expected) {
    const auto posterior =
        to_device(gpu(), candor::WeightedSets{matrix_of<double>(inputs.at("posterior"))});
    const auto sets =
        to_device(gpu(), candor::CandidateSets{matrix_of<int>(inputs.at("candidates"))});
    const auto selection =
        detail::selection_of(gpu(), posterior, sets, {.delta = options.at("delta")});
    CHECK(selection.quotas ==
          std::vector(selection.quotas.size(), expected.at("quota").get<Index>()));
    CHECK(to_host(gpu(), selection.labels) == vector_of<Index>(expected.at("labels")));
  });
}

TEST_CASE("the vectors of the EM objective, on a device", "[conformance]") {
  for_each_case("em", [](const Spec& options, const Spec& inputs, const Spec& expected) {
    const auto clean = matrix_of<float>(inputs.at("clean_logits"));
    const auto noisy = matrix_of<float>(inputs.at("noisy_logits"));
    const auto labels = vector_of<Index>(inputs.at("labels"));
    const auto prior = matrix_of<float>(inputs.at("prior"));
    const auto direction =
        options.at("direction") == "x_to_y" ? candor::Direction::x_to_y : candor::Direction::y_to_x;
    Matrix<float> of_clean = clean;
    Matrix<float> of_noisy = clean;
    const auto result =
        evaluate_on_device(candor::EmObjective{{direction}}, candor::Heads{clean, noisy},
                           candor::Supervision{candor::Labels{labels}, candor::Prior{prior}},
                           candor::Heads{of_clean, of_noisy});
    check_close<float>(result.value, expected.at("value").get<double>());
    check_close<float>(result.terms.cross_entropy, expected.at("cross_entropy").get<double>());
    check_close<float>(result.terms.prior_term, expected.at("prior_term").get<double>());
    check_close<float>(result.terms.e_step_term, expected.at("e_step_term").get<double>());
    check_close<float>(of_clean, matrix_of<double>(expected.at("clean_gradient")));
    check_close<float>(of_noisy, matrix_of<double>(expected.at("noisy_gradient")));
    on_device([&](const Cuda& executor,
                  auto... views) { candor::em_posterior(executor, views..., {direction}); },
              noisy, prior, of_clean);
    check_close<float>(of_clean, matrix_of<double>(expected.at("posterior")));
  });
}

struct Special {
  int which;

  CANDOR_HOST_DEVICE auto operator()(auto x) const {
    if (which == 0) return candor::math::lgamma(x);
    return which == 1 ? candor::math::digamma(x) : candor::math::trigamma(x);
  }
};

TEST_CASE("the vectors of the special functions, on a device", "[conformance]") {
  for_each_case("special_functions", [](const Spec&, const Spec& inputs, const Spec& expected) {
    const auto x = to_device(gpu(), vector_of<float>(inputs.at("x")));
    candor::DeviceVector<float> y{x.size()};
    int which = 0;
    for (const char* name : {"lgamma", "digamma", "trigamma"}) {
      candor::transform(gpu(), Special{which++}, x, y);
      const std::vector<float> values = to_host(gpu(), y);
      for (std::size_t i = 0; i < values.size(); ++i) {
        CAPTURE(name, i);
        check_close<float>(values[i], expected.at(name).at(i).get<double>());
      }
    }
  });
}

TEST_CASE("the transition's E-step on a device") {
  const auto q = to_device(gpu(), Matrix<float>{{0.5, 0.5}, {0.2F, 0.8F}});
  const auto transition = to_device(gpu(), Matrix<float>{{0.9F, 0.1F}, {0.3F, 0.7F}});
  candor::DeviceMatrix<float> posterior{2, 2};
  candor::transition_posterior(gpu(), q, to_device(gpu(), std::array{0, 1}), transition, posterior);
  check_close<float>(to_host(gpu(), posterior), {0.75, 0.25, 1 / 29.0, 28 / 29.0});
  candor::transition_posterior(gpu(), q, to_device(gpu(), std::array{0, 2}), transition, posterior);
  check_refused([] { gpu().synchronize(); }, "transition_posterior: labels[1] is 2");
}

}  // namespace
}  // namespace test
