// candor-experiments: the papers' experiments at a small size. See docs/methods/experiments.md.

#include <algorithm>
#include <filesystem>
#include <iostream>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "experiments/lab.hpp"
#include "trainer/command_line.hpp"
#include "trainer/input/data_files.hpp"
#include "trainer/output/pending_file.hpp"

namespace experiments {
namespace {

void run(CLI::App& app, int argc, char** argv) {
  const std::vector<std::pair<std::string, Json (*)(const Lab&)>> all{
      {"noise", against_noise},
      {"ablations", ablations},
      {"long-tail", long_tail},
      {"out-of-distribution", out_of_distribution},
      {"adversarial", adversarial}};
  std::string folder = trainer::fashion_mnist_folder;
  std::string out;
  std::string only;
  Index rows = 3000;
  Index epochs = 40;
  std::uint64_t seed = 0;
  app.add_option("--out", out, "The JSON file for the figures")->required();
  app.add_option("--only", only, "One experiment")->check(CLI::IsMember(all));
  app.add_option("--data", folder, "A folder with four IDX files, named as Fashion-MNIST's");
  app.add_option("--rows", rows, "Training rows, by default 3000")
      ->transform(trainer::whole_number(200));
  app.add_option("--epochs", epochs, "By default 40")->transform(trainer::whole_number(1));
  app.add_option("--seed", seed, "By default 0")->transform(trainer::whole_number(0));
  app.parse(argc, argv);

  trainer::Dataset data = trainer::read_dataset(trainer::mnist_files(folder, rows));
  const Index classes = data.labels.sets.classes();
  if (!data.test_labels) throw std::runtime_error{"the experiments need test labels"};
  if (classes < 5) {
    throw std::runtime_error{"the experiments need 5 classes or more, to hold a fifth out"};
  }
  const Lab lab{{std::move(data.features), data.labels.sets},
                {std::move(data.test_features), *data.test_labels},
                classes,
                epochs,
                seed};
  static_cast<void>(trainer::PendingFile{out, "trial"});

  Json figures{{"rows", rows}, {"epochs", epochs}, {"seed", seed}};
  for (const auto& [name, experiment] : all) {
    if (!only.empty() && only != name) continue;
    std::cout << name << '\n';
    figures.update(experiment(lab));
    trainer::PendingFile{out, figures.dump(2) + '\n'}.commit();
  }
  std::cout << "the figures are in " << out << '\n';
}

}  // namespace
}  // namespace experiments

int main(int argc, char** argv) {
  return trainer::run_program("candor-experiments",
                              "Runs the papers' experiments on Fashion-MNIST.",
                              [&](CLI::App& app) { experiments::run(app, argc, argv); });
}
