// A dlib network learns from labels of which half are wrong: plainly, and by PALS.

#include <algorithm>
#include <numeric>
#include <vector>

#include <dlib/dnn.h>
#include <candor/interop/dlib.hpp>
#include <candor/method/pals.hpp>

#include "interop/task.hpp"

namespace {

using candor::Index;
using candor::par;
using example::Task;
using Image = dlib::matrix<float, 0, 1>;
using Body = dlib::fc<Task::classes, dlib::relu<dlib::fc<128, dlib::input<Image>>>>;

constexpr Index epochs = 60;
constexpr Index batch = 100;

std::vector<Image> images_of(const candor::Matrix<float>& rows) {
  std::vector<Image> images(static_cast<std::size_t>(rows.rows()));
  for (Index i = 0; i < rows.rows(); ++i)
    candor::VectorView{images}[i] = dlib::mat(&rows(i, 0), Task::pixels);
  return images;
}

candor::MatrixView<const float> rows_of(const dlib::tensor& tensor) {
  return {tensor.host(), tensor.num_samples(), tensor.k()};
}

/// `begin(body, progress)` returns an epoch's ids, and `key(id)` what the loss takes for one.
template <class Loss, class Begin, class Key>
double train(const Task& task, const Loss& loss, Begin begin, Key key) {
  dlib::add_loss_layer<Loss, Body> network{loss};
  dlib::dnn_trainer trainer{network, dlib::adam{}};
  trainer.set_learning_rate(0.002);
  const std::vector<Image> images = images_of(task.images());
  for (Index epoch = 0; epoch < epochs; ++epoch) {
    // This waits for the trainer's thread, which uses the method.
    const std::vector<Index> ids =
        begin(trainer.get_net().subnet(), candor::Progress{epoch, epochs});
    for (Index first = 0; first + batch <= task.rows(); first += batch) {
      std::vector<Image> inputs;
      std::vector<typename Loss::training_label_type> keys;
      for (const Index id : std::span{ids.begin() + first, batch}) {
        inputs.push_back(candor::VectorView{images}[id]);
        keys.push_back(key(id));
      }
      trainer.train_one_step(inputs, keys);
    }
  }
  return task.accuracy(trainer.get_net()(images_of(task.test_images())));
}

}  // namespace

int main() try {
  const Task task;
  std::vector<Index> all(task.labels().size());
  std::iota(all.begin(), all.end(), 0);
  const double plain = train(
      task, dlib::loss_multiclass_log_{}, [&](auto&&...) { return all; },
      [&](Index id) { return static_cast<unsigned long>(candor::VectorView{task.labels()}[id]); });

  auto method = candor::pals({task.labels(), Task::classes});
  const std::vector<Image> images = images_of(task.images());
  const auto begin = [&](auto& body, candor::Progress now) {
    const dlib::tensor& logits = body(images.begin(), images.end());
    method.observe(par, all, task.images(), rows_of(logits));
    method.begin_epoch(par, now);
    return std::vector<Index>{method.training_ids().begin(), method.training_ids().end()};
  };
  const auto sample = [](Index id) { return candor::DlibSample{id}; };
  example::report(
      "PALS", train(task, candor::DlibLoss<decltype(method)>{par, method}, begin, sample), plain);
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
