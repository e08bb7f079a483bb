// A real thread for each thread of a block, so that ThreadSanitizer sees the races among them.

#include <semaphore.h>

#include <barrier>
#include <deque>
#include <thread>

#include "emulator.hpp"

namespace emulator {
namespace {

/// The block's, and then each warp's.
std::deque<std::barrier<>> barriers;
/// Null tells the workers to end.
const std::function<void()>* current_body = nullptr;

/// Those of libstdc++ share counters, which would order the threads in ThreadSanitizer's eyes.
class Semaphore {
 public:
  Semaphore() { sem_init(&semaphore_, 0, 0); }

  void release() { sem_post(&semaphore_); }
  void acquire() {
    while (sem_wait(&semaphore_) != 0) {
    }
  }

 private:
  sem_t semaphore_{};
};

/// Under ThreadSanitizer a thread takes far longer to start than a block to run, so they are kept.
struct Worker {
  Semaphore started;
  Semaphore finished;
  std::jthread thread;

  explicit Worker(unsigned number)
      : thread{[this, number] {
          for (started.acquire(); current_body != nullptr; started.acquire()) {
            threadIdx = number;
            (*current_body)();
            finished.release();
          }
        }} {}

  ~Worker() { started.release(); }
};

std::deque<Worker> workers;

}  // namespace

void run_block(const std::function<void()>& body, bool /*backwards*/) {
  barriers.clear();
  barriers.emplace_back(blockDim.x);
  for (unsigned warp = 0; warp < blockDim.x / warp_size; ++warp) barriers.emplace_back(warp_size);
  while (workers.size() < blockDim.x) workers.emplace_back(static_cast<unsigned>(workers.size()));
  current_body = &body;
  for (unsigned thread = 0; thread < blockDim.x; ++thread) workers[thread].started.release();
  for (unsigned thread = 0; thread < blockDim.x; ++thread) workers[thread].finished.acquire();
  current_body = nullptr;
}

void wait_for(Scope scope) {
  barriers[scope == Scope::block ? 0 : 1 + threadIdx.x / warp_size].arrive_and_wait();
}

}  // namespace emulator
