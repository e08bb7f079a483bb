#pragma once

// `save_checkpoint` and `load_checkpoint`.

#include "candor/checkpoint/reader.hpp"
#include "candor/checkpoint/writer.hpp"
