// The inputs of the roof kernels, and what they must make of them.
#pragma once

#include <random>

#include "gpu_roofs/accelerator.h"
#include "model/work.h"

namespace rafter::gpu_roofs {

using Words = std::vector<std::uint32_t>;

Words random_words(std::size_t count, std::mt19937& random);

// Each writes its kernel's input, runs it briefly, and says whether its results are right. The
// input stays.
bool computes_rightly(Accelerator& gpu, Launch launch, Precision precision, bool fuses);
// `copies` is how many of the 8 by 8 products of the input's rows a warp or a group adds up in one
// repeat.
bool multiplies_rightly(Accelerator& gpu, Launch launch, Precision precision, int team,
                        double copies);

// These take the input as it is.
bool reads_rightly(Accelerator& gpu, Launch launch, const Words& input);
bool copies_rightly(Accelerator& gpu, const Launch& launch, const Words& input);

int bytes_of(Precision precision);

}  // namespace rafter::gpu_roofs
