#include <filesystem>
#include <fstream>

#include "checkpoint/records.hpp"
#include "checkpoint/subjects.hpp"

namespace test {
namespace {

using candor::CheckpointError;

void check_kept(const Subject& subject, const std::string& file, std::string_view words) {
  const std::string before = subject.save();
  check_refused<CheckpointError>([&] { subject.load(file); }, words);
  CHECK(subject.save() == before);
}

TEST_CASE("two epochs, a checkpoint and two more are four straight") {
  // The file's seed is the one that counts.
  const auto fresh = Pupils{.seed = 77}.all_subjects();
  for (const auto& entry : Pupils::trained(Pupils{}.all_subjects())) {
    CAPTURE(entry.first);
    const Subject& unbroken = entry.second;
    const Subject& resumed = fresh.at(entry.first);
    resumed.load(unbroken.save());
    CHECK(resumed.step() == unbroken.step());
    for (const Index epoch : {2, 3}) CHECK(resumed.epoch(epoch) == unbroken.epoch(epoch));
    CHECK(resumed.save() == unbroken.save());
  }
}

TEST_CASE("a checkpoint may be taken within an epoch, or within the pass before it") {
  for (const std::string name : trained_methods) {
    CAPTURE(name);
    const Lesson lesson = small_lesson(name);
    check_same(train_on_cpu(name, lesson, true), train_on_cpu(name, lesson), true);
  }
}

TEST_CASE("a checkpoint from before the first epoch undoes all training") {
  const auto fresh = Pupils{}.subjects();
  for (const auto& entry : Pupils{}.trained()) {
    CAPTURE(entry.first);
    entry.second.load(fresh.at(entry.first).save());
    CHECK(entry.second.save() == fresh.at(entry.first).save());
    CHECK(entry.second.epoch(0) == fresh.at(entry.first).epoch(0));
  }
}

std::filesystem::path fixture(const std::string& name, int format) {
  return std::filesystem::path{CANDOR_SOURCE_DIR} / "tests/checkpoint" /
         ("format_" + std::to_string(format)) / (name + ".candor");
}

std::string bytes_in(const std::filesystem::path& path) {
  std::ostringstream file;
  file << std::ifstream{path, std::ios::binary}.rdbuf();
  return file.str();
}

TEST_CASE("each policy's newest file opens, whole") {
  const auto fresh = Pupils{.seed = 77}.subjects();
  for (const auto& entry : Pupils{}.trained()) {
    CAPTURE(entry.first);
    const std::string file =
        bytes_in(fixture(entry.first, exists(fixture(entry.first, 2)) ? 2 : 1));
    const Subject& opened = fresh.at(entry.first);
    opened.load(file);
    CHECK(opened.save() == file_of(records_of(file)));
    check_close<float>(opened.step(), entry.second.step());
    check_close<float>(opened.epoch(2), entry.second.epoch(2));
  }
}

TEST_CASE("a Consensus with shortlists, or with votes and verified rows, opens whole") {
  for (const auto& entry : Pupils{.seed = 77}.fitted_subjects()) {
    CAPTURE(entry.first);
    const std::string file = bytes_in(fixture(entry.first, 2));
    entry.second.load(file);
    CHECK(entry.second.save() == file);
    CHECK(std::ranges::all_of(entry.second.epoch(2), [](double x) { return std::isfinite(x); }));
  }
}

TEST_CASE("a Consensus of format 1 opens whole, and goes on without validation rows") {
  const std::string file = bytes_in(fixture("consensus", 1));
  const Subject opened = Pupils{.seed = 77}.subjects().at("consensus");
  opened.load(file);
  std::vector<Record> records = records_of(opened.save());
  CHECK(std::erase_if(records, [](const Record& record) {
          return record.name.starts_with("updater/validation/") && record.rows <= 1;
        }) == 3);
  CHECK(file_of(records, 1) == file);
  CHECK(std::ranges::all_of(opened.epoch(2), [](double x) { return std::isfinite(x); }));
}

TEST_CASE("write the files of policies whose records have changed", "[.fixtures]") {
  const auto names = [](const std::string& file) {
    std::vector<std::string> found;
    for (const Record& record : records_of(file)) found.push_back(record.name);
    return found;
  };
  for (const auto& [name, subject] : Pupils::trained(Pupils{}.all_subjects())) {
    if (exists(fixture(name, 2)) ||
        (exists(fixture(name, 1)) && names(bytes_in(fixture(name, 1))) == names(subject.save()))) {
      continue;
    }
    REQUIRE(std::ofstream{fixture(name, 2), std::ios::binary} << subject.save());
  }
}

TEST_CASE("the bytes are as documented") {
  CHECK(crc32("123456789") == 0xcbf43926);
  const auto text = [](const char* name, const std::string& value) {
    return Record{name, 't', 1, value.size(), 1, value};
  };
  const auto number = [](const char* name, std::uint64_t value) {
    return Record{name, 'i', 8, 1, 1, little_endian(value, 8)};
  };
  std::string sets;
  for (const std::uint64_t x : {2U, 0U, 2U, 1U, 1U}) sets += little_endian(x, 4);
  const std::string half = little_endian(0x3f000000, 4);
  CHECK(saved(candor::Proden{Matrix<int>{{1, 0, 1}, {0, 1, 0}}}) ==
        file_of({text("policy", "Proden"),
                 number("samples", 2),
                 number("classes", 3),
                 {"given", 'u', 4, 1, 1, little_endian(crc32(sets), 4)},
                 {"weights", 'f', 4, 3, 1, half + half + little_endian(0x3f800000, 4)}}));
}

TEST_CASE("any byte changed and any end cut off is refused, and changes nothing") {
  const std::string name = GENERATE("co_teaching", "pals");
  const std::string good = Pupils{}.trained().at(name).save();
  const Subject subject = Pupils{}.subjects().at(name);
  for (std::size_t at = 0; at < good.size(); ++at) {
    CAPTURE(name, at);
    std::string bad = good;
    bad[at] = static_cast<char>(bad[at] ^ (1 << (at % 8)));
    check_kept(subject, bad, at < 8 ? "does not begin as Candor's do" : "is damaged");
    check_kept(subject, good.substr(0, at), "cut short after " + std::to_string(at) + " bytes");
  }
}

TEST_CASE("a newer format, and a size that the file does not have") {
  const Subject subject = Pupils{}.subjects().at("proden");
  std::vector<Record> records = records_of(subject.save());
  check_kept(subject, file_of(records, 3), "has the format 3, and needs a newer Candor");
  records.back().rows = 1'000'000'000'000;
  check_kept(subject, file_of(records), "cut short");
  records.back().columns = 1'000'000'000'000;
  check_kept(subject, file_of(records), "is damaged");
}

TEST_CASE("the checkpoint of another policy is refused") {
  const auto all = Pupils{}.trained();
  for (const auto& from : all) {
    for (const auto& to : Pupils{}.subjects()) {
      CAPTURE(from.first, to.first);
      if (from.first != to.first) check_kept(to.second, from.second.save(), "does not fit");
    }
  }
  check_kept(all.at("proden"), all.at("redistribution").save(),
             "'updater/policy' is Redistribution, but here it is Proden");
  check_kept(all.at("proden"), all.at("proden_double").save(),
             "'updater/weights' has the type f8, but here it has f4");
  check_kept(all.at("pls_prior"), all.at("pls_prior_compact").save(), "another kept_classes");
}

TEST_CASE("the checkpoint of another data set is refused") {
  const auto refused = [files = Pupils{}.trained()](const Pupils& others, const char* words) {
    for (const auto& entry : others.subjects()) {
      CAPTURE(entry.first);
      check_kept(entry.second, files.at(entry.first).save(), words);
    }
  };
  refused({.labels = {0, 1, 2, 0, 1}}, "samples' is 6, but here it is 5");
  refused({.classes = 8}, "classes' is 7, but here it is 8");
  refused({.labels = {1, 0, 2, 0, 1, 6}},
          "given' is of other data, or of the same in another order");
}

/// Ways to spoil a record that its checksums do not show.
std::vector<Record> forgeries(const Record& record) {
  std::vector<Record> all(6, record);
  all[0].name += "s\n";
  all[1].kind = 'x';
  all[2].rows += 1;
  all[2].entries.append(record.columns * record.entry_bytes, 0);
  all[3].columns = 0;
  all[3].entries.clear();
  // Large numbers, and negative ones.
  all[4].entries.assign(record.entries.size(), '\x7e');
  all[5].entries.assign(record.entries.size(), '\xfe');
  return all;
}

TEST_CASE("a forged record is refused, or else is safe to train on") {
  const auto fresh = Pupils{}.subjects();
  for (const auto& entry : Pupils{}.trained()) {
    const Subject& subject = fresh.at(entry.first);
    const std::string start = subject.save();
    const std::vector<Record> good = records_of(entry.second.save());
    for (std::size_t n = 0; n < good.size(); ++n) {
      int way = 0;
      for (const Record& forged : forgeries(good[n])) {
        CAPTURE(entry.first, good[n].name, way);
        std::vector<Record> records = good;
        records[n] = forged;
        subject.load(start);
        try {
          subject.load(file_of(records));
          CHECK(way >= 4);
          CHECK(subject.step().size() == std::size_t{2} * 6 * 7);
          CHECK(subject.epoch(3).size() == std::size_t{2} * 6 * 7);
        } catch (const CheckpointError& error) {
          CHECK(std::string_view{error.what()}.find('\n') == std::string_view::npos);
          CHECK(subject.save() == start);
        }
        ++way;
      }
    }
  }
}

/// A user's own: a method, with the rest of a training run.
struct Run {
  candor::Supervisor<candor::CrossEntropy, candor::Proden<>> method =
      candor::proden(Pupils{}.sets());
  Matrix<float> weights{2, 3};
  std::vector<double> losses{};
  std::string note{};

  void save(const auto& executor, candor::CheckpointWriter& out) const {
    out.save(executor, "method", method);
    out.write("weights", weights.view().transposed());
    out.write("losses", losses);
    out.write("note", note);
  }

  void load(const auto& executor, candor::CheckpointReader& in) {
    in.load(executor, "method", method);
    auto transposed = weights.view().transposed();
    in.restore("weights", transposed);
    in.assign(losses, in.read<std::vector<double>>("losses", [](double x) { return x >= 0; }));
    in.assign(note, in.read<std::string>("note"));
  }
};

TEST_CASE("a user's own state goes into the same file, and is refused with it") {
  Run run{.weights = {{1, 2, 3}, {4, 5, 6}}, .losses = std::vector(300'000, 0.5), .note = "a\n,é"};
  run.method.begin_epoch(candor::seq, {3, 9});
  Run resumed;
  load(resumed, saved(run));
  CHECK(resumed.method.progress().epoch == 3);
  CHECK(resumed.weights == run.weights);
  CHECK((resumed.losses == run.losses));
  CHECK(resumed.note == run.note);

  run.losses = {-1};
  Run untouched;
  check_refused<CheckpointError>([&] { load(untouched, saved(run)); }, "'losses' holds -1");
  CHECK(saved(untouched) == saved(Run{}));
  std::vector<Record> more = records_of(saved(Run{}));
  more.push_back({"extra", 'u', 1, 0, 0, ""});
  check_refused<CheckpointError>([&] { load(untouched, file_of(more)); }, "'extra' has no place");
}

/// An index that remembers how often it was used.
struct Counting : candor::ExactIndex {
  std::shared_ptr<int> graphs = std::make_shared<int>(0);

  void save(const auto& /*executor*/, candor::CheckpointWriter& out) const {
    out.write("graphs", *graphs);
  }
  void load(const auto& /*executor*/, candor::CheckpointReader& in) const {
    in.restore("graphs", *graphs);
  }
};

TEST_CASE("an index with a state is saved with its updater") {
  const Counting used;
  *used.graphs = 4;
  const Counting fresh;
  candor::KnnPseudoLabeller labeller{Pupils{}.sets(), {}, fresh};
  load(labeller, saved(candor::KnnPseudoLabeller{Pupils{}.sets(), {}, used}));
  CHECK(*fresh.graphs == 4);
}

TEST_CASE("checkpoints can follow one another in a stream") {
  Run first{.note = "first"};
  Run second{.note = "second"};
  std::istringstream file{saved(first) + saved(second) + "rest"};
  candor::load_checkpoint(candor::seq, second, file);
  candor::load_checkpoint(candor::seq, first, file);
  std::string rest;
  file >> rest;
  CHECK(first.note + second.note + rest == "secondfirstrest");
}

TEST_CASE("a stream that fails gives one error, whether it throws or not") {
  const auto throwing = GENERATE(std::ios::goodbit, std::ios::failbit | std::ios::badbit);
  Run run;
  std::istringstream cut{saved(run).substr(0, 99)};
  cut.exceptions(throwing);
  check_refused<CheckpointError>([&] { candor::load_checkpoint(candor::seq, run, cut); },
                                 "cut short");
  std::ifstream absent{fixture("absent", 1)};
  check_refused<CheckpointError>([&] { candor::load_checkpoint(candor::seq, run, absent); },
                                 "cannot be read");
  // It takes every byte, and fails only when it is flushed.
  struct Full : std::stringbuf {
   protected:
    int sync() override { return -1; }
  } buffer;
  std::ostream full{&buffer};
  full.exceptions(throwing);
  check_refused<CheckpointError>([&] { candor::save_checkpoint(candor::seq, run, full); },
                                 "cannot be written");
}

TEST_CASE("a name that is empty or taken is refused when it is written") {
  std::ostringstream file;
  candor::detail::Writing::file(file, [](candor::CheckpointWriter& out) {
    out.write("a", 1);
    check_refused([&] { out.write("a", 2); }, "a is written twice");
    check_refused([&] { out.write("", 2); }, "a name must have");
  });
}

}  // namespace
}  // namespace test
