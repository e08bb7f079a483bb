// Once its buffers have grown, a training step allocates nothing. This replaces operator new, so it
// is a program of its own.

#include <atomic>
#include <cstdlib>
#include <new>
#include <numeric>

#include <candor/candor.hpp>

#include "support/executors.hpp"

namespace {

std::atomic<long> allocations{0};

void* allocate(std::size_t size, std::size_t alignment) {
  ++allocations;
  void* memory = std::aligned_alloc(alignment, (size / alignment + 1) * alignment);
  if (memory == nullptr) throw std::bad_alloc{};
  return memory;
}

}  // namespace

// Not inlined, or g++ takes free for the wrong partner of new.
void* operator new(std::size_t size) { return allocate(size, alignof(std::max_align_t)); }
void* operator new(std::size_t size, std::align_val_t to) {
  return allocate(size, static_cast<std::size_t>(to));
}
// AddressSanitizer's own would not call those above.
void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept {
  ++allocations;
  return std::malloc(size);
}
CANDOR_NOINLINE void operator delete(void* memory) noexcept { std::free(memory); }
CANDOR_NOINLINE void operator delete(void* memory, std::size_t /*size*/) noexcept {
  std::free(memory);
}
CANDOR_NOINLINE void operator delete(void* memory, std::align_val_t /*to*/) noexcept {
  std::free(memory);
}
CANDOR_NOINLINE void operator delete(void* memory, std::size_t /*size*/,
                                     std::align_val_t /*to*/) noexcept {
  std::free(memory);
}

namespace test {
namespace {

TEST_CASE("a step allocates nothing", "[allocation]") {
  const Index classes = GENERATE(10, 500);
  std::vector<int> ids(2000);
  std::iota(ids.begin(), ids.end(), 0);
  const Matrix<float> logits(2000, classes);
  Matrix<float> gradient = logits;
  Matrix<float> second = logits;
  const auto check_step = [&](auto step) {
    on_every_executor([&](const auto& executor) {
      step(executor, 2000);
      const long before = allocations;
      for (const Index rows : {2000, 7, 2000, 1500}) step(executor, rows);
      const long after = allocations;
      CHECK(before > 0);
      CHECK(after == before);
    });
  };
  const auto top = [](auto& matrix, Index rows) { return matrix.view().slice(0, rows); };
  const auto check = [&](auto method) {
    check_step([&](const auto& executor, Index rows) {
      method.step(executor, VectorView{ids}.slice(0, rows), top(logits, rows), top(gradient, rows));
    });
  };
  const std::vector<int> labels(2000);
  const auto begun = [](auto method) {
    method.begin_epoch(candor::seq, {0, 1});
    return method;
  };
  check(begun(candor::robust_pll(Matrix<int>(2000, classes, 1))));
  check(candor::Supervisor{candor::Sparse{candor::Focal{}}, candor::FixedLabels{labels, classes}});
  check(begun(candor::Nlnl{{labels, classes}}));
  auto transition = candor::transition_em({labels, classes});
  transition.update(candor::seq, ids, logits);
  transition.begin_epoch(candor::seq, {20, 30});
  check(transition);
  candor::Supervisor consensus{
      candor::CrossEntropy{},
      candor::Consensus{{labels, classes}, Matrix<float>(2000, classes, 0.002F)}};
  consensus.begin_epoch(candor::seq, {0, 1});
  check(consensus);

  auto em = begun(candor::direction_agnostic_em({labels, classes}));
  check_step([&](const auto& executor, Index rows) {
    em.step(executor, VectorView{ids}.slice(0, rows),
            candor::Heads{top(logits, rows), top(logits, rows)},
            candor::Heads{top(gradient, rows), top(second, rows)});
  });
  candor::CoTeaching peers{
      candor::Supervisor{candor::CrossEntropy{}, candor::FixedLabels{labels, classes}}};
  peers.begin_epoch(candor::seq, {0, 1});
  check_step([&](const auto& executor, Index rows) {
    peers.step(executor, VectorView{ids}.slice(0, rows), top(logits, rows), top(logits, rows),
               top(gradient, rows), top(second, rows));
  });
}

}  // namespace
}  // namespace test
