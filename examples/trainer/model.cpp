#include "trainer/model.hpp"

#include <cmath>
#include <sstream>
#include <string>

#include "trainer/input/input_file.hpp"

namespace trainer {
namespace {

constexpr Index model_format = 2;
constexpr Index max_networks = 64;

/// Each ends with a zero byte, which no text holds.
std::string joined(const std::vector<std::string>& texts) {
  std::string all;
  for (const std::string& text : texts) (all += text) += '\0';
  return all;
}

std::vector<std::string> split(const std::string& all) {
  std::vector<std::string> texts;
  std::istringstream stream{all};
  for (std::string text; std::getline(stream, text, '\0');) texts.push_back(text);
  return texts;
}

WeightedPool read_pool(candor::CheckpointReader& in, Index inputs, Index outputs) {
  WeightedPool pool{
      candor::PooledClassifier::read(in, "pool/"),
      in.read<std::vector<double>>("pool_weights", [](double x) { return x >= 0 && x < 1e6; })};
  if (pool.weights.size() != 2 || pool.classifier.columns() != inputs ||
      pool.classifier.classes() != outputs) {
    in.refuse("pool_weights", "do not agree with its pool and names");
  }
  return pool;
}

/// A model as a policy, to the library's checkpoints.
struct ModelRecords {
  Model& model;

  void save(const candor::Parallel& executor, candor::CheckpointWriter& out) const {
    const auto& [classes, feature_names, scaling] = model.schema;
    out.write("model_format", model_format);
    out.write("link", static_cast<Index>(model.link));
    out.write("spellings", joined(classes.spellings));
    out.write("class_names", joined(classes.names));
    out.write("feature_names", joined(feature_names));
    out.write("offsets", scaling.offsets);
    out.write("ranges", scaling.ranges);
    out.write("typical", scaling.typical);
    out.write("means", scaling.means);
    candor::TailMap::write_all(out, "tails", scaling.tails);
    if (model.pool) {
      out.write("pool_weights", model.pool->weights);
      out.save(executor, "pool", model.pool->classifier);
    }
    out.write("network_count", std::ssize(model.learners));
    keep_networks(State{out});
  }

  /// Into an empty model, which is thrown away if this fails.
  void load(const candor::Parallel& /*executor*/, candor::CheckpointReader& in) const {
    auto& [classes, feature_names, scaling] = model.schema;
    if (!in.has("model_format")) in.refuse("model_format", "is missing: it is no model.candor");
    const auto format = in.read<Index>("model_format", [](Index n) { return n >= 1; });
    if (format > model_format) in.refuse("model_format", "needs a newer candor-train");
    const auto finite = [](double x) { return std::isfinite(x); };
    model.link =
        static_cast<Link>(in.read<Index>("link", [](Index n) { return n >= 0 && n <= 2; }));
    classes = {split(in.read<std::string>("spellings")),
               split(in.read<std::string>("class_names"))};
    feature_names = split(in.read<std::string>("feature_names"));
    scaling = {in.read<std::vector<double>>("offsets", finite),
               in.read<std::vector<double>>("ranges", [](double x) { return x > 0; }),
               in.read<double>("typical", finite), in.read<std::vector<float>>("means", finite)};
    const Index inputs = std::ssize(scaling.offsets);
    const Index outputs = std::ssize(classes.names);
    if (inputs < 1 || inputs > max_features || outputs < 2 || outputs > max_classes ||
        std::ssize(scaling.ranges) != inputs || std::ssize(classes.spellings) != outputs ||
        (!scaling.means.empty() && std::ssize(scaling.means) != inputs) ||
        (!feature_names.empty() && std::ssize(feature_names) != inputs)) {
      in.refuse("offsets", "do not agree with its names");
    }
    scaling.tails = format == 1 ? std::vector<candor::TailMap>(scaling.offsets.size())
                                : candor::TailMap::read_all(in, "tails", inputs);
    if (in.has("pool_weights")) model.pool = read_pool(in, inputs, outputs);
    const auto count = in.read<Index>("network_count", [&](Index n) {
      return model.pool ? n == 0 || n == 1 : n >= 1 && n <= max_networks;
    });
    for (Index n = 0; n < count; ++n) {
      const std::string name = "networks/" + std::to_string(n) + "/parameters";
      if (!in.has(name)) in.refuse(name, "is missing");
      model.learners.emplace_back(inputs, outputs, OptimizerOptions{}, 0);
    }
    keep_networks(State{in});
  }

  void keep_networks(const State& state) const {
    for (std::size_t n = 0; n < model.learners.size(); ++n) {
      model.learners[n].network().keep(state.part("networks").part(std::to_string(n)));
    }
  }
};

}  // namespace

Model Model::read(const std::filesystem::path& path) {
  std::istringstream file{InputFile{path}.read_rest(4 * max_entries, "a model")};
  Model model;
  ModelRecords records{model};
  try {
    candor::load_checkpoint(candor::par, records, file);
  } catch (const candor::CheckpointError& error) {
    refuse(path, std::string{"is no usable model: "} + error.what());
  }
  return model;
}

void Model::write(std::ostream& file) {
  candor::save_checkpoint(candor::par, ModelRecords{*this}, file);
}

}  // namespace trainer
