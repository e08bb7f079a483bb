// A linear classifier learns on several ranks from labels of which half are wrong: plainly, and by
// PALS. Start it with `mpirun -n 2`.

#include <numeric>
#include <vector>

#include <Eigen/Core>
#include <candor/cpu/sequential.hpp>
#include <candor/interop/mpi.hpp>
#include <candor/method/pals.hpp>
#include <candor/policies.hpp>

#include "interop/task.hpp"

namespace {

using candor::Index;
using example::Task;
using World = candor::Mpi<candor::Sequential>;
using Rows = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

constexpr Index epochs = 60;
constexpr Index batch = 100;

Eigen::Map<const Rows> map(const candor::Matrix<float>& images) {
  return {images.data(), images.rows(), images.columns()};
}

template <class Method>
double train(const World& world, const Task& task, Method method) {
  // All ranks know all labels, but each trains on its own images alone.
  const candor::Shard own = world.own_rows(task.rows());
  const Rows images = map(task.images()).middleRows(own.first, own.count);
  std::vector<Index> order(task.labels().size());
  std::iota(order.begin(), order.end(), 0);
  const std::vector<Index> own_ids{order.begin() + own.first,
                                   order.begin() + own.first + own.count};

  Rows weights = Rows::Zero(Task::pixels, Task::classes);
  for (Index epoch = 0; epoch < epochs; ++epoch) {
    method.observe(world, own_ids, images, Rows{images * weights});
    method.begin_epoch(world, {epoch, epochs});
    if constexpr (requires { method.training_ids(); }) {
      std::ranges::copy(method.training_ids(), order.begin());
    }
    candor::Random{1, epoch}.shuffle(order);
    for (Index first = 0; first + batch <= task.rows(); first += batch) {
      std::vector<Index> ids;
      std::copy_if(order.begin() + first, order.begin() + first + batch, std::back_inserter(ids),
                   [&](Index id) { return own.contains(id); });
      const Rows inputs = images(Eigen::ArrayX<Index>::Map(ids.data(), std::ssize(ids)) - own.first,
                                 Eigen::indexing::all);
      Rows logits = inputs * weights;
      // The mean is over all ranks' rows, so the ranks' gradients add up.
      method.step(world, ids, logits, logits);
      Rows gradient = inputs.transpose() * logits;
      world.sum(gradient);
      weights -= 0.1F * gradient;
    }
  }

  const Rows logits = map(task.test_images()) * weights;
  Eigen::VectorXi predicted(logits.rows());
  for (Index i = 0; i < logits.rows(); ++i) logits.row(i).maxCoeff(&predicted[i]);
  return task.accuracy(predicted);
}

}  // namespace

int main() {
  MPI_Init(nullptr, nullptr);
  int status = 0;
  try {
    const World world{candor::seq, MPI_COMM_WORLD};
    const Task task = world.together([] { return Task{}; });
    const double plain =
        train(world, task,
              candor::Supervisor{candor::CrossEntropy{},
                                 candor::FixedLabels{task.labels(), Task::classes}});
    const double robust = train(world, task, candor::pals({task.labels(), Task::classes}));
    if (world.rank() == 0) example::report("PALS", robust, plain);
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
    status = 1;
  }
  MPI_Finalize();
  return status;
}
