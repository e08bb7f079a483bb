#include "batch.hpp"

#include <numeric>

#include <candor/candor.hpp>

#include "table_file.hpp"

namespace bench {

Batch::Batch(Index rows, Index classes)
    : logits(rows, classes),
      output(rows, classes),
      noisy(rows, classes),
      noisy_output(rows, classes),
      ids(static_cast<std::size_t>(rows)) {
  candor::Random random{1};
  std::iota(ids.begin(), ids.end(), 0);
  for (Index i = 0; i < rows; ++i) {
    labels.push_back(random.below(classes));
    for (Index j = 0; j < classes; ++j) {
      logits(i, j) = static_cast<float>(3 * random.normal());
      noisy(i, j) = static_cast<float>(3 * random.normal());
    }
  }
  const candor::FixedCandidates sets{
      candor::candidate_noise(candor::par, labels, classes, {.q = 0.1})};
  candidates = sets.candidates().mask();
  targets = sets.label_weights();
}

void Batch::write(const std::filesystem::path& folder) const {
  write_table(folder / "logits", logits);
  write_table(folder / "noisy", noisy);
  write_table(folder / "labels", Matrix<Index>{candor::MatrixView{labels, logits.rows(), 1}});
  write_table(folder / "targets", targets);
  write_table(folder / "candidates", candidates);
  write_table(folder / "value", Matrix<float>{{static_cast<float>(value)}});
  write_table(folder / "gradient", output);
  write_table(folder / "noisy_gradient", noisy_output);
}

}  // namespace bench
