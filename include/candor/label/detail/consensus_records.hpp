#pragma once

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "candor/checkpoint.hpp"
#include "candor/core/plain_loop.hpp"
#include "candor/estimation/detail/shortlisting.hpp"
#include "candor/estimation/noise_model.hpp"

namespace candor::detail {

/// The records of a `Consensus` whose shape depends on its shortlists or on the epoch.
struct ConsensusRecords {
  static void save_predictions(const auto& own, CheckpointWriter& out) {
    own.validation_.save(out);
    out.write("average/entries_per_sample", Index{0});
    out.write("average/probabilities", own.average_);
    if (own.has_shortlists()) {
      out.write("shortlists", own.given_.shortlists().classes);
      const auto shares = own.given_.columns().shares;
      out.write("rest_shares", std::vector(shares.data(), shares.data() + shares.size()));
      out.write("rest_shape", own.given_.columns().rest_shape);
      out.write("favourites", own.favourites_);
    }
  }

  static void save_epoch(const auto& own, CheckpointWriter& out) {
    own.noise_.save(out);
    if (own.noise_.latest().classes() > 0) out.write("posterior", own.posterior_);
  }

  /// It takes the checkpoint's form, with or without shortlists.
  static void load(auto& own, CheckpointReader& in) {
    const bool listed = in.has("shortlists");
    auto lists = listed ? in.read<Matrix<std::int32_t>>("shortlists") : Matrix<std::int32_t>{};
    if (const char* problem = problem_with(lists, own.given_)) in.refuse("shortlists", problem);
    if (listed && (own.noise_.has_votes() || !own.corrected_.empty()))
      in.refuse("shortlists", "do not go with votes or verified rows");
    const Index width = listed ? lists.columns() + 1 : own.classes();
    const auto table = [&](std::string_view record, Index columns, Interval allowed) {
      return read_shaped<Matrix<float>>(in, record, {own.samples(), columns}, within(allowed));
    };
    Matrix<float> held_out = table("held_out", width, rounded_probability);
    LabelShares given = own.given_;
    given.shortlists() = {};
    if (listed) {
      use_lists(PlainLoop{}, given, std::move(lists), held_out);
      given.shortlists().shares = read_shaped<std::vector<double>>(
          in, "rest_shares", {own.classes(), 1}, within(positive_fraction));
      given.shortlists().rest_shape = in.read<double>("rest_shape", within(non_negative));
    }
    TransitionNoise latest = TransitionNoise::read(in, own.classes());
    if (latest.classes() > 0 && latest.is_dense() == listed)
      in.refuse("transition", "does not have the form of the tables");
    in.expect("average/entries_per_sample", Index{0});
    in.assign(own.posterior_, latest.classes() > 0 ? table("posterior", width, rounded_probability)
                                                   : Matrix<float>{});
    in.assign(own.average_, table("average/probabilities", width, non_negative));
    in.assign(own.favourites_,
              listed ? table("favourites", 2, non_negative) : Matrix<float>(own.samples(), 2));
    in.assign(own.held_out_, std::move(held_out));
    in.assign(own.given_, std::move(given));
    own.validation_.load(in, own.samples(), width);
    own.noise_.load(in, own.samples(), own.classes(), std::move(latest));
  }
};

}  // namespace candor::detail
