// A real thread for each thread of a block, so that ThreadSanitizer sees the races among them.

#include <barrier>
#include <deque>
#include <thread>
#include <vector>

#include "emulator.hpp"

namespace emulator {
namespace {

/// The block's, and then each warp's.
std::deque<std::barrier<>> barriers;

}  // namespace

void run_block(const std::function<void()>& body, bool /*backwards*/) {
  barriers.clear();
  barriers.emplace_back(blockDim.x);
  for (unsigned warp = 0; warp < blockDim.x / warp_size; ++warp) barriers.emplace_back(warp_size);
  std::vector<std::jthread> threads;
  for (unsigned thread = 0; thread < blockDim.x; ++thread) {
    threads.emplace_back([&, thread] {
      threadIdx = thread;
      wait_for(Scope::block);
      body();
      wait_for(Scope::block);
    });
  }
}

void wait_for(Scope scope) {
  barriers[scope == Scope::block ? 0 : 1 + threadIdx.x / warp_size].arrive_and_wait();
}

}  // namespace emulator
