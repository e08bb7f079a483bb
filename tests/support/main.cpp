#if __has_include(<catch2/catch_session.hpp>)
#include <catch2/catch_session.hpp>
#else
#define CATCH_CONFIG_RUNNER
#endif

#include <iostream>

#include "support/catch.hpp"

namespace test {

void check_within(const std::vector<double>& actual, const std::vector<double>& expected,
                  double relative, double absolute) {
  REQUIRE(actual.size() == expected.size());
  double largest = 0;
  for (const double x : expected) {
    largest = std::isfinite(x) ? std::max(largest, std::abs(x)) : largest;
  }
  const double tolerance = relative * largest + absolute;
  const auto [wrong, right] =
      std::mismatch(actual.begin(), actual.end(), expected.begin(), [&](double a, double e) {
        return a == e || std::abs(a - e) <= tolerance || (std::isnan(a) && std::isnan(e));
      });
  if (wrong == actual.end()) {
    SUCCEED();
  } else {
    FAIL("entry " << wrong - actual.begin() << " is " << *wrong << ", not " << *right << ": off by "
                  << *wrong - *right << " where " << tolerance << " is allowed");
  }
}

}  // namespace test

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  constexpr int skipped = 77;
  const std::string reason = test::reason_to_skip != nullptr ? test::reason_to_skip() : "";
  if (reason.empty()) return Catch::Session{}.run(argc, argv);
  std::cout << "Skipped: " << reason << '\n';
  return skipped;
}
