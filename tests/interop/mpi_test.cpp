// Every rank also does the whole work alone, and compares its part.

#include <candor/cpu/sequential.hpp>
#include <candor/interop/mpi.hpp>

#include "manual/mpi.hpp"
#include "support/split_batch.hpp"

namespace test {
namespace {

using candor::RankError;
using candor::seq;
using candor::Shard;
using World = candor::Mpi<candor::Sequential>;

World make_world() {
  static const std::shared_ptr<void> running = [] {
    MPI_Init(nullptr, nullptr);
    return std::shared_ptr<void>{nullptr, [](void* /*nothing*/) { MPI_Finalize(); }};
  }();
  return {seq, MPI_COMM_WORLD};
}

/// Even shares; then uneven ones, of which each rank's is empty once.
std::vector<World> splits(Index rows) {
  const World world = make_world();
  std::vector<World> result{world};
  for (Index empty = 0; empty < world.size() && world.size() > 1; ++empty) {
    const Index place = (world.rank() + world.size() - empty) % world.size();
    const Index small = world.size() > 2 ? std::min<Index>(rows, 2) : 0;
    const Index count = place == world.size() - 1 ? rows - small : small;
    result.push_back(world.with_own_rows(place == 0 ? 0 : count));
  }
  return result;
}

template <class T>
std::vector<T> joined(const World& world, const std::vector<T>& own) {
  return world.join_over_ranks(own);
}

struct OnRanks {
  /// They say who owns which samples, and who gets which rows of a batch.
  World world;
  World batches;

  template <class Method>
  void check_step(const SplitBatch& batch, Method& whole, Method& copy) const {
    const Shard rows = batches.own_rows(std::ssize(batch.ids));
    SplitBatch all = batch;
    SplitBatch own = batch.part(rows);
    const auto expected = all.step(seq, whole);
    const auto actual = own.step(world, copy);
    check_close<float>(actual.value, expected.value);
    CHECK(actual.count == expected.count);
    CHECK(actual.non_finite_rows == expected.non_finite_rows);
    check_close<float>(joined(world, flat(own.clean)), all.clean);
    check_close<float>(joined(world, flat(own.noisy)), all.noisy);
  }

  template <class Method>
  friend Trace train(const OnRanks& rig, const Lesson& lesson, const Method& original) {
    return rig.train_beside_one_process(lesson, original);
  }

  template <class Method>
  Trace train_beside_one_process(const Lesson& lesson, const Method& original) const {
    Method whole = original;
    Method copy = original;
    const Shard own = world.own_rows(lesson.samples);
    const auto resume = [&] {
      Method resumed = original;
      pass_on(world, copy, world, resumed);
      copy = resumed;
    };
    Trace expected;
    for (Index epoch = 0; epoch < Lesson::epochs; ++epoch) {
      for (Index first = 0; first < lesson.samples; first += lesson.batch) {
        const SplitBatch batch{lesson, first, epoch, epoch == 2 && first == 0};
        const SplitBatch part =
            batch.part([&](Index /*row*/, Index id) { return own.contains(id); });
        batch.observe(seq, whole);
        // The ranks make this pass at their own pace.
        if (!part.ids.empty()) part.observe(world, copy);
      }
      resume();
      whole.begin_epoch(seq, {epoch, Lesson::epochs});
      copy.begin_epoch(world, {epoch, Lesson::epochs});
      for (Index first = 0; first < lesson.samples; first += lesson.batch) {
        check_step({lesson, first, epoch, first == lesson.batch}, whole, copy);
      }
      resume();
      Trace actual;
      note_state(actual, copy.updater());
      note_state(expected = {}, whole.updater());
      if (expected.contains("neighbours")) {
        for (const char* sharded : {"neighbours", "similarities", "state"})
          actual[sharded] = joined(world, actual[sharded]);
      }
      check_same_state(actual, expected);
    }
    return expected;
  }
};

TEST_CASE("MPI: every method learns what one process would") {
  const Lesson lesson{11};
  const std::vector<World> worlds = splits(lesson.samples);
  const std::vector<World> batches = splits(lesson.batch);
  for (std::size_t n = 0; n < worlds.size(); ++n) {
    CAPTURE(n);
    const OnRanks rig{worlds[n], batches[(n + 1) % worlds.size()]};
    for (const std::string name : trained_methods) {
      CAPTURE(name);
      train(rig, name, lesson);
    }
  }
}

/// Few distinct rows, so that many tie, and some are 0.
Matrix<float> tied_features(Index rows) {
  Matrix<float> features(rows, 3);
  candor::Random random{2};
  std::generate_n(features.data(), 3 * rows,
                  [&] { return static_cast<float>(random.below(3)) - 1; });
  return features;
}

TEST_CASE("MPI: the graph of sharded features is that of all") {
  const Index rows = GENERATE(0, 1, 4, 200);
  const auto metric =
      GENERATE(candor::Metric::cosine, candor::Metric::euclidean, candor::Metric::inner_product);
  const Matrix<float> features = tied_features(rows);
  const candor::ExactIndex index{{metric}};
  candor::NeighbourGraph expected;
  index.build_graph(seq, features, 9, expected);
  for (const World& world : splits(rows)) {
    const auto [first, count] = world.own_rows(rows);
    CAPTURE(rows, metric);
    candor::NeighbourGraph own;
    index.build_graph(world, features.view().slice(first, count), 9, own);
    CHECK(joined(world, flat(own.neighbours)) == flat(expected.neighbours));
    check_close<float>(joined(world, flat(own.similarities)), expected.similarities);
  }
}

TEST_CASE("MPI: quotas cut through ties as in one process") {
  const Lesson lesson{3};
  const Matrix<float> features = tied_features(lesson.samples);
  const auto expected =
      candor::knn_pseudo_labels(seq, features, lesson.sets, {.k = 1}, candor::ExactIndex{});
  for (const World& world : splits(lesson.samples)) {
    const auto [first, count] = world.own_rows(lesson.samples);
    const auto actual = candor::knn_pseudo_labels(world, features.view().slice(first, count),
                                                  lesson.sets, {.k = 1});
    CHECK(actual.labels == expected.labels);
    CHECK(actual.quotas == expected.quotas);
  }
}

TEST_CASE("MPI: the mixture") {
  std::vector<float> many;
  for (Index i = 0; i < 500; ++i)
    many.push_back(static_cast<float>(candor::Random{3, i}.uniform() + (i % 4 == 0 ? 2 : 0)));
  for (const auto& losses : std::vector<std::vector<float>>{
           many, {0.7F, 0.7F, 0.7F}, {0, 0, 0, 0, 5}, {9999, 0}, {1}, {}}) {
    CAPTURE(losses.size());
    const auto expected = candor::fit_loss_mixture(seq, losses);
    for (const World& world : splits(std::ssize(losses))) {
      const auto [first, count] = world.own_rows(std::ssize(losses));
      const auto actual = candor::fit_loss_mixture(world, VectorView{losses}.slice(first, count));
      check_close<double>(joined(world, actual.chance_wrong), expected.chance_wrong);
      CHECK(actual.fits[0].separated == expected.fits[0].separated);
      CHECK(actual.fits[0].rounds == expected.fits[0].rounds);
    }
  }
}

TEST_CASE("MPI: a class that is unlikely on every rank, and ranks with ignored rows") {
  const Matrix<float> logits{{0, -90, 1}, {2, -95, 0}, {0, -80, 0}, {1, 2, 3}};
  const Matrix<float> prior{{1, 1, 0}, {0, 1, 1}, {1, 1, 1}, {1, 0, 0}};
  const std::vector<Index> labels{0, 1, 2, 9};
  const auto gradient_of = [&](const auto& executor, Shard rows) {
    const auto z = logits.view().slice(rows.first, rows.count);
    const candor::Supervision known{
        candor::Labels{VectorView{labels}.slice(rows.first, rows.count)},
        candor::Prior{prior.view().slice(rows.first, rows.count)}};
    Matrix<float> clean{z};
    Matrix<float> noisy{z};
    candor::evaluate(executor, candor::EmObjective{}, candor::Heads{z, z}, known,
                     candor::Heads{clean, noisy}, {.ignore_label = 9});
    return flat(clean);
  };
  for (const World& world : splits(4)) {
    check_close<float>(joined(world, gradient_of(world, world.own_rows(4))),
                       gradient_of(seq, {0, 4}));
  }
}

TEST_CASE("MPI: sums, and messages in several pieces") {
  const World world = make_world();
  Matrix<float> values{{1, 2}, {3, 4}};
  world.sum(values.view().column(1));
  CHECK(flat(values) == std::vector<double>{1, 2.0 * world.size(), 3, 4.0 * world.size()});

  candor::detail::Ranks ranks{MPI_COMM_WORLD, 20};
  std::vector<Index> own(7);
  std::iota(own.begin(), own.end(), 7 * ranks.rank());
  std::vector<Index> all(own.size() * static_cast<std::size_t>(ranks.size()));
  std::iota(all.begin(), all.end(), 0);
  CHECK(ranks.join(std::span<const Index>{own}) == all);
  ranks.max(VectorView{own});
  CHECK(own == std::vector<Index>(all.end() - 7, all.end()));
}

TEST_CASE("MPI: an error on one rank fails all, and changes nothing") {
  const World world = make_world();
  const Lesson lesson{11};
  const SplitBatch batch{lesson, 0, 0, false};
  for (int culprit = 0; culprit < world.size(); ++culprit) {
    const bool guilty = world.rank() == culprit;
    const auto fails = [&](auto action, const std::string& words) {
      check_refused<RankError>(action, candor::detail::text_of("rank ", culprit, ": ", words));
    };
    auto method = candor::proden(lesson.sets);
    const auto before = flat(method.updater().label_weights());
    SplitBatch bad = batch;
    bad.ids[3] = guilty ? -1 : 0;
    fails([&] { return bad.step(world, method); }, "step: ids[3] is -1");
    fails([&] { method.update(world, bad.ids, bad.clean); }, "update: ids[3] is -1");
    fails([&] { method.begin_epoch(world, {guilty ? 3 : 2, 3}); }, "begin_epoch: epoch is 3");
    fails(
        [&] {
          return candor::evaluate(world, method.loss(), bad.clean, std::vector(32, guilty ? 11 : 0),
                                  bad.noisy);
        },
        "evaluate: labels[0] is 11");
    CHECK(flat(method.updater().label_weights()) == before);
    CHECK(method.progress().epoch == 0);

    Matrix<float> logits(lesson.batch, guilty ? 2 : 11);
    candor::CoTeaching pair{method, {}};
    fails([&] { return pair.step(world, batch.ids, logits, logits, bad.clean, bad.noisy); },
          "step: logits");
    candor::Nlnl nlnl{{lesson.labels, 11}};
    fails([&] { return nlnl.step(world, batch.ids, logits, logits); }, "step: logits");

    Matrix<float> features = batch.features;
    features(0, 0) = guilty ? static_cast<float>(nan) : 1;
    candor::NeighbourGraph graph;
    fails([&] { return candor::ExactIndex{}.build_graph(world, features, 3, graph); },
          "ExactIndex: features");
    fails([&] { world.together([&] { return guilty ? throw std::runtime_error{"no file"} : 0; }); },
          "no file");

    // The others hear of it in their next call that spans the ranks.
    auto em = candor::direction_agnostic_em({lesson.labels, 11});
    fails(
        [&] {
          bad.observe(world, em);
          em.begin_epoch(world, {0, 1});
        },
        "observe: ids[3] is -1");

    SplitBatch good = batch;
    CHECK(good.step(world, method).count == lesson.batch * world.size());
  }
}

TEST_CASE("MPI: no rank waits for one that has left or is out of step") {
  const World world = make_world();
  check_refused([&] { return World{seq, MPI_COMM_NULL}; }, "MPI_COMM_NULL");
  if (world.size() == 1) return;
  std::vector<double> numbers(world.rank() == 0 ? 1 : 2);
  check_refused<RankError>([&] { world.sum(numbers); }, "out of step");
  check_refused<RankError>(
      [&] {
        world.rank() == 0 ? world.sum(std::vector<float>(2)) : world.sum(std::vector<double>(1));
      },
      "out of step");
  if (world.rank() == 1) return;
  for (int call = 0; call < 2; ++call)
    check_refused<RankError>([&] { world.sum(numbers); }, "rank 1: it has left");
}

}  // namespace
}  // namespace test
