// Every updater, against the CPU.

#include <memory>
#include <optional>

#include "cuda/rig.cuh"
#include "support/training.hpp"

namespace test {
namespace {

enum class Way : std::uint8_t { plain, captured, through_the_host, through_a_checkpoint };

struct DeviceRig {
  Way way;

  static const Cuda& executor() { return gpu(); }
  static auto place(const auto& source) { return to_device(gpu(), source); }
  static void fill(auto& target, const auto& source) { refill(target, source); }
  static auto fetch(const auto& source) { return to_host(gpu(), source); }

  void between_batches(auto& method, const auto& original) const {
    if (way == Way::through_the_host) method = place(fetch(method));
    if (way != Way::through_a_checkpoint) return;
    auto fresh = place(original);
    const std::string file = pass_on(gpu(), method, gpu(), fresh);
    // The host's updater writes the same records.
    auto on_host = original.updater();
    const std::string of_updater = pass_on(gpu(), fresh.updater(), gpu(), on_host);
    CHECK((pass_on(gpu(), on_host, gpu(), on_host) == of_updater));
    std::istringstream cut{file.substr(0, file.size() - 1)};
    CHECK_THROWS_AS(candor::load_checkpoint(gpu(), fresh, cut), candor::CheckpointError);
    method = std::move(fresh);
  }

  /// If captured, only the first two calls reach `step`.
  template <class Step>
  struct Repeated {
    Step step;
    bool captures;
    std::optional<std::invoke_result_t<Step>> last{};
    std::unique_ptr<Captured> graph{};

    const auto& operator()() {
      const auto run = [&] { last.emplace(step()); };
      if (captures && last && !graph) graph = std::make_unique<Captured>(run);
      graph ? graph->replay() : run();
      return *last;  // NOLINT(*-unchecked-optional-access)
    }
  };

  template <class Step>
  Repeated<Step> repeatable(Step step) const {
    return {step, way == Way::captured};
  }
};

TEST_CASE("a method trains as on the CPU, also from a graph and across transfers and checkpoints",
          "[sanitize]") {
  const std::string name = GENERATE(from_range(trained_methods));
  // The last batch takes several blocks in every kernel.
  for (const Lesson& lesson : {Lesson{2}, Lesson{11}, Lesson{300}, Lesson{41, 288}}) {
    CAPTURE(name, lesson.classes);
    const Trace trace = train(DeviceRig{Way::plain}, name, lesson);
    const auto on_cpu = [&](const Lesson& same) { return train_on_cpu(name, same); };
    if (name.starts_with("consensus")) {
      check_same_fit(trace, lesson, on_cpu);
    } else {
      check_same(trace, on_cpu(lesson), false);
    }
    if (lesson.classes != small_lesson(name).classes) continue;
    for (const Way way : {Way::captured, Way::through_the_host, Way::through_a_checkpoint}) {
      check_same(train(DeviceRig{way}, name, lesson), trace, true);
    }
    if (name.starts_with("em")) CHECK(*std::ranges::max_element(trace.at("chances")) > 0.9);
  }
}

TEST_CASE("a bad id is reported, and changes no sample", "[sanitize]") {
  const Lesson lesson{5};
  const std::vector<int> all(static_cast<std::size_t>(lesson.batch));
  const Matrix<float> outputs = lesson.outputs(all, 5, 0);
  const auto logits = to_device(gpu(), outputs);
  const auto check = [&](const auto& original, auto heads) {
    auto method = to_device(gpu(), original);
    for (int first = 0; first < lesson.samples; first += static_cast<int>(lesson.batch)) {
      std::vector<int> ids(static_cast<std::size_t>(lesson.batch));
      std::iota(ids.begin(), ids.end(), first);
      method.observe(gpu(), to_device(gpu(), ids), logits, heads);
    }
    method.begin_epoch(gpu(), {0, 9});
    Trace before;
    note_state(before, to_host(gpu(), method).updater());
    for (const int bad : {-1, 96, 1 << 30}) {
      const auto ids = to_device(gpu(), std::vector(static_cast<std::size_t>(lesson.batch), bad));
      const auto result = method.step(gpu(), ids, heads, candor::no_gradient);
      check_refused([&] { return to_host(gpu(), result); },
                    "] is " + std::to_string(bad) + ", but must be a whole number in [0, 96)");
      method.update(gpu(), ids, heads);
      check_refused([&] { gpu().synchronize(); }, "update: ids[");
      method.observe(gpu(), ids, logits, heads);
      check_refused([&] { gpu().synchronize(); }, "observe: ids[");
    }
    Trace after;
    note_state(after, to_host(gpu(), method).updater());
    check_same(after, before, true);
  };
  check(candor::proden(lesson.sets), logits.view());
  check(candor::Nlnl{{lesson.labels, 5}}, logits.view());
  check(candor::Supervisor{candor::CrossEntropy{},
                           candor::Consensus{lesson.sets, held_out_for(lesson)}},
        logits.view());
  check(candor::Supervisor{candor::CrossEntropy{}, manual::MovingAverage<>{lesson.sets}},
        logits.view());
  check(candor::transition_em({lesson.labels, 5}), logits.view());
  check(candor::direction_agnostic_em({lesson.labels, 5}), candor::Heads{logits, logits});
  check(candor::pals(lesson.sets, {}, candor::ExactIndex{}), logits.view());
  check(candor::Supervisor{candor::NegativeLearning{}, candor::ComplementaryLabels{lesson.sets}},
        logits.view());
}

TEST_CASE("co-teaching keeps the rows that the CPU keeps, also in a replay", "[sanitize]") {
  const Lesson lesson{7, 288};
  std::vector<int> all(static_cast<std::size_t>(lesson.batch));
  std::iota(all.begin(), all.end(), 0);
  auto method = to_device(gpu(), peers_for(lesson));
  const auto ids = to_device(gpu(), all);
  const auto first = to_device(gpu(), lesson.outputs(all, 7, 1));
  const auto second = to_device(gpu(), lesson.outputs(all, 7, 2));
  candor::DeviceMatrix<float> of_first{lesson.batch, 7};
  candor::DeviceMatrix<float> of_second{lesson.batch, 7};
  const auto step = [&] { method.step(gpu(), ids, first, second, of_first, of_second); };
  step();
  const Captured graph{step};
  method.begin_epoch(gpu(), {5, 9});
  graph.replay();
  check_close<float>(to_host(gpu(), of_first), co_teach_on_cpu(lesson, all));
}

TEST_CASE("an audit on a device finds what the CPU's does", "[sanitize]") {
  const Lesson lesson{GENERATE(2, 11), 288};
  const candor::CandidateSets given =
      GENERATE(false, true) ? lesson.sets : candor::CandidateSets{lesson.labels, lesson.classes};
  const Matrix<float> held_out = held_out_for(lesson);
  const auto table = to_device(gpu(), held_out);
  const candor::Consensus updater{given, held_out};

  const std::array actual{candor::audit_labels(gpu(), table, given),
                          candor::audit_labels(gpu(), table, table, given),
                          candor::audit_labels(gpu(), to_device(gpu(), updater))};
  for (std::size_t n = 0; n < actual.size(); ++n) {
    CAPTURE(lesson.classes, n);
    check_same_fit(trace_of(actual[n]), lesson, [&](const Lesson& same) {
      return trace_of(audit_on_cpu(held_out_for(same), given)[n]);
    });
  }
  Matrix<float> bad = held_out;
  bad(700, 1) = 2;
  check_refused([&] { return candor::audit_labels(gpu(), to_device(gpu(), bad), given); },
                "held_out[700][1] is 2");
}

TEST_CASE("a device makes the host's shortlists", "[sanitize]") {
  namespace detail = candor::detail;
  const Lesson lesson{300};
  const Matrix<float> held_out = held_out_for(lesson);
  candor::LabelShares expected{lesson.sets};
  auto given = detail::in_space<candor::Device>(gpu(), expected);
  const auto dense = to_device(gpu(), held_out);
  check_close<float>(to_host(gpu(), detail::shortlist(gpu(), given, dense.view(), 50)),
                     detail::shortlist(detail::PlainLoop{}, expected, held_out.view(), 50));
  const auto actual = detail::in_space<candor::Host>(gpu(), given).shortlists();
  CHECK((actual.classes == expected.shortlists().classes));
  CHECK((actual.rivals == expected.shortlists().rivals));
  CHECK((actual.places == expected.shortlists().places));
  check_close<float>(actual.shares, expected.shortlists().shares);
}

TEST_CASE("the audit of votes and verified rows is the CPU's", "[sanitize]") {
  const candor::WeighedEvidence evidence = evidence_for(Lesson{11}, GENERATE(false, true));
  const Trace expected = trace_of(audit_on_cpu(evidence));
  check_same(trace_of(candor::audit_labels(gpu(), evidence)), expected, false);
  check_same(trace_of(candor::audit_labels(gpu(), to_device(gpu(), candor::Consensus{evidence}))),
             expected, false);
}

TEST_CASE("an epoch cannot begin before every sample is observed") {
  const Lesson lesson{5};
  auto pals = to_device(gpu(), candor::pals(lesson.sets));
  check_refused([&] { return pals.training_ids(); },
                "no pseudo-labels before the first begin_epoch");
  check_refused([&] { pals.begin_epoch(gpu(), {0, 1}); }, "has no finite features and logits yet");
  auto em = to_device(gpu(), candor::direction_agnostic_em({lesson.labels, 5}));
  em.begin_epoch(gpu(), {3, 20});
  check_refused([&] { em.begin_epoch(gpu(), {10, 20}); }, "has no finite logits yet");
  CHECK(em.progress().epoch == 3);
}

/// A user's own index.
struct InACircle {
  std::int32_t after_the_last = 0;

  void build_graph(const Cuda& executor, MatrixView<const float, Device> /*features*/, Index /*k*/,
                   candor::DeviceNeighbourGraph& graph) const {
    graph = to_device(
        executor, candor::NeighbourGraph{{{1}, {2}, {3}, {after_the_last}}, {{1}, {1}, {1}, {1}}});
  }
};

TEST_CASE("if PALS selects nothing, it trains on every row") {
  // Each row follows the next one, and after two votes none has its own label.
  const candor::CandidateSets sets{std::array{3, 2, 1, 0}, 4};
  auto method = to_device(gpu(), candor::pals(sets, {.k = 1, .own_similarity = -9}, InACircle{}));
  const auto ids = to_device(gpu(), std::array{0, 1, 2, 3});
  const auto zeros = to_device(gpu(), Matrix<float>(4, 4));
  method.observe(gpu(), ids, zeros, zeros);
  method.begin_epoch(gpu(), {});
  const auto counts = to_host(gpu(), method).updater().pseudo_labels();
  CHECK(counts.selected == 0);
  std::vector<Index> drawn = to_host(gpu(), method.training_ids());
  std::ranges::sort(drawn);
  CHECK(drawn == std::vector<Index>{0, 1, 2, 3});
  decltype(method)::Buffer buffer;
  CHECK(flat(to_host(gpu(), method.read(gpu(), ids, buffer).weights)) == std::vector<double>(4, 1));

  auto broken = to_device(gpu(), candor::pals(sets, {}, InACircle{4}));
  broken.observe(gpu(), ids, zeros, zeros);
  check_refused([&] { broken.begin_epoch(gpu(), {}); }, "neighbours[3][0] is 4");
}

/// A user's own updater: a sample's label is the parity of its id.
struct Parity {
  using Space = Device;
  static constexpr candor::Field gives = candor::Field::labels;

  static Index samples() { return 10; }
  static Index classes() { return 2; }

  static candor::Supervision<candor::Labels<Index, Device>> read(
      const Cuda& executor, VectorView<const Index, Device> ids,
      candor::SupervisionBuffer<float, Device>& buffer) {
    const auto labels = buffer.labels(ids.size());
    executor.for_each(ids.size(), [=] __device__(Index i) { labels[i] = ids[i] % 2; });
    return {{labels}};
  }
};

/// A user's own loss, with a part that has a schedule.
struct Wrapped {
  static constexpr candor::Field needs = candor::Field::targets;

  double before_the_part = 0;
  candor::Sparse<candor::CrossEntropy> part;

  [[nodiscard]] Wrapped at(candor::Progress progress) const { return {0, part.at(progress)}; }
  [[nodiscard]] auto evaluate(const auto&... arguments) const {
    return part.evaluate(arguments...);
  }
};

TEST_CASE("a user's own updater and loss run on a device, and a replay follows the schedule") {
  const candor::Sparse part{
      candor::CrossEntropy{},
      {.tau = 1, .p = 1, .lambda = candor::Schedule::geometric(1, 10), .normalize = false}};
  candor::Supervisor method{Wrapped{0, part}, Parity{}};
  const auto ids = to_device(gpu(), std::array{7});
  const auto logits = to_device(gpu(), Matrix<float>{{-100, 0}});
  std::optional<candor::DeviceResult<candor::SparseTerms>> result;
  const auto step = [&] { result = method.step(gpu(), ids, logits, candor::no_gradient); };
  step();
  const Captured graph{step};
  method.begin_epoch(gpu(), {2, 3});
  graph.replay();
  // With p = 1 the penalty is 1, and the label's loss is 0.
  check_close<float>(to_host(gpu(), *result).value, 100);  // NOLINT(*-unchecked-optional-access)
}

struct EnsembleOptions {
  int members = 1;
  double momentum = 0.9;
};

template <class Space>
struct Ensemble {
  EnsembleOptions options;

  static auto state(auto& self) { return candor::declare::constant(self.options); }
};

TEST_CASE("declared options move whole, whatever their members are called") {
  const auto moved = to_device(gpu(), Ensemble<candor::Host>{{5, 0.25}});
  CHECK(moved.options.members == 5);
  CHECK(moved.options.momentum == 0.25);
}

TEST_CASE("PRODEN keeps candidates that the network rules out") {
  auto method = to_device(gpu(), candor::proden(Matrix<int>{{0, 1, 1}}));
  method.update(gpu(), to_device(gpu(), std::array{0}),
                to_device(gpu(), Matrix<float>{{200, 0, 0}}));
  CHECK(to_host(gpu(), method).updater().label_weights() == Matrix<float>{{0, 0.5, 0.5}});
}

TEST_CASE("the mixture on few, equal or infinite losses") {
  const auto chances = [](const std::vector<float>& losses) {
    const auto values = to_device(gpu(), losses);

    return to_host(gpu(),
                   candor::detail::fit_mixture(gpu(), values.view(), nullptr, 1, {}).chance_wrong);
  };
  CHECK(chances({}).empty());
  CHECK(chances({3}) == std::vector<double>{0});
  CHECK(chances({0.7F, 0.7F, 0.7F}) == std::vector<double>{0, 0, 0});
  check_close<double>(chances({0, 0, 0, 0, 5}), {0, 0, 0, 0, 1});
  check_close<double>(chances({9999, 0, static_cast<float>(inf)}), {1, 0, 1});
  std::vector<float> many;
  std::vector<double> expected;
  for (int i = 0; i < 1500; ++i) {
    expected.push_back(i % 7 == 0 ? 1 : 0);
    many.push_back(static_cast<float>(5 * expected.back() + 0.001 * (i % 101)));
  }
  check_close<double>(chances(many), expected);
}

}  // namespace
}  // namespace test
