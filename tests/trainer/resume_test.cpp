#include <sstream>

#include "trainer/input/data_files.hpp"
#include "trainer/input/input_file.hpp"
#include "trainer/mixed_table.hpp"
#include "trainer/task.hpp"
#include "trainer/training.hpp"

namespace test {
namespace {

/// A log that ends the run at the first epoch's line.
struct Interrupting : std::stringbuf {
 protected:
  int sync() override { return view().find("epoch ") == std::string_view::npos ? 0 : -1; }
};

TEST_CASE_METHOD(Task, "a run that is resumed after each epoch is the unbroken one",
                 "[checkpoint]") {
  const trainer::Dataset data =
      trainer::read_dataset({{60}, path() / "x.npy", path() / "y.npy", path() / "x.npy"});
  for (const char* name : {"auto", "sr", "robust-pll", "pals", "em", "transition-em", "co-teaching",
                           "nlnl", "robust-pll-ensemble", "nl"}) {
    CAPTURE(name);
    const auto run = [&](const trainer::TrainingOptions& options, std::ostream& log) {
      return trainer::train(trainer::find_method(name), data.features, data.labels,
                            data.test_features, options, log);
    };
    const trainer::TrainingOptions resuming{
        .epochs = 4, .checkpoint = path() / name, .resume = true};
    for (int epoch = 1; epoch <= 4; ++epoch) {
      Interrupting buffer;
      std::ostream log{&buffer};
      log.exceptions(std::ios::badbit);
      CHECK_THROWS_AS(run(resuming, log), std::ios::failure);
      CHECK(buffer.str().find("epoch " + std::to_string(epoch) + "/4") != std::string::npos);
    }
    std::ostringstream log;
    const trainer::Outcome resumed = run(resuming, log);
    CHECK(log.str() == "resuming with 4 of 4 epochs done\n");
    const trainer::Outcome unbroken = run({.epochs = 4}, log);
    CHECK(resumed.losses == unbroken.losses);
    CHECK(resumed.curves == unbroken.curves);
    CHECK(std::ranges::equal(resumed.test_predictions, unbroken.test_predictions, {},
                             &trainer::Prediction::confidence, &trainer::Prediction::confidence));
  }
}

TEST_CASE_METHOD(Task, "candor-train --resume survives kill -9", "[checkpoint]") {
  const std::string flags = "--labels y.npy --method pals --epochs 30";
  REQUIRE(train(flags));
  const std::string predictions = read("out/test_predictions.csv");
  const auto losses = summary().at("losses");
  fs::remove_all(path() / "out");
  // Each try lives a little longer, so the kills fall all over the run, however slow the build is.
  const std::string program = std::string{"'" CANDOR_TRAIN "' "} + files + flags + " --resume";
  int kills = 0;
  double seconds = 0.002;
  // In the foreground, timeout waits until the program has died and given up the folder's lock.
  while (!run("timeout", "--foreground -s KILL " + std::to_string(seconds) + ' ' + program)) {
    seconds = 1.02 * seconds + 0.002;
    const std::string errors = read("stderr");
    CAPTURE(errors);
    REQUIRE(errors.find("candor-train:") == std::string::npos);
    REQUIRE(++kills < 500);
  }
  CHECK(kills > 0);
  CHECK(read("out/test_predictions.csv") == predictions);
  CHECK(summary().at("losses") == losses);
  CHECK(std::distance(fs::directory_iterator{path() / "out"}, {}) == 10);
}

/// A table for boosted trees, with three annotators' votes and a file of answers.
struct CrowdTask : Task {
  static constexpr const char* flags =
      "--features table.csv --ignore-column kind --annotations votes.csv --verified answers.csv "
      "--test-features table.csv --epochs 40 --out out --resume";

  CrowdTask() {
    static constexpr std::array kinds{"oak", "elm", "ash"};
    const auto kind = [](int row, bool errs = false) {
      return std::string{kinds.at(static_cast<std::size_t>(row + (errs ? 1 : 0)) % 3)};
    };
    write("table.csv", mixed_table());
    write("votes.csv", lines_of("ann,bob,cy", 240, [&](int i) {
            return kind(i, i % 11 == 0) + ',' + kind(i, i % 4 == 0) + ',' + kind(i, i % 5 < 2);
          }));
    write("answers.csv", lines_of("row,label", 40, [&](int n) {
            return std::to_string(5 * n) + ',' + kind(5 * n);
          }));
  }
};

TEST_CASE_METHOD(CrowdTask, "resuming survives kill -9 with votes, verified rows and trees",
                 "[checkpoint]") {
  const auto results = [&] {
    Texts contents;
    for (const std::string name : {"cleaned.csv", "suspects.csv", "to_review.csv", "verified.csv",
                                   "annotators.csv", "test_predictions.csv", "model.candor"})
      contents.push_back(read("out/" + name));
    return contents;
  };
  REQUIRE(run(CANDOR_TRAIN, flags));
  const Texts unbroken = results();
  fs::remove_all(path() / "out");

  // Each try fits the predictors again, so a kill waits for the line of an epoch.
  write("kill.sh", std::string{"mkfifo log; '" CANDOR_TRAIN "' "} + flags +
                       " >log & exec <log; rm log; grep -q ' epoch '; kill -9 $!; ! wait $!");
  for (int kills = 0; kills < 3; ++kills) REQUIRE(run("sh", "kill.sh"));
  CHECK(!exists(path() / "out/summary.json"));
  REQUIRE(run(CANDOR_TRAIN, flags));
  CHECK(read("stdout").find("resuming with") != std::string::npos);
  CHECK((results() == unbroken));
}

#ifdef CANDOR_TRAIN_WITHOUT_TREES
TEST_CASE_METHOD(CrowdTask, "a stored run with votes, verified rows and trees goes on",
                 "[checkpoint]") {
  fs::create_directory(path() / "out");
  write("out/checkpoint.candor",
        trainer::InputFile{CANDOR_SOURCE_DIR "/tests/trainer/format_2/unfinished.candor.gz"}
            .read_rest(1U << 24U, "a test"));
  REQUIRE(run(CANDOR_TRAIN, flags));
  CHECK(read("stdout").find("epoch 1/") == std::string::npos);
  CHECK(read("stdout").find("epoch 40/") != std::string::npos);
  const Texts predictions = split(read("out/test_predictions.csv"), '\n');
  for (std::size_t i = 0; i < 240; ++i)
    CHECK(split(predictions.at(i + 1), ',').at(1) == std::array{"oak", "elm", "ash"}.at(i % 3));
}
#endif

TEST_CASE_METHOD(Task, "a write that is cut off or fails leaves the last checkpoint",
                 "[checkpoint]") {
  const std::string flags = "--labels y.npy --epochs 2";
  REQUIRE(train(flags));
  const std::string before = read("out/checkpoint.candor");
  const auto with_little_room = [&](const std::string& trap) {
    return run("sh", "-c \"" + trap + "ulimit -c 0; ulimit -f 100; exec '" CANDOR_TRAIN "' " +
                         files + flags + '"');
  };
  // The signal for a file that is too large kills the program in the middle of it.
  CHECK(!with_little_room(""));
  CHECK(std::distance(fs::directory_iterator{path() / "out"}, {}) == 11);
  write("out/checkpoint.candor.mine.part", "");
  CHECK(!with_little_room("trap '' XFSZ; "));
  CHECK(read("stderr") ==
        "candor-train: out/checkpoint.candor: cannot be written: File too large\n");
  CHECK(fs::remove(path() / "out/checkpoint.candor.mine.part"));
  CHECK(std::distance(fs::directory_iterator{path() / "out"}, {}) == 10);
  CHECK((read("out/checkpoint.candor") == before));
}

TEST_CASE_METHOD(Task, "resuming refuses the checkpoint of another run, and keeps it",
                 "[checkpoint]") {
  REQUIRE(train("--labels y.npy --epochs 2 --method pals"));
  const auto refused = [&](const std::string& flags, const char* words) {
    const std::string before = read("out/checkpoint.candor");
    CHECK(!train("--resume " + flags));
    const std::string error = read("stderr");
    CAPTURE(flags, error);
    CHECK(error.find(words) != std::string::npos);
    CHECK((read("out/checkpoint.candor") == before));
  };
  const std::string same = "--labels y.npy --epochs 2 --method pals";
  refused("--labels y.npy --epochs 2", "'--method' is pals, but here it is auto");
  refused("--labels y.npy --epochs 3 --method pals", "'--epochs' is 2, but here it is 3");
  refused("--labels truth.npy --epochs 2 --method pals", "'--labels' is of other data");
  refused(same + " --seed 1", "'--seed' is 0, but here it is 1");
  refused(same + " --rows 100", "'--rows' is 257, but here it is 100");
  refused(same + " --delta 0.3", "'--delta' is not given, but here it is 0.3");
  std::string features = read("x.npy");
  features[features.size() - 5] ^= 1;
  write("x.npy", features);
  refused(same, "'--features' is of other data");
  fs::resize_file(path() / "out/checkpoint.candor", 1000);
  refused(same, "out/checkpoint.candor: the checkpoint is cut short after 1000 bytes");
  CHECK(!run(CANDOR_TRAIN, "--features x.npy --labels y.npy --resume"));
  CHECK(read("stderr") == "candor-train: --resume requires --out\n");
}

}  // namespace
}  // namespace test
