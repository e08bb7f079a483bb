// Every loss with one head, in float and double.
#define CANDOR_EXTERN_LOSSES
#include "compiled/erase_loss.hpp"
