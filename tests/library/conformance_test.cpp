#include <numeric>

#include <candor/candor.hpp>

#include "support/run_loss.hpp"
#include "support/vectors.hpp"

namespace test {
namespace {

template <class T>
void check_loss(const Spec& spec, const Batch<T>& batch, const Spec& expected) {
  for (const AnyExecutor& executor : executors) {
    CAPTURE(executor.index());
    const auto result = run<T>(spec, batch, {}, executor);
    check_close<T>(result.value, expected.at("value").get<double>());
    check_close<T>(result.rows, vector_of<double>(expected.at("rows")));
    check_close<T>(result.gradient, matrix_of<double>(expected.at("gradient")));
  }
}

template <class T>
std::vector<T> optional_vector(const Spec& inputs, const char* name) {
  return inputs.value(name, std::vector<T>{});
}

TEMPLATE_TEST_CASE("the vectors of the softmax losses", "[conformance]", float, double) {
  using T = TestType;
  for_each_case("losses", [](const Spec& options, const Spec& inputs, const Spec& expected) {
    const auto logits = matrix_of<T>(inputs.at("logits"));
    const auto labels = optional_vector<Index>(inputs, "labels");
    const auto weights = optional_vector<T>(inputs, "sample_weights");
    const auto targets = labels.empty() ? matrix_of<T>(inputs.at("targets")) : Matrix<T>{};
    const Matrix<std::uint8_t> every_class(logits.rows(), logits.columns(), 1);
    check_loss<T>(options, {logits, labels, targets, every_class, weights}, expected);
  });
}

TEMPLATE_TEST_CASE("the vectors of the evidential loss", "[conformance]", float, double) {
  using T = TestType;
  for_each_case("evidential", [](Spec options, const Spec& inputs, const Spec& expected) {
    options["kind"] = "evidential";
    const auto logits = matrix_of<T>(inputs.at("logits"));
    const auto targets = matrix_of<T>(inputs.at("label_weights"));
    const auto candidates = matrix_of<std::uint8_t>(inputs.at("candidates"));
    const auto weights = optional_vector<T>(inputs, "sample_weights");
    check_loss<T>(options, {logits, {}, targets, candidates, weights}, expected);
  });
}

TEMPLATE_TEST_CASE("the vectors of the label updates", "[conformance][cpu]", float, double) {
  using T = TestType;
  for_each_case("label_updates", [](const Spec& options, const Spec& inputs, const Spec& expected) {
    const auto logits = matrix_of<T>(inputs.at("logits"));
    const auto candidates = matrix_of<std::uint8_t>(inputs.at("candidates"));
    const auto check = [&](const auto& actual, const char* name) {
      CAPTURE(name);
      check_close<T>(actual, matrix_of<double>(expected.at(name)));
    };
    const candor::Evidential loss{{.activation = activation_of(options)}};
    std::vector<Index> ids(static_cast<std::size_t>(logits.rows()));
    std::iota(ids.begin(), ids.end(), 0);

    on_every_executor([&](const auto& executor) {
      Matrix<T> out(logits.rows(), logits.columns());
      std::vector<T> uncertainty(ids.size());
      candor::opinions(executor, loss, logits, {.probabilities = out, .uncertainty = uncertainty});
      check(out, "probabilities");
      check_close<T>(uncertainty, vector_of<double>(expected.at("uncertainty")));
      candor::probabilities(executor, loss, logits, out);
      check(out, "probabilities");

      candor::log_probabilities(executor, loss, logits, out);
      candor::redistribute(executor, out, candidates, out);
      check(out, "redistributed");
      candor::candidate_softmax(executor, logits, candidates, out);
      check(out, "proden");

      auto robust_pll = candor::robust_pll<T>(candidates, loss.options());
      robust_pll.update(executor, ids, logits);
      check(robust_pll.updater().label_weights(), "redistributed");
      auto proden = candor::proden<T>(candidates);
      proden.update(executor, ids, logits);
      check(proden.updater().label_weights(), "proden");
    });
  });
}

TEMPLATE_TEST_CASE("the vectors of the neighbours' votes", "[conformance][cpu]", float, double) {
  for_each_case("knn_vote", [](const Spec& options, const Spec& inputs, const Spec& expected) {
    const auto features = matrix_of<TestType>(inputs.at("features"));
    const candor::CandidateSets sets{matrix_of<int>(inputs.at("candidates"))};
    const Index k = options.at("k");
    const double temperature = options.at("temperature");
    on_every_executor([&](const auto& executor) {
      candor::NeighbourGraph graph;
      candor::ExactIndex{}.build_graph(executor, features, k, graph);
      CHECK(graph.neighbours == matrix_of<std::int32_t>(expected.at("neighbours")));
      // A graph is in float, whatever the features are.
      check_close<float>(graph.similarities, matrix_of<double>(expected.at("similarities")));
      const auto first = candor::candidate_vote(executor, graph, sets, {temperature});
      CHECK(first == vector_of<Index>(expected.at("first_vote")));
      const auto posterior =
          candor::label_vote(executor, graph, first, sets.classes(), {temperature});
      check_close<float>(posterior.matrix(), matrix_of<double>(expected.at("posterior")));
      CHECK(knn_pseudo_labels(executor, features, sets, {k, temperature}, candor::ExactIndex{})
                .posterior == posterior);
    });
  });
}

TEMPLATE_TEST_CASE("the vectors of the selection", "[conformance][cpu]", float, double) {
  for_each_case("selection", [](const Spec& options, const Spec& inputs, const Spec& expected) {
    const candor::WeightedSets posterior{matrix_of<TestType>(inputs.at("posterior"))};
    const candor::CandidateSets sets{matrix_of<int>(inputs.at("candidates"))};
    on_every_executor([&](const auto& executor) {
      const auto selection =
          candor::select_rows(executor, posterior, sets, {.delta = options.at("delta")});
      CHECK(selection.quotas ==
            std::vector(selection.quotas.size(), expected.at("quota").get<Index>()));
      CHECK(selection.labels == vector_of<Index>(expected.at("labels")));
    });
  });
}

TEMPLATE_TEST_CASE("the vectors of the EM objective", "[conformance][cpu]", float, double) {
  using T = TestType;
  for_each_case("em", [](const Spec& options, const Spec& inputs, const Spec& expected) {
    const auto clean = matrix_of<T>(inputs.at("clean_logits"));
    const auto noisy = matrix_of<T>(inputs.at("noisy_logits"));
    const auto labels = vector_of<Index>(inputs.at("labels"));
    const auto prior = matrix_of<T>(inputs.at("prior"));
    const auto direction =
        options.at("direction") == "x_to_y" ? candor::Direction::x_to_y : candor::Direction::y_to_x;
    on_every_executor([&](const auto& executor) {
      Matrix<T> of_clean(clean.rows(), clean.columns());
      Matrix<T> of_noisy = of_clean;
      const auto result =
          candor::evaluate(executor, candor::EmObjective{{direction}}, candor::Heads{clean, noisy},
                           candor::Supervision{candor::Labels{labels}, candor::Prior{prior}},
                           candor::Heads{of_clean, of_noisy});
      check_close<T>(result.value, expected.at("value").get<double>());
      check_close<T>(result.terms.cross_entropy, expected.at("cross_entropy").get<double>());
      check_close<T>(result.terms.prior_term, expected.at("prior_term").get<double>());
      check_close<T>(result.terms.e_step_term, expected.at("e_step_term").get<double>());
      check_close<T>(of_clean, matrix_of<double>(expected.at("clean_gradient")));
      check_close<T>(of_noisy, matrix_of<double>(expected.at("noisy_gradient")));
      Matrix<T> posterior = of_clean;
      candor::em_posterior(executor, noisy, prior, posterior, {direction});
      check_close<T>(posterior, matrix_of<double>(expected.at("posterior")));
    });
  });
}

TEMPLATE_TEST_CASE("the vectors of the special functions", "[conformance][cpu]", float, double) {
  using T = TestType;
  for_each_case("special_functions", [](const Spec&, const Spec& inputs, const Spec& expected) {
    const auto x = vector_of<T>(inputs.at("x"));
    const auto check = [&](const char* name, auto function) {
      on_every_executor([&](const auto& executor) {
        std::vector<T> y(x.size());
        candor::transform(executor, function, x, y);
        for (std::size_t i = 0; i < x.size(); ++i) {
          CAPTURE(name, x[i]);
          check_close<T>(y[i], expected.at(name).at(i).get<double>());
        }
      });
    };
    check("lgamma", [](auto v) { return candor::math::lgamma(v); });
    check("digamma", [](auto v) { return candor::math::digamma(v); });
    check("trigamma", [](auto v) { return candor::math::trigamma(v); });
  });
}

}  // namespace
}  // namespace test
