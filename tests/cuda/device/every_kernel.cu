// Every updater, the index and every loss, for the check of the calls that their kernels make.

#include "cuda/device/every_loss.cu"
#include "cuda/methods_test.cu"
