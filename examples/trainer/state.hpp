#pragma once

#include <string>
#include <string_view>

#include <candor/checkpoint.hpp>
#include <candor/cpu/parallel.hpp>

namespace trainer {

/// A checkpoint that is being written or read. Each part of a run has one function `keep(State)`
/// that names what it must not forget, and so serves both ways.
class State {
 public:
  explicit State(candor::CheckpointWriter& out) : out_{&out} {}
  explicit State(candor::CheckpointReader& in) : in_{&in} {}

  [[nodiscard]] State part(std::string_view name) const {
    State inner = *this;
    inner.prefix_ = full(name) + '/';
    return inner;
  }

  /// A number, or an array of a fixed size.
  void numbers(std::string_view name, auto& values) const {
    out_ != nullptr ? out_->write(full(name), values) : in_->restore(full(name), values);
  }

  /// A vector that grows.
  template <class List>
  void list(std::string_view name, List& values) const {
    out_ != nullptr ? out_->write(full(name), values)
                    : in_->assign(values, in_->read<List>(full(name)));
  }

  /// One of the library's.
  void policy(std::string_view name, auto& policy) const {
    out_ != nullptr ? out_->save(candor::par, full(name), policy)
                    : in_->load(candor::par, full(name), policy);
  }

  /// What a run must have in common with the one that it resumes.
  void setting(std::string_view name, const auto& value) const {
    out_ != nullptr ? out_->write(full(name), value) : in_->expect(full(name), value);
  }

  void data(std::string_view name, const auto& values) const {
    out_ != nullptr ? out_->write_digest(full(name), values)
                    : in_->expect_digest(full(name), values);
  }

  /// The same for data that have no record if they are empty.
  void optional_data(std::string_view name, const auto& values) const {
    if (in_ == nullptr ? !values.empty() : in_->has(full(name))) {
      data(name, values);
    } else if (!values.empty()) {
      in_->refuse(full(name), "had no rows; leave out --resume to train with them");
    }
  }

 private:
  [[nodiscard]] std::string full(std::string_view name) const {
    return prefix_ + std::string{name};
  }

  candor::CheckpointWriter* out_ = nullptr;
  candor::CheckpointReader* in_ = nullptr;
  std::string prefix_;
};

}  // namespace trainer
