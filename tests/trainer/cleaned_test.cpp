// From a table to the cleaned one, as a user runs it.

#include <regex>
#include <span>

#include "trainer/data/column_table.hpp"
#include "trainer/data/dataset_builder.hpp"
#include "trainer/mixed_table.hpp"
#include "trainer/output/cleaned.hpp"
#include "trainer/output/folder_lock.hpp"
#include "trainer/output/report.hpp"
#include "trainer/pipeline.hpp"
#include "trainer/progress.hpp"
#include "trainer/task.hpp"

namespace test {
namespace {

struct MixedTable : Task {
  MixedTable() { write("table.csv", mixed_table()); }

  [[nodiscard]] bool clean(const std::string& flags = "",
                           const std::string& table = "table.csv") const {
    return run(CANDOR_TRAIN,
               "--features " + table + " --label-column kind --epochs 2 --out out " + flags);
  }

  [[nodiscard]] Texts lines(const std::string& name) const { return split(read(name), '\n'); }
  [[nodiscard]] bool says(const std::string& words) const {
    return (read("stdout") + read("stderr")).find(words) != std::string::npos;
  }
};

TEST_CASE_METHOD(MixedTable, "the cleaned table changes only wrong and verified labels",
                 "[trainer]") {
  // Row 20 has no label but its answer.
  const std::string table = std::regex_replace(mixed_table(), std::regex{"(T-1140.*)ash"}, "$1n.d");
  write("table.csv", table);
  write("answers.csv", "tag,label\nT-1140,ash\n");
  REQUIRE(clean("--verified answers.csv --rows 239 --unlabelled 'n.d' --test-features table.csv"));
  CHECK(
      says("\n  numbers: girth (24 gaps)\n  booleans: healthy\n  dates: seen\n  categories: site "
           "(6 values)\n  texts: remark ("));
  CHECK(says("labels that are changed in cleaned.csv: 13"));
  CHECK(read("table.csv") == table);
  const Texts before = lines("table.csv");
  const Texts after = lines("out/cleaned.csv");
  REQUIRE(after.size() == before.size());
  CHECK(after.front() ==
        before.front() + ",candor_given,candor_suggested,candor_verdict,candor_score");
  CHECK(after.back() == before.back() + ",ash,,,");
  for (std::size_t i = 0; i < 239; ++i) {
    const std::string& line = before[i + 1];
    const std::string truth = std::array{"oak", "elm", "ash"}.at(i % 3);
    const std::string given = line.substr(line.size() - 3);
    CAPTURE(after[i + 1]);
    std::string start = line.substr(0, line.size() - 3);
    for (const std::string& cell : {truth, given, truth}) (start += cell) += ',';
    CHECK(after[i + 1].starts_with(start + (i < 12 ? "wrong," : "fine,0.")));
  }
  for (const char* name : {"suspects.csv", "to_review.csv", "verified.csv", "test_predictions.csv",
                           "duplicates.csv", "report.html"}) {
    CAPTURE(name);
    CHECK(read(std::string{"out/"} + name)
              .find(name == std::string{"to_review.csv"} ? "\n7,T-1049," : "T-1140") !=
          std::string::npos);
  }

  // A later run takes none of the new columns for features, and keeps them.
  const auto features = summary().at("features");
  fs::rename(path() / "out/cleaned.csv", path() / "again.csv");
  REQUIRE(clean("--rows 239", "again.csv"));
  CHECK(summary().at("features") == features);
  CHECK(lines("out/cleaned.csv").front() ==
        after.front() + ",candor_given_2,candor_suggested_2,candor_verdict_2,candor_score_2");
}

TEST_CASE_METHOD(MixedTable, "a cell comes back as it was, but for a formula's apostrophe",
                 "[trainer]") {
  const Texts cells{
      "  padded ", "\"two\r\nlines; \"\"quoted\"\"\"", "-1,50", "+7", "0010", "=1+1", "@sum", "-x"};
  write("table.csv", "\xef\xbb\xbf" + lines_of("=note;x;kind", 40, [&](int i) {
                       return (i < std::ssize(cells) ? VectorView{cells}[i] : "") +
                              (i % 2 == 0 ? ";-0,5;a" : ";1,5;b");
                     }));
  for (const bool raw : {false, true}) {
    REQUIRE(clean(std::string{"--ignore-column 1"} + (raw ? " --raw-cells" : "")));
    CHECK(says("got an apostrophe: 4;") == !raw);
    const std::string cleaned = read("out/cleaned.csv");
    const std::string mark = raw ? "" : "'";
    CHECK(cleaned.starts_with("\xef\xbb\xbf" + mark + "=note;x;kind;candor_given;"));
    for (std::size_t i = 0; i < cells.size(); ++i) {
      CAPTURE(cells[i]);
      CHECK(cleaned.find('\n' + (i < 5 ? "" : mark) + cells[i] +
                         (i % 2 == 0 ? ";-0,5;a;a;a;fine;0," : ";1,5;b;b;b;fine;0,")) !=
            std::string::npos);
    }
  }
}

TEST_CASE_METHOD(MixedTable, "labels of another file, or of several columns, are cleaned too",
                 "[trainer]") {
  REQUIRE(train("--labels y.npy --epochs 1"));
  CHECK(lines("out/cleaned.csv")
            .front()
            .starts_with("column_1,column_2,column_3,column_4,label,candor_given,"));
  write("few.csv", "0\n1\n0\n1\n");
  REQUIRE(train("--labels few.csv --rows 4 --epochs 1"));
  CHECK(lines("out/cleaned.csv").at(rows).ends_with(",5,,,,,"));
  REQUIRE(train("--labels sets.npy --epochs 1"));
  CHECK(lines("out/cleaned.csv").front().find(",column_7,candor_label,candor_given,") !=
        std::string::npos);
}

TEST_CASE_METHOD(MixedTable, "copies with other labels, and test rows among them, are listed",
                 "[trainer]") {
  const Texts table = lines("table.csv");
  const auto changed = [&](std::size_t row, const char* pattern, const char* replacement) {
    return std::regex_replace(table[row + 1], std::regex{pattern}, replacement).replace(0, 1, "U") +
           '\n';
  };
  write("table.csv", mixed_table() + changed(30, "north(.*)oak$", "NORTH$1elm") +
                         changed(33, "[.]5(.*)oak$", ".51$1ash") + changed(36, "T", "U"));
  write("new.csv", table[0] + '\n' + changed(40, "2,", "2,") + changed(41, "[.]5", "0.5"));
  REQUIRE(clean("--test-features new.csv"));
  CHECK(lines("out/duplicates.csv") ==
        Texts{"set,kind,table,row,label,tag", "1,copy,training,30,oak,T-1210",
              "1,copy,training,240,elm,U-1210", "2,near copy,training,33,oak,T-1231",
              "2,near copy,training,241,ash,U-1231", "3,copy,training,40,elm,T-1040",
              "3,copy,test,0,elm,U-1040"});
}

TEST_CASE_METHOD(MixedTable, "rows of one group do not vouch for each other", "[trainer]") {
  // Each ward has a place of its own in its class's cloud, and the first has the wrong label.
  candor::Random random{4};
  std::array<double, 3> place{};
  write("table.csv", lines_of("ward,a,b,c,kind", 900, [&](int i) {
          if (i % 30 == 0)
            place = {i / 30 % 2 * 8 + random.normal(), 3 * random.normal(), 3 * random.normal()};
          std::string line = "w" + std::to_string(i / 30);
          for (const double x : place) line += ',' + std::to_string(x + 0.1 * random.normal());
          return line + (i / 30 % 2 == 1 || i < 30 ? ",b" : ",a");
        }));
  const auto doubted = [&](const std::string& flag) {
    REQUIRE(clean(flag + " ward"));
    const Texts all = lines("out/cleaned.csv");
    return std::ranges::count_if(std::span{all}.subspan(1, 30),
                                 [](const auto& line) { return line.find("fine") == line.npos; });
  };
  CHECK(doubted("--ignore-column") == 0);
  CHECK(doubted("--group-column") == 30);

  // Rounded to one column, every ward has copies of some other's rows. The wards must stay apart.
  write("table.csv", lines_of("ward,a,kind", 300, [&](int i) {
          return "w" + std::to_string(i / 30) + ',' +
                 std::to_string(std::round(100 * (i % 2 * 8 + random.normal())) / 100) +
                 ((i % 2 == 1) == (i >= 9) ? ",b" : ",a");
        }));
  CHECK(doubted("--group-column") == 9);
}

TEST_CASE_METHOD(MixedTable, "a folder in use, or with a table of the user's, is refused",
                 "[trainer]") {
  {
    const trainer::FolderLock lock{path() / "out"};
    CHECK(!clean());
    CHECK(says("out: is in use by another run"));
  }
  CHECK(!fs::exists(path() / "out"));
  REQUIRE(clean());
  write("out/cleaned.csv", "my,own\n");
  CHECK(!clean());
  CHECK(says("cleaned.csv: is not an earlier run's"));
  CHECK(read("out/cleaned.csv") == "my,own\n");
}

#ifdef CANDOR_TRAIN_WITHOUT_TREES
TEST_CASE_METHOD(MixedTable, "a model keeps its trees, and a build without them says so",
                 "[trainer]") {
  // Steps that only trees draw sharply.
  candor::Random random{5};
  write("table.csv", lines_of("a,b,site,kind", 600, [&](int i) {
          const Index a = random.below(60);
          return std::to_string(a) + ',' + std::to_string(random.normal()) +
                 (i % 7 < 3 ? ",fen," : ",moor,") + (a / 5 % 2 == 0 ? "x" : "y");
        }));
  REQUIRE(clean("--test-features table.csv"));
  CHECK(summary().at("boosted_trees") == true);
  const std::string predict = "--model out/model.candor --test-features table.csv";
  REQUIRE(run(CANDOR_TRAIN, predict));
  CHECK((read("stdout") == read("out/test_predictions.csv")));
  CHECK(!run(CANDOR_TRAIN_WITHOUT_TREES, predict));
  CHECK(
      says("model.candor: is no usable model: it has boosted trees, but this program was built "
           "without XGBoost"));
  REQUIRE(run(CANDOR_TRAIN_WITHOUT_TREES, "--features table.csv --label-column kind --epochs 1"));
  CHECK(says(
      "note: boosted trees would help on this table, but this program was built without XGBoost"));
}

TEST_CASE_METHOD(MixedTable, "a model of format 3 predicts as it did", "[checkpoint]") {
  write("new.csv",
        "remark,site,seen,healthy,girth,tag\nacorns,north,2022-11-11,yes,30 cm,A\nkeys,,5 Oct "
        "2030,maybe,,B\n,coast,,no,50,C\n");
  REQUIRE(run(CANDOR_TRAIN, "--test-features new.csv --model '" CANDOR_SOURCE_DIR
                            "/tests/trainer/format_3/model.candor.gz'"));
  const Texts found = lines("stdout");
  REQUIRE(found.size() == 4);
  std::string labels;
  std::vector<double> confidences;
  for (const std::string& line : std::span{found}.subspan(1)) {
    const Texts cells = split(line, ',');
    labels += cells.at(1) + cells.at(3);
    confidences.push_back(std::stod(cells.at(2)));
  }
  CHECK(labels == "oakAashBashC");
  check_close<float>(confidences, {0.999985, 0.9999, 0.388084});
}
#endif

TEST_CASE_METHOD(Task, "a rare spelling in another case is the same class", "[trainer]") {
  const auto classes_with = [&](const std::string& usual, const std::string& other, int every) {
    write("table.csv", lines_of("size,kind", 60, [&](int i) {
            const std::string& even = i % every == 0 ? other : usual;
            return std::to_string(i % 2 * 50 + i % 7) + ',' + (i % 2 == 1 ? "elm" : even);
          }));
    REQUIRE(run(CANDOR_TRAIN, "--features table.csv --label-column kind --epochs 1 --out out"));
    return summary().at("class_names").get<Texts>();
  };
  CHECK(classes_with("Oak", "OAK", 20) == Texts{"Oak", "elm"});
  CHECK(read("stdout").find("unlabelled") == std::string::npos);
  CHECK(read("stdout").find("'OAK' differs from a far commoner label") != std::string::npos);
  CHECK(split(read("out/cleaned.csv"), '\n').at(1).starts_with("0,Oak,OAK,Oak,"));
  CHECK(classes_with("Oak", "OAK", 4) == Texts{"OAK", "Oak", "elm"});
  CHECK(classes_with("да", "ДА", 20) == Texts{"elm", "ДА", "да"});
}

TEST_CASE_METHOD(Task, "the rows to review show their cells, and a caption may be a feature",
                 "[trainer]") {
  write("table.csv", mixed_table());
  const std::string flags = "--features table.csv --label-column kind --epochs 1 --out out";
  REQUIRE(run(CANDOR_TRAIN, flags));
  const auto features = summary().at("features");
  CHECK(read("out/to_review.csv").find(",\"girth: NA | healthy: no | seen: ") != std::string::npos);
  REQUIRE(run(CANDOR_TRAIN, flags + " --caption-column remark"));
  CHECK(summary().at("features") < features);
  CHECK(read("stdout").find("the caption 'remark' is only shown") != std::string::npos);
  REQUIRE(run(CANDOR_TRAIN, flags + " --caption-column remark --text-column remark"));
  CHECK(summary().at("features") == features);
}

TEST_CASE_METHOD(Task,
                 "a table with semicolons gets such a list to review, and has no line of sums",
                 "[trainer]") {
  const std::string table = lines_of("name;size;kind", 40, [](int i) {
    return "a, b;" + std::to_string(i % 2 * 10) + ",5;" + (i % 2 == 0 ? "oak" : "elm");
  });
  const std::string flags = "--features table.csv --label-column kind --epochs 1 --out out";
  write("table.csv", table);
  REQUIRE(run(CANDOR_TRAIN, flags));
  Texts list = split(read("out/to_review.csv"), '\n');
  CHECK(list.at(0) == "row;given;suggested;score;alternative;caption;answer");
  CHECK(list.at(1).find(";\"name: a, b | size: ") != std::string::npos);
  write("out/to_review.csv", list.at(0) + '\n' + list.at(1) + "oak\n");
  REQUIRE(run(CANDOR_TRAIN, flags));
  CHECK(summary().at("verified_rows") == 1);
  write("table.csv", table + "Summe;220;\n");
  CHECK(!run(CANDOR_TRAIN, flags));
  CHECK(read("stderr").find("line 42 has the sums of its columns") != std::string::npos);
}

TEST_CASE_METHOD(Task, "a counter that has moved on does not spoil new rows", "[trainer]") {
  const auto table = [](int first) {
    return lines_of("customer,size,kind", 300, [=](int i) {
      return std::to_string(first + i / 3) + ',' + std::to_string(i % 2 * 10 + i % 7) +
             (i % 2 == 0 ? ",oak" : ",elm");
    });
  };
  write("table.csv", table(1000));
  write("later.csv", table(3000));
  const std::string flags =
      "--features table.csv --label-column kind --number-column customer --test-features later.csv "
      "--method ce --epochs 30 --out out";
  REQUIRE(run(CANDOR_TRAIN, flags));
  CHECK(summary().at("test_accuracy") > 0.95);
  write("later.csv", table(90'000));
  CHECK(!run(CANDOR_TRAIN, flags));
  CHECK(read("stderr").find("The farthest is 'customer'") != std::string::npos);
}

TEST_CASE("the pipeline takes columns in memory", "[trainer]") {
  std::vector<double> sizes;
  Texts sites;
  Texts kinds;
  for (int i = 0; i < 90; ++i) {
    sizes.push_back(i % 9 == 0 ? nan : i % 2 + i / 200.0);
    sites.emplace_back(i % 2 == 0 ? "fen" : "moor");
    kinds.emplace_back((i % 2 == 0) == (i % 23 != 1) ? "oak" : "elm");
  }
  const auto table = std::make_shared<trainer::ColumnTable>(
      "frame", Texts{"size", "site", "kind"},
      std::vector<trainer::ColumnTable::Cells>{VectorView<const double>{sizes}, sites, kinds});
  trainer::DatasetBuilder builder{table, {.label_column = "kind", .centred = true}};
  builder.take_labels(table);
  const trainer::Dataset data = std::move(builder).finish();
  std::ostringstream log;
  const auto [labels, outcome, findings] =
      run_pipeline(data, trainer::find_method("auto"), {.epochs = 2}, log);
  std::ostringstream csv;
  CHECK(write_cleaned(csv, data, findings.audit.value_or(candor::LabelAudit{}), false)
            .changed_labels == 4);
  CHECK(split(csv.str(), '\n').at(2).starts_with("1.005,moor,elm,oak,elm,wrong,"));
  CHECK(report_html(data, outcome, findings).find("size (10 gaps)") != std::string::npos);
  check_refused<std::runtime_error>(
      [&] { return trainer::ColumnTable{"frame", {}, {sites, Texts{"one"}}}; },
      "frame: column 1 has 1 cells, but the first has 90");
}

TEST_CASE("a long phase shows its share and the time left", "[trainer]") {
  std::ostringstream log;
  const auto quiet = trainer::progress_of("quick", log, std::chrono::hours{1});
  const auto loud = trainer::progress_of("slow", log, {});
  for (const double share : {0.0, 0.5, 1.0}) {
    quiet(share);
    loud(share);
  }
  CHECK(std::regex_match(log.str(), std::regex{"slow  50%  about [0-9]+ s left\n"}));
  CHECK(trainer::time_left(170) == "about 3 min left");
}

}  // namespace
}  // namespace test
