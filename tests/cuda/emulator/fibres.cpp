// A fibre for each thread. A warp runs as far as it can before the next one starts, and so does a
// lane, so a missing barrier gives a wrong result every time.

#include <ucontext.h>

#include <array>
#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "emulator.hpp"

// AddressSanitizer must be told of each change of stack. They are null in a program without it.
// NOLINTBEGIN(*-reserved-identifier, *-identifier-naming)
extern "C" {
[[gnu::weak]] void __sanitizer_start_switch_fiber(void** saved, const void* stack,
                                                  std::size_t size);
[[gnu::weak]] void __sanitizer_finish_switch_fiber(void* saved, const void** stack,
                                                   std::size_t* size);
[[gnu::weak]] void __asan_unpoison_memory_region(const volatile void* memory, std::size_t size);
}
// NOLINTEND(*-reserved-identifier, *-identifier-naming)

namespace emulator {
namespace {

struct Context {
  /// For the compiler's own setjmp, which unlike swapcontext makes no system call.
  std::array<void*, 8> registers{};
  const void* stack = nullptr;
  std::size_t size = 0;
  void* sanitizer_state = nullptr;
};

struct Fibre : Context {
  using Stack = std::array<std::byte, std::size_t{1} << 19U>;

  std::unique_ptr<Stack> memory = std::make_unique_for_overwrite<Stack>();
  bool started = false;
  /// Nothing once it has run to the end.
  std::optional<Scope> waits_for;
};

Context scheduler;
std::vector<Fibre> fibres;
const std::function<void()>* current_body = nullptr;

[[gnu::noinline]] void jump(Context& target) { __builtin_longjmp(target.registers.data(), 1); }

void arrive(Context& own) {
  if (__sanitizer_finish_switch_fiber == nullptr) return;
  const bool in_fibre = &own != &scheduler;
  __sanitizer_finish_switch_fiber(own.sanitizer_state, in_fibre ? &scheduler.stack : nullptr,
                                  in_fibre ? &scheduler.size : nullptr);
}

/// Returns once another context switches back.
[[gnu::noinline]] void switch_context(Context& own, Context& target,
                                      const ucontext_t* start = nullptr) {
  if (__builtin_setjmp(own.registers.data()) == 0) {
    if (__sanitizer_start_switch_fiber != nullptr) {
      __sanitizer_start_switch_fiber(&own.sanitizer_state, target.stack, target.size);
    }
    if (start != nullptr) setcontext(start);
    jump(target);
  }
  arrive(own);
}

void pause(std::optional<Scope> scope) {
  Fibre& own = fibres[threadIdx.x];
  own.waits_for = scope;
  switch_context(own, scheduler);
}

[[noreturn]] void serve() {
  arrive(fibres[threadIdx.x]);
  for (;;) {
    (*current_body)();
    pause({});
  }
}

void start(Fibre& fibre) {
  ucontext_t context{};
  getcontext(&context);
  fibre.stack = context.uc_stack.ss_sp = fibre.memory->data();
  fibre.size = context.uc_stack.ss_size = fibre.memory->size();
  if (__asan_unpoison_memory_region != nullptr)
    __asan_unpoison_memory_region(fibre.stack, fibre.size);
  makecontext(&context, serve, 0);
  fibre.started = true;
  switch_context(scheduler, fibre, &context);
}

std::optional<Scope> resume(unsigned thread) {
  threadIdx = thread;
  Fibre& fibre = fibres[thread];
  if (fibre.started) {
    switch_context(scheduler, fibre);
  } else {
    start(fibre);
  }
  return fibre.waits_for;
}

/// Calls `advance(i)` for i in [0, count) until they no longer wait for `scope`.
template <class Advance>
std::optional<Scope> run_past(Scope scope, unsigned count, bool backwards, Advance advance) {
  for (;;) {
    const std::optional<Scope> state = advance(backwards ? count - 1 : 0);
    for (unsigned i = 1; i < count; ++i) {
      if (advance(backwards ? count - 1 - i : i) == state) continue;
      for (Fibre& fibre : fibres) fibre.started = false;
      throw Divergence{};
    }
    if (state != scope) return state;
  }
}

}  // namespace

void run_block(const std::function<void()>& body, bool backwards) {
  fibres.reserve(max_threads);
  if (fibres.size() < blockDim.x) fibres.resize(blockDim.x);
  current_body = &body;
  run_past(Scope::block, blockDim.x / warp_size, backwards, [&](unsigned warp) {
    return run_past(Scope::warp, warp_size, backwards,
                    [&](unsigned lane) { return resume(warp * warp_size + lane); });
  });
}

void wait_for(Scope scope) { pause(scope); }

}  // namespace emulator
