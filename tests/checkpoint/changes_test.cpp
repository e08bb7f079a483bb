#include "checkpoint/records.hpp"
#include "checkpoint/subjects.hpp"
#include "support/split_batch.hpp"

namespace test {
namespace {

using candor::seq;

template <class Method>
void swap_changes(std::vector<Method>& copies) {
  std::vector<std::string> exported;
  for (const Method& copy : copies) exported.push_back(candor::export_changes(seq, copy));
  for (Method& copy : copies) candor::merge_changes(seq, copy, exported);
}

/// Three copies of a method, of which the middle one never gets a row, beside one that gets all.
struct Copies {
  static constexpr std::array<candor::Shard, 3> parts{{{0, 11}, {11, 0}, {11, 21}}};

  template <class Method>
  friend Trace train(const Copies& /*rig*/, const Lesson& lesson, const Method& original) {
    Method whole = original;
    std::vector<Method> copies(parts.size(), original);
    for (Method& copy : copies) copy.track_changes();
    const auto pass = [&](Index epoch, auto use) {
      for (Index first = 0; first < lesson.samples; first += lesson.batch) {
        const SplitBatch batch{lesson, first, epoch, epoch == 2 && first == 0};
        use(batch, whole);
        for (std::size_t n = 0; n < parts.size(); ++n) use(batch.part(parts[n]), copies[n]);
        // What is not yet shared survives a checkpoint.
        Method resumed = original;
        load(resumed, saved(copies[2]));
        resumed.track_changes();
        copies[2] = resumed;
        swap_changes(copies);
      }
    };
    Trace expected;
    for (Index epoch = 0; epoch < Lesson::epochs; ++epoch) {
      pass(epoch, [](const SplitBatch& batch, Method& method) { batch.observe(seq, method); });
      whole.begin_epoch(seq, {epoch, Lesson::epochs});
      for (Method& copy : copies) copy.begin_epoch(seq, {epoch, Lesson::epochs});
      pass(epoch, [](SplitBatch batch, Method& method) { batch.step(seq, method); });
      note_state(expected = {}, whole.updater());
      for (const Method& copy : copies) {
        Trace actual;
        note_state(actual, copy.updater());
        check_same_state(actual, expected);
        CHECK(saved(copy) == saved(copies[0]));
      }
    }
    return expected;
  }
};

TEST_CASE("copies that swap their changes learn what one process would") {
  for (const std::string name : trained_methods) {
    CAPTURE(name);
    train(Copies{}, name, small_lesson(name));
  }
}

TEST_CASE("an export holds only the changed rows, and a bad one changes nothing") {
  const Lesson lesson{11};
  auto method = candor::proden(lesson.sets);
  const auto exported = [&] { return candor::export_changes(seq, method); };
  check_refused(exported, "track_changes was not called");
  method.track_changes();
  const std::string nothing = exported();
  SplitBatch{lesson, 0, 0, false}.part(candor::Shard{0, 1}).step(seq, method);
  const std::string own = exported();
  const auto size_of = [&](const char* name) {
    const std::vector<Record> records = records_of(own);
    return std::ranges::find(records, name, &Record::name)->entries.size();
  };
  CHECK(size_of("unmerged") == sizeof(Index));
  CHECK(size_of("weights") == lesson.sets[0].size() * sizeof(float));
  CHECK(own.size() < nothing.size() + 64);

  const std::string before = saved(method);
  const auto merge = [&](const std::vector<std::string>& all) {
    return [&method, all] { candor::merge_changes(seq, method, all); };
  };
  auto other = candor::proden(Lesson{12}.sets);
  other.track_changes();
  check_refused(merge({}), "own export must be among them");
  check_refused(merge({nothing}), "own export must be among them");
  check_refused<candor::CheckpointError>(merge({own, own.substr(0, 100)}), "short");
  check_refused<candor::CheckpointError>(merge({own, candor::export_changes(seq, other)}),
                                         "classes");
  auto of_a_shard = candor::proden({lesson.labels, 11});
  of_a_shard.track_changes();
  check_refused<candor::CheckpointError>(merge({own, candor::export_changes(seq, of_a_shard)}),
                                         "all samples' labels");
  check_refused<candor::CheckpointError>(merge({own, before}), "does not fit");
  CHECK(saved(method) == before);
  merge({nothing, own})();
  CHECK(exported() == nothing);
}

TEST_CASE("a method without samples still loads after a merge") {
  const auto original = candor::transition_em({std::vector<Index>{}, 3});
  std::vector copies{original};
  copies[0].track_changes();
  swap_changes(copies);
  auto resumed = original;
  load(resumed, saved(copies[0]));
  CHECK(saved(resumed) == saved(original));
  CHECK(candor::Proden<>{}.samples() == 0);
}

}  // namespace
}  // namespace test
