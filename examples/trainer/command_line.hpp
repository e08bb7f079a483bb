#pragma once

#include <charconv>
#include <cstdint>
#include <exception>
#include <iostream>
#include <new>
#include <string>

#include <CLI/CLI.hpp>
#include <candor/core/version.hpp>

namespace trainer {

/// Accepts decimal whole numbers from `least` on. CLI11 alone would read 010 as 8, and -1 as a huge
/// unsigned number.
inline CLI::Validator whole_number(std::int64_t least) {
  const auto normalise = [least](std::string& text) -> std::string {
    std::int64_t number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error != std::errc{} || end != text.data() + text.size() || number < least) {
      return "'" + text + "' is not a whole number from " + std::to_string(least) + " to 2^63 - 1";
    }
    text = std::to_string(number);
    return {};
  };
  return {normalise, ""};
}

/// Calls `run(app)`, and turns any failure into one line on standard error and an exit status:
/// 2 for a bad command line, else 1.
template <class Run>
int run_program(const char* name, const char* description, Run run) noexcept {
  const auto report = [name](const char* problem, int status) noexcept {
    std::cerr << name << ": ";
    for (; *problem != 0; ++problem) {
      std::cerr << (static_cast<unsigned char>(*problem) < ' ' ? '?' : *problem);
    }
    std::cerr << '\n';
    return status;
  };
  try {
    CLI::App app{description, name};
    app.set_version_flag("--version", std::to_string(CANDOR_VERSION_MAJOR) + '.' +
                                          std::to_string(CANDOR_VERSION_MINOR) + '.' +
                                          std::to_string(CANDOR_VERSION_PATCH));
    try {
      run(app);
    } catch (const CLI::Success& request) {
      return app.exit(request);
    }
    return 0;
  } catch (const CLI::ParseError& error) {
    return report(error.what(), 2);
  } catch (const std::bad_alloc&) {
    return report("there is not enough memory for this data; --rows takes fewer rows", 1);
  } catch (const std::exception& error) {
    return report(error.what(), 1);
  }
}

}  // namespace trainer
