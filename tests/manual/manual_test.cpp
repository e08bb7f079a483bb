// The manual's worked models do what it says, and its links lead somewhere.

#include <filesystem>
#include <regex>
#include <sstream>

#include "manual/core.hpp"
#include "support/clouds.hpp"

namespace test {
namespace {

namespace fs = std::filesystem;
using candor::seq;

TEST_CASE("the manual's loss is the hinge") {
  Matrix<float> logits{{1, 0.5, -2}};
  const candor::Rowwise hinge{manual::Hinge{}};
  CHECK(candor::evaluate(seq, hinge, logits, std::array{0}, logits).value == 0.5);
  CHECK(logits == Matrix<float>{{-1, 1, 0}});
}

TEST_CASE("the manual's updater relabels after its warm-up, and its loss follows the epochs") {
  candor::Supervisor method{manual::FadingSmoothing{}, manual::Relabelling{{0, 1}, 2}};
  Matrix<float> gradient(1, 2);
  const Matrix<float> sure{{30, 0}};
  method.begin_epoch(seq, {2, 4});
  CHECK(method.loss().smoothing == 0.25);
  method.step(seq, std::array{1}, sure, gradient);
  check_close<float>(gradient, {0.875, -0.875});
  CHECK(method.updater().labels == std::vector<Index>{0, 1});
  method.begin_epoch(seq, {3, 4});
  method.step(seq, std::array{1}, sure, gradient);
  CHECK(method.updater().labels == std::vector<Index>{0, 0});
}

TEST_CASE("scatter takes vectors too") {
  std::vector<int> table{1, 2, 3};
  candor::scatter(seq, std::array{7, 8, 9}, std::vector<Index>{2, 0, 2}, table);
  CHECK(table == std::vector{8, 2, 9});
}

TEST_CASE("the manual's index finds the classes") {
  const Clouds clouds{90, 3};
  const auto labels = candor::symmetric_noise(seq, clouds.truth, 3, {.rate = 0.2});
  CHECK(clouds.accuracy(candor::held_out_probabilities(seq, clouds.points, {labels, 3}, {},
                                                       manual::ManhattanIndex{})) > 0.97);
}

std::string text_of(const fs::path& file) {
  std::ostringstream text;
  text << std::ifstream{file}.rdbuf();
  return text.str();
}

bool has_anchor(const fs::path& page, const std::string& anchor) {
  std::istringstream lines{text_of(page)};
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with('#')) continue;
    std::string name;
    for (const char c : line.substr(line.find(' ') + 1)) {
      const auto byte = static_cast<unsigned char>(c);
      if (c == ' ' || c == '-') name += '-';
      if (std::isalnum(byte) != 0) name += static_cast<char>(std::tolower(byte));
    }
    if (name == anchor) return true;
  }
  return false;
}

TEST_CASE("every page that a header names exists") {
  const fs::path root = CANDOR_SOURCE_DIR;
  for (const auto& entry : fs::recursive_directory_iterator{root / "include"}) {
    const std::string text = entry.is_regular_file() ? text_of(entry.path()) : "";
    for (std::size_t at = 0; (at = text.find("docs/", at)) != std::string::npos; ++at) {
      const std::string name = text.substr(at, text.find(".md", at) + 3 - at);
      CAPTURE(entry.path(), name);
      CHECK(exists(root / name));
    }
  }
}

TEST_CASE("every link leads somewhere, and the README lists every page") {
  const fs::path root = CANDOR_SOURCE_DIR;
  std::vector pages{root / "README.md"};
  for (const auto& entry : fs::recursive_directory_iterator{root / "docs"}) {
    const fs::path& page = entry.path();
    if (page.extension() != ".md") continue;
    CAPTURE(page);
    CHECK(text_of(pages[0]).find('(' + page.lexically_relative(root).generic_string() + ')') !=
          std::string::npos);
    pages.push_back(page);
  }
  const std::regex link{R"(\]\(([\w./-]*)#?([\w-]*)\))"};
  for (const fs::path& page : pages) {
    const std::string text = text_of(page);
    for (std::sregex_iterator at{text.begin(), text.end(), link}; at != std::sregex_iterator{};
         ++at) {
      CAPTURE(page, at->str());
      const fs::path target = at->length(1) > 0 ? page.parent_path() / at->str(1) : page;
      CHECK(exists(target));
      CHECK((at->length(2) == 0 || has_anchor(target, at->str(2))));
    }
  }
}

}  // namespace
}  // namespace test
