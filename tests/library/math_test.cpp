#include <limits>

#include <candor/core/random.hpp>
#include <candor/math/gamma.hpp>
#include <candor/math/transform.hpp>

#include "support/executors.hpp"
#include "support/reference.hpp"

namespace test {
namespace {

namespace math = candor::math;

/// Neighbouring lanes get unrelated values: exp of a number drawn from [low, high], times `sign`.
template <class T>
std::vector<T> spread(double low, double high, double sign = 1) {
  candor::Random random{5};
  std::vector<T> x(20'003);
  for (T& value : x) value = static_cast<T>(sign * std::exp(low + (high - low) * random.uniform()));
  return x;
}

template <class T, class Function>
std::vector<T> mapped(Function function, const std::vector<T>& x) {
  std::vector<T> y(x.size());
  candor::transform(candor::par, function, x, y);
  return y;
}

/// The largest error, in units of T's epsilon times the larger of `floor` and the exact value.
template <class T, class Function, class Exact>
double worst_error(Function function, Exact exact, const std::vector<T>& x, double floor = 0) {
  const std::vector<T> y = mapped(function, x);
  long double worst = 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    const long double right = exact(x[i]);
    const long double error =
        std::abs(y[i] - right) / std::max<long double>(std::abs(right), floor);
    if (!(error <= worst)) worst = std::isnan(error) ? HUGE_VALL : error;
  }
  return static_cast<double>(worst / std::numeric_limits<T>::epsilon());
}

constexpr auto exp = [](auto x) { return math::exp(x); };
constexpr auto expm1 = [](auto x) { return math::expm1(x); };
constexpr auto log = [](auto x) { return math::log(x); };
constexpr auto log1p = [](auto x) { return math::log1p(x); };
constexpr auto lgamma = [](auto x) { return math::lgamma(x); };
constexpr auto digamma = [](auto x) { return math::digamma(x); };
constexpr auto trigamma = [](auto x) { return math::trigamma(x); };

TEMPLATE_TEST_CASE("the softmax's exp is as good as the public one, and exact at both ends",
                   "[math]", float, double) {
  using T = TestType;
  const auto quick = [](auto x) { return candor::detail::exp_non_positive(x); };
  const auto x = spread<T>(-20, std::log(-std::log(std::numeric_limits<T>::min())), -1);
  CHECK(worst_error(quick, [](long double v) { return std::exp(v); }, x) < 2);
  CHECK(mapped(quick, std::vector<T>{0, -2000, static_cast<T>(-inf)}) == std::vector<T>{1, 0, 0});
}

TEMPLATE_TEST_CASE("exp and log are good to a few units in the last place", "[math]", float,
                   double) {
  using T = TestType;
  const double top = std::log(std::numeric_limits<T>::max()) - 1e-3;
  const double bottom = std::log(std::numeric_limits<T>::denorm_min());
  for (const auto& x : {spread<T>(-20, std::log(top)), spread<T>(-20, std::log(top - 3), -1)}) {
    CHECK(worst_error(exp, [](long double v) { return std::exp(v); }, x) < 2);
    CHECK(worst_error(expm1, [](long double v) { return std::expm1(v); }, x) < 3);
  }
  for (const auto& x : {spread<T>(bottom, top), spread<T>(-1, 1)}) {
    CHECK(worst_error(log, [](long double v) { return std::log(v); }, x) < 3);
  }
  for (const auto& x : {spread<T>(-60, top), spread<T>(-9, -1e-6, -1)}) {
    CHECK(worst_error(log1p, [](long double v) { return std::log1p(v); }, x) < 3);
  }
}

TEMPLATE_TEST_CASE("the gamma functions hold over their whole range", "[math]", float, double) {
  using T = TestType;
  for (const auto& x : {spread<T>(-20, 70), spread<T>(-0.3, 2.5)}) {
    CHECK(worst_error(lgamma, [](long double v) { return std::lgamma(v); }, x, 1) < 12);
    CHECK(worst_error(digamma, reference::digamma, x, 1) < 12);
    CHECK(worst_error(trigamma, reference::trigamma, x) < 12);
  }
}

TEMPLATE_TEST_CASE("the functions at the ends of their domains", "[math]", float, double) {
  using T = TestType;
  const std::vector<T> x{static_cast<T>(-inf), -1000, -1, 0, static_cast<T>(inf),
                         static_cast<T>(nan)};
  check_close<T>(mapped(exp, x), {0, 0, std::exp(-1), 1, inf, nan});
  check_close<T>(mapped(expm1, x), {-1, -1, std::expm1(-1), 0, inf, nan});
  check_close<T>(mapped(log, x), {nan, nan, nan, -inf, inf, nan});
  check_close<T>(mapped(log1p, x), {nan, nan, -inf, 0, inf, nan});
  check_close<T>(mapped(lgamma, x), {nan, nan, nan, nan, inf, nan});
  check_close<T>(mapped(digamma, x), {nan, nan, nan, nan, inf, nan});
  check_close<T>(mapped(trigamma, x), {nan, nan, nan, nan, 0, nan});
  check_close<T>(mapped<T>([](auto y) { return math::pow(0 * y, y); }, {0, 0.5}), {1, 0});
  check_close<T>(mapped<T>([](auto y) { return math::pow(y, 1.5); }, {4, 1}), {8, 1});
}

TEST_CASE("a single lane computes what SIMD lanes do", "[math]") {
  using One = math::Lanes<candor::detail::OneLane<double>>;
  const auto formula = [](auto x) {
    return digamma(x) + exp(-x) * math::sqrt(x) + math::max(x, 2);
  };
  const std::vector x{0.25, 1.0, 7.5};
  const std::vector y = mapped(formula, x);
  for (std::size_t i = 0; i < x.size(); ++i) check_close<double>(formula(One{x[i]}).raw, y[i]);
  check_close<double>(candor::detail::log_of_sum(One{0}, One{std::log(3)}).raw, std::log(4));
}

}  // namespace
}  // namespace test
