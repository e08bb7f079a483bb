// The suspects, the report and the saved model.

#include <span>

#include "trainer/input/input_file.hpp"
#include "trainer/task.hpp"

namespace test {
namespace {

Index occurrences(const std::string& text, const std::string& part) {
  Index count = 0;
  for (auto at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

/// Thirty rows of each of three classes, of which rows 0 to 2 have the next class's label.
std::string table_of(const std::array<std::string, 3>& names) {
  std::string table = "note,width,height,kind\n";
  for (std::size_t i = 0; i < 90; ++i) {
    table += "<i>" + std::to_string(i) + ',' + std::to_string(1000 * (i % 3 + 1) + i) + ',' +
             std::to_string((i % 3 == 1 ? 90 : 10) + i % 7) + ',' +
             names.at((i < 3 ? i + 1 : i) % 3) + '\n';
  }
  return table;
}

constexpr const char* from_table =
    "--features table.csv --label-column kind --caption-column note --test-features table.csv "
    "--epochs 30 --out out";

TEST_CASE_METHOD(Task, "the suspects are every row, the wrong labels first", "[trainer]") {
  const std::string method = GENERATE("auto", "ce");
  REQUIRE(train("--labels y.npy --epochs 10 --method " + method));
  const Texts lines = split(read("out/suspects.csv"), '\n');
  REQUIRE(lines.size() == rows + 1);
  CHECK(lines.front() == "row,given,suggested,score,verdict,alternative");
  std::vector<bool> seen(rows);
  double last = 1;
  double wrong = 0;
  for (const std::string& line : std::span{lines}.subspan(1)) {
    CAPTURE(method, line);
    const Texts cells = split(line, ',');
    const std::size_t row = std::stoul(cells.at(0));
    const double score = std::stod(cells.at(3));
    seen.at(row) = true;
    CHECK(cells[2] == std::to_string(row % 3));
    CHECK((score > 0.5) == (cells[1] != cells[2]));
    CHECK(line.ends_with(cells[1] != cells[2] ? ",wrong," + cells[2] : ",fine,"));
    CHECK(score <= last);
    last = score;
    wrong += cells[1] != cells[2] ? 1 : 0;
  }
  CHECK(std::ranges::count(seen, true) == rows);
  check_within({summary().at("noise_rate").get<double>()}, {wrong / rows}, 0, 0.01);
  check_close<double>(summary().at("wrong_share").get<double>(), wrong / rows);
  for (const char* file : {"stdout", "out/report.html", "out/summary.json"}) {
    CHECK(occurrences(read(file), "sually too low") == 1);
  }
  CHECK(read("stdout").ends_with("out/suspects.csv has every row's verdict.\n"));
}

TEST_CASE_METHOD(Task, "a class's name stays text in all that is written", "[trainer]") {
  const std::string table = table_of({"=1+1", "<b>x</b>", R"("a,""b")"});
  write("table.csv", table);
  REQUIRE(run(CANDOR_TRAIN, from_table));
  const std::string suspects = read("out/suspects.csv");
  CHECK(occurrences(suspects, "\n0,<b>x</b>,'=1+1,") == 1);
  CHECK(occurrences(suspects, "\n2,'=1+1,\"a,\"\"b\",") == 1);
  CHECK(occurrences(suspects + read("out/test_predictions.csv"), ",=") == 0);
  CHECK(summary().at("class_names") == Texts{"<b>x</b>", "=1+1", "a,\"b"});
  const std::string page = read("out/report.html");
  CHECK(occurrences(page, "<b>x") + occurrences(page, "<i>") + occurrences(page, "a,\"b") == 0);
  CHECK(occurrences(page, "&#60;b&#62;x&#60;/b&#62;") > 0);
  CHECK(occurrences(page, R"("caption":"\u003ci>2")") == 1);
  CHECK(read("table.csv") == table);
}

TEST_CASE_METHOD(Task, "the report needs no other file, and shows images", "[trainer]") {
  write("images.npy", npy("|u1", "257, 4, 5", std::string(std::size_t{rows} * 20, 9)));
  REQUIRE(train("--labels y.npy --epochs 2 --pictures images.npy"));
  const std::string page = read("out/report.html");
  CHECK(occurrences(page, R"("picture":"data:image/png;base64,iVBORw0KGgo)") ==
        occurrences(page, R"("given":)"));
  CHECK(occurrences(page, R"("picture":)") >= 200);
  CHECK(occurrences(page, "src=") + occurrences(page, "href=") + occurrences(page, "http:") +
            occurrences(page, "https:") ==
        0);
  // The histogram, and the curves of the loss, the memorisation and the trust.
  CHECK(occurrences(page, "<svg") == 4);
  CHECK(occurrences(page, R"(<table class="heat")") == 1);
}

TEST_CASE_METHOD(Task, "a saved model predicts what the trained one did", "[trainer]") {
  const std::string method =
      GENERATE("auto", "consensus", "sr", "robust-pll-ensemble", "em", "co-teaching");
  CAPTURE(method);
  write("table.csv", table_of({"ant", "bee", "cow"}));
  REQUIRE(run(CANDOR_TRAIN, from_table + (" --method " + method)));
  const std::string predict = "--model out/model.candor --test-features table.csv";
  REQUIRE(run(CANDOR_TRAIN, predict));
  CHECK(read("stdout") == read("out/test_predictions.csv"));
  REQUIRE(run(CANDOR_TRAIN, predict + " --label-column kind --out new"));
  CHECK(read("new/predictions.csv") == read("out/test_predictions.csv"));
  CHECK(read("stdout").starts_with("test accuracy "));
}

struct StoredRun : Task {
  StoredRun() {
    write("new.csv", "height,width\n12,3040\n93,2050\n15,1020\n");
    fs::create_directory(path() / "out");
  }

  static std::string stored(const std::string& name) {
    return CANDOR_SOURCE_DIR "/tests/trainer/" + name + ".candor.gz";
  }

  /// With `stray`, the table has a cell whose tail the scaling of format 2 would draw in.
  [[nodiscard]] bool resume(const std::string& name, bool stray, const std::string& flags) const {
    write("table.csv", table_of({"ant", "bee", "cow"}) + (stray ? "x,2010,-9999,bee\n" : ""));
    if (!name.empty()) {
      write("out/checkpoint.candor",
            trainer::InputFile{stored(name)}.read_rest(1U << 24U, "a test"));
    }
    return run(CANDOR_TRAIN,
               "--features table.csv --label-column kind --caption-column note --epochs 30 "
               "--test-features new.csv --out out --resume " +
                   flags);
  }

  /// The confidences in a file of predictions, whose labels must be those expected.
  [[nodiscard]] std::vector<double> confidences(const std::string& file,
                                                const Texts& expected = {"cow", "bee",
                                                                         "ant"}) const {
    const Texts lines = split(read(file), '\n');
    Texts labels;
    std::vector<double> found;
    for (const std::string& line : std::span{lines}.subspan(1)) {
      labels.push_back(split(line, ',').at(1));
      found.push_back(std::stod(split(line, ',').at(2)));
    }
    CHECK(labels == expected);
    return found;
  }
};

TEST_CASE_METHOD(StoredRun, "a model and a checkpoint of format 1 predict as before",
                 "[checkpoint]") {
  const std::vector before{0.753928, 0.815618, 0.611595};
  REQUIRE(run(CANDOR_TRAIN, "--test-features new.csv --model '" + stored("format_1/model") + "'"));
  check_close<float>(confidences("stdout"), before);
  REQUIRE(resume("format_1/checkpoint", false, "--method consensus"));
  CHECK(read("stdout").find("epoch 1/") == std::string::npos);
  check_close<float>(confidences("out/test_predictions.csv"), before);
  REQUIRE(resume("format_1/checkpoint", false, ""));
  CHECK(confidences("out/test_predictions.csv").size() == 3);
}

TEST_CASE_METHOD(StoredRun, "a run of format 1 trains on with the scaling that it had",
                 "[checkpoint]") {
  REQUIRE(resume("format_1/unfinished", true, ""));
  CHECK(read("stdout").find("epoch 1/") == std::string::npos);
  CHECK(read("stdout").find("epoch 30/") != std::string::npos);
  const std::vector<double> first = confidences("out/test_predictions.csv");
  // The checkpoint that it has written keeps that scaling too.
  REQUIRE(resume("", true, ""));
  CHECK(confidences("out/test_predictions.csv") == first);
}

TEST_CASE_METHOD(StoredRun, "a model and a checkpoint of format 2 open", "[checkpoint]") {
  REQUIRE(run(CANDOR_TRAIN, "--test-features new.csv --model '" + stored("format_2/model") + "'"));
  check_close<float>(confidences("stdout"), {0.995347, 0.974581, 0.990092});
  REQUIRE(resume("format_2/checkpoint", true, "--method consensus"));
  CHECK(read("stdout").find("epoch 1/") == std::string::npos);
  check_close<float>(confidences("out/test_predictions.csv", {"cow", "ant", "ant"}),
                     {0.603314, 0.395129, 0.661042});
}

TEST_CASE_METHOD(Task, "auto predicts with what helps, and consensus with the network",
                 "[trainer]") {
  // Squares of a checkerboard, and two stray cells. Mixup blurs them for a network.
  std::string table = "x,y,kind\n-9999,1,a\n1,-9999,b\n";
  candor::Random random{3};
  for (int i = 0; i < 800; ++i) {
    const double x = 4 * random.uniform();
    const double y = 4 * random.uniform();
    table += std::to_string(x) + ',' + std::to_string(y) +
             ((static_cast<int>(x) + static_cast<int>(y)) % 2 == 0 ? ",a\n" : ",b\n");
  }
  write("table.csv", table);
  const std::string flags =
      "--features table.csv --label-column kind --test-features table.csv --epochs 5 --out out";
  REQUIRE(run(CANDOR_TRAIN, flags));
  CHECK(summary().at("test_accuracy") > 0.92);
  CHECK(summary().at("network_share") < 0.7);
  CHECK(summary().at("wrong_share") < 0.01);
  CHECK(occurrences(read("stdout"), "ridge and a kernel model") == 1);
  REQUIRE(run(CANDOR_TRAIN, flags + " --method consensus"));
  CHECK(summary().at("network_share") == 1);
  CHECK(summary().at("test_accuracy") < 0.8);
  CHECK(occurrences(read("stdout"), "The network predicts new rows.") == 1);
}

TEST_CASE_METHOD(Task, "a result never replaces an input", "[trainer]") {
  fs::create_directory(path() / "out");
  write("out/suspects.csv", read("y.npy"));
  fs::create_symlink("out/suspects.csv", path() / "link");
  CHECK(!train("--labels link"));
  CHECK(read("stderr").find("link: is an input, but a result would replace it") !=
        std::string::npos);
  CHECK((read("out/suspects.csv") == read("y.npy")));
}

TEST_CASE_METHOD(Task, "thousands of classes get their suspects, and a review", "[trainer]") {
  constexpr int classes = 2001;
  std::string table = "a,b,c,d,e,f,g,h,kind\n";
  for (int i = 0; i < 4 * classes; ++i) {
    candor::Random centre{1, i % classes};
    candor::Random own{2, i};
    for (int j = 0; j < 8; ++j)
      table += std::to_string(centre.normal() + 0.15 * own.normal()) + ',';
    table += std::to_string(i < 400 ? (i + 1000) % classes : i % classes) + '\n';
  }
  write("table.csv", table);
  write("answers.csv", "row,label\n0,0\n1,1001\n");
  const std::string method = GENERATE("auto --verified answers.csv", "ce");
  REQUIRE(run(CANDOR_TRAIN,
              "--features table.csv --label-column kind --epochs 2 --out out --method " + method));
  std::istringstream suspects{read("out/suspects.csv")};
  std::string line;
  std::getline(suspects, line);
  int found = 0;
  for (int n = 0; n < 400 && std::getline(suspects, line); ++n)
    found += std::stoi(line) < 400 ? 1 : 0;
  CHECK(found > 340);
  CHECK(read("out/summary.json").find("transition_matrix") == std::string::npos);
  CHECK(read("out/report.html").find("of the 2001 classes.</p>") != std::string::npos);
}

TEST_CASE_METHOD(Task, "a huge set among many classes is refused at once, or goes without an audit",
                 "[trainer]") {
  std::string table = "x,kind\n0,0";
  for (int i = 1; i < 1500; ++i) table += '|' + std::to_string(i);
  for (int i = 0; i < 2001; ++i) table += '\n' + std::to_string(i % 9) + ',' + std::to_string(i);
  write("table.csv", table);
  const std::string flags = "--features table.csv --label-column kind --epochs 1 --out out";
  CHECK(!run(CANDOR_TRAIN, flags));
  CHECK(read("stderr").find("a row has 1500 of the 2001 classes") != std::string::npos);
  write("out/suspects.csv", "of an earlier run");
  REQUIRE(run(CANDOR_TRAIN, flags + " --method cc"));
  CHECK(read("stdout").find("warning: There are no suspects") != std::string::npos);
  CHECK(!exists(path() / "out/suspects.csv"));
}

}  // namespace
}  // namespace test
