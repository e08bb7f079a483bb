// An mlpack network learns from labels of which half are wrong: plainly, and by direction-agnostic
// EM.

#include <candor/interop/mlpack.hpp>
#include <candor/method/em.hpp>
#include <mlpack/methods/ann/ffn.hpp>

#include "interop/task.hpp"

namespace {

using candor::Index;
using candor::par;
using example::Task;
using Mat = arma::fmat;

constexpr Index epochs = 60;

Mat as_columns(const candor::Matrix<float>& rows) {
  return {rows.data(), Task::pixels, static_cast<arma::uword>(rows.rows())};
}

/// `begin(network, progress)` runs before each epoch.
template <class Loss, class Begin>
double train(const Task& task, const Loss& loss, std::size_t heads, const Mat& responses,
             Begin begin) {
  mlpack::RandomSeed(1);
  mlpack::FFN<Loss, mlpack::GlorotInitialization, Mat> network{loss};
  network.template Add<mlpack::Linear<Mat>>(128U);
  network.template Add<mlpack::ReLU<Mat>>();
  network.template Add<mlpack::Linear<Mat>>(heads * Task::classes);

  ens::Adam adam{0.002, 100};
  adam.MaxIterations() = 0;
  adam.Tolerance() = -1;
  network.Train(
      as_columns(task.images()), responses, adam,
      candor::EnsmallenEpochs{epochs, [&](candor::Progress now) { begin(network, now); }});

  Mat logits;
  network.Predict(as_columns(task.test_images()), logits);
  const arma::urowvec predicted = arma::index_max(logits.head_rows(Task::classes));
  return task.accuracy(candor::VectorView{predicted.memptr(), task.test_images().rows()});
}

}  // namespace

int main() try {
  const Task task;
  const double plain = train(task, candor::MlpackLoss<candor::CrossEntropy, Mat>{}, 1,
                             arma::conv_to<arma::frowvec>::from(task.labels()), [](auto&&...) {});

  // A method takes sample ids as the responses, and mlpack shuffles them along with the images.
  auto method = candor::direction_agnostic_em({task.labels(), Task::classes});
  const arma::frowvec ids = arma::regspace<arma::frowvec>(0, static_cast<float>(task.rows() - 1));
  const auto begin = [&](auto network, candor::Progress now) {
    Mat logits;
    network.Predict(as_columns(task.images()), logits);
    const Mat clean = logits.head_rows(Task::classes);
    method.observe(par, candor::armadillo::matrix_view(ids).column(0),
                   candor::armadillo::matrix_view(clean));
    method.begin_epoch(par, now);
  };
  example::report(
      "EM", train(task, candor::MlpackLoss<decltype(method), Mat>{par, method}, 2, ids, begin),
      plain);
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
