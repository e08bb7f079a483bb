#include <numeric>

#include <candor/core/random.hpp>
#include <candor/label/loss_mixture.hpp>

#include "support/executors.hpp"

namespace test {
namespace {

using candor::fit_loss_mixture;
using candor::seq;

void add_normal(std::vector<double>& values, int count, double mean, double deviation) {
  candor::Random random{7, std::ssize(values)};
  for (int i = 0; i < count; ++i) values.push_back(mean + deviation * random.normal());
}

TEST_CASE("the mixture recovers two Gaussians, and gives their posterior", "[mixture]") {
  std::vector<double> losses{0, 10};
  add_normal(losses, 14'000, 3, 0.5);
  add_normal(losses, 6000, 6, 0.9);
  const auto mixture = fit_loss_mixture(
      seq, losses, {.max_rounds = 500, .tolerance = 1e-9, .added_variance = 1e-12});
  REQUIRE(mixture.fits.size() == 1);
  const auto [low, high, separated, rounds] = mixture.fits[0];
  CHECK(separated);
  CHECK((rounds > 5 && rounds < 500));
  check_within({low.weight, low.mean, std::sqrt(low.variance), high.weight, high.mean,
                std::sqrt(high.variance)},
               {0.7, 0.3, 0.05, 0.3, 0.6, 0.09}, 0, 0.004);

  const auto density = [](candor::Gaussian g, double x) {
    return g.weight * std::exp(-(x - g.mean) * (x - g.mean) / (2 * g.variance)) /
           std::sqrt(g.variance);
  };
  std::vector<double> expected = losses;
  for (double& x : expected) {
    x = density(high, x / 10) / (density(high, x / 10) + density(low, x / 10));
  }
  check_close<double>(mixture.chance_wrong, expected);
  CHECK(fit_loss_mixture(candor::par, losses) == fit_loss_mixture(seq, losses));
  CHECK(fit_loss_mixture(seq, losses, {.max_rounds = 2, .tolerance = 0}).fits[0].rounds == 2);
}

TEST_CASE("degenerate losses give finite chances, and say whether they are separated",
          "[mixture]") {
  const auto check = [](const std::vector<double>& losses, const std::vector<double>& chances,
                        bool separated) {
    CAPTURE(losses);
    const auto mixture = fit_loss_mixture(seq, losses);
    check_close<double>(mixture.chance_wrong, chances);
    CHECK(mixture.fits.at(0).separated == separated);
  };
  check({0.7, 0.7, 0.7}, {0, 0, 0}, false);
  check({0, 0, 0, 0, 5}, {0, 0, 0, 0, 1}, true);
  check({9999, 0}, {1, 0}, true);
  check({1.7e308, -1.7e308}, {1, 0}, true);
  check({3}, {0}, false);
  check({}, {}, false);
  check_close<double>(fit_loss_mixture(seq, std::array{0, 0, 5}).fits[0].low.variance, 5e-4);

  std::vector<double> one_peak;
  add_normal(one_peak, 5000, 2, 0.3);
  check(one_peak, std::vector<double>(5000), false);
}

TEST_CASE("a hard class is lost to a pooled mixture, and kept by its own", "[mixture]") {
  std::vector<double> losses;
  add_normal(losses, 95, 0.1, 0.02);
  losses.insert(losses.end(), {1.9, 1.925, 2.025, 2.05, 2.1});
  std::vector<int> labels(95, 0);
  labels.resize(100, 1);
  CHECK(fit_loss_mixture(seq, losses, labels, 3).lost_classes == std::vector<Index>{1});
  const auto apart = fit_loss_mixture(seq, losses, labels, 3, {.per_class = true});
  CHECK(apart.fits.size() == 3);
  CHECK(apart.lost_classes.empty());
  CHECK(apart.chance_wrong == std::vector<double>(100));

  losses[0] = 1;
  check_close<double>(fit_loss_mixture(seq, losses, labels, 3, {.per_class = true}).chance_wrong[0],
                      1);
}

TEST_CASE("the mixture refuses bad input", "[mixture]") {
  const std::vector<double> losses{1, 2};
  check_refused([] { return fit_loss_mixture(seq, std::array{1.0, nan}); }, "losses[1] is nan");
  check_refused([&] { return fit_loss_mixture(seq, losses, {.per_class = true}); },
                "needs the labels");
  check_refused([&] { return fit_loss_mixture(seq, losses, {.max_rounds = 0}); },
                "max_rounds is 0");
  check_refused([&] { return fit_loss_mixture(seq, losses, std::array{0, 2}, 2); },
                "labels[1] is 2");
  check_refused([&] { return fit_loss_mixture(seq, losses, std::array{0}, 2); }, "labels has 1");
}

}  // namespace
}  // namespace test
